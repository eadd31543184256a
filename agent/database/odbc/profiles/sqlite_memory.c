#include "agent/database/odbc/profiles/sqlite_memory.h"

#include "agent/database/large_rows.h"

#include <dlfcn.h>

#define LONG_VALUE_BYTES (64 << 10)

/* From SQLite's stable C interface. The library is the driver's dependency, not ours. */
enum { CONFIG_MULTITHREAD = 2, CONFIG_MALLOC = 4, CONFIG_GETMALLOC = 5, CONFIG_MEMSTATUS = 9 };
enum { VALUE_TEXT = 3, VALUE_BLOB = 4 };
enum { FUNCTION_UTF8 = 1, FUNCTION_DIRECT_ONLY = 0x80000 };
typedef void (*Function)(void *context, int count, void **values);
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

static struct {
    int (*config)(int option, ...);
    int (*auto_extension)(int (*on_open)(void *database, char **out_message, const void *routines));
    int (*create_function)(void *database, const char *name, int count, int flags, void *data, Function call,
                           void *step, void *final);
    int (*value_type)(void *value);
    int (*value_int)(void *value);
    int (*value_bytes)(void *value);
    const void *(*value_blob)(void *value);
    void (*result_int)(void *context, int result);
} sqlite3;

static Allocator usual;
static int has_function;                /* Atomic. */
static _Thread_local GHashTable *slots; /* Of GBytes. */

static void *allocate(int size)
{
    if ((size_t)size > LARGE_BYTES)
        large_row_arrives((size_t)size);
    return usual.allocate(size);
}

static void *reallocate(void *block, int size)
{
    /* What grows may be the driver's list of a whole result, so its size is not taken for a row's. */
    if ((size_t)size > LARGE_BYTES)
        large_row_arrives(0);
    return usual.reallocate(block, size);
}

static void watch_allocations(void)
{
    /* To keep statistics SQLite allocates under a lock that all threads share, and none may wait while it holds that.
     */
    if (sqlite3.config(CONFIG_MEMSTATUS, 0) != 0 || sqlite3.config(CONFIG_GETMALLOC, &usual) != 0)
        return;
    Allocator watching = usual;
    watching.allocate = allocate;
    watching.reallocate = reallocate;
    sqlite3.config(CONFIG_MALLOC, &watching);
}

static bool keep(void *value, void *slot)
{
    if (!slots)
        slots = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref);
    /* A query that sorts computes many rows before it gives the first. */
    const void *data = g_hash_table_contains(slots, slot) ? NULL : sqlite3.value_blob(value);
    return data && g_hash_table_insert(slots, slot, g_bytes_new(data, (size_t)sqlite3.value_bytes(value)));
}

static void set_aside(void *context, int count G_GNUC_UNUSED, void **values)
{
    const int type = sqlite3.value_type(values[0]);
    const bool is_long =
        (type == VALUE_TEXT || type == VALUE_BLOB) && sqlite3.value_bytes(values[0]) > LONG_VALUE_BYTES;
    sqlite3.result_int(context, is_long && keep(values[0], GINT_TO_POINTER(sqlite3.value_int(values[1]))));
}

static int add_function(void *database, char **out_message G_GNUC_UNUSED, const void *routines G_GNUC_UNUSED)
{
    g_atomic_int_set(&has_function, true);
    return sqlite3.create_function(database, SQLITE_SET_ASIDE, 2, FUNCTION_UTF8 | FUNCTION_DIRECT_ONLY, NULL, set_aside,
                                   NULL, NULL);
}

static void *install(void *unused G_GNUC_UNUSED)
{
    void *library = dlopen("libsqlite3.so.0", RTLD_NOW);
    if (!library)
        return NULL;
#define LOAD(name) sqlite3.name = dlsym(library, "sqlite3_" #name)
    LOAD(config);
    LOAD(auto_extension);
    LOAD(create_function);
    LOAD(value_type);
    LOAD(value_int);
    LOAD(value_bytes);
    LOAD(value_blob);
    LOAD(result_int);
    /* Spares a lock around every value. One thread uses a connection at a time; interrupting it takes no lock. */
    sqlite3.config(CONFIG_MULTITHREAD);
    watch_allocations();
    sqlite3.auto_extension(add_function);
    return library;
}

void sqlite_memory_install(void)
{
    static GOnce once = G_ONCE_INIT;
    g_once(&once, install, NULL);
}

bool sqlite_can_set_aside(void)
{
    return g_atomic_int_get(&has_function);
}

GBytes *sqlite_take_aside(size_t slot)
{
    void *value = NULL;
    if (slots)
        g_hash_table_steal_extended(slots, GSIZE_TO_POINTER(slot), NULL, &value);
    return value;
}

void sqlite_clear_aside(void)
{
    g_clear_pointer(&slots, g_hash_table_unref);
}
