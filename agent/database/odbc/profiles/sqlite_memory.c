/* SQLite runs in this process, and loads a value before ODBC can tell its size. Only its allocator knows in time. */
#include "agent/database/odbc/profiles/sqlite_memory.h"

#include "agent/database/large_rows.h"

#include <dlfcn.h>

/* From SQLite's stable C interface. The library is the driver's dependency, not ours. */
enum { CONFIG_MALLOC = 4, CONFIG_GETMALLOC = 5, CONFIG_MEMSTATUS = 9 };
typedef struct {
    void *(*allocate)(int size);
    void (*free)(void *block);
    void *(*reallocate)(void *block, int size);
    int (*size)(void *block);
    int (*round_up)(int size);
    int (*init)(void *data);
    void (*shut_down)(void *data);
    void *data;
} Allocator;

static Allocator usual;

static void *allocate(int size)
{
    if ((size_t)size > LARGE_BYTES)
        large_row_arrives((size_t)size);
    return usual.allocate(size);
}

static void *reallocate(void *block, int size)
{
    if ((size_t)size > LARGE_BYTES)
        large_row_arrives((size_t)size);
    return usual.reallocate(block, size);
}

static void *install(void *unused G_GNUC_UNUSED)
{
    void *library = dlopen("libsqlite3.so.0", RTLD_NOW);
    int (*configure)(int option, ...) = library ? dlsym(library, "sqlite3_config") : NULL;
    /* To keep statistics SQLite allocates under a lock that all threads share, and none may wait while it holds that.
     */
    if (configure && configure(CONFIG_MEMSTATUS, 0) == 0 && configure(CONFIG_GETMALLOC, &usual) == 0) {
        Allocator watching = usual;
        watching.allocate = allocate;
        watching.reallocate = reallocate;
        configure(CONFIG_MALLOC, &watching);
    }
    return library;
}

void sqlite_watch_allocations(void)
{
    static GOnce once = G_ONCE_INIT;
    g_once(&once, install, NULL);
}
