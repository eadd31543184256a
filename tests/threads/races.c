/* Shows that the sanitizer, as glib.c informs it, tells right from wrong: "races NAME" runs one case in two threads. */
#include <glib.h>
#include <stdbool.h>

static GMutex first, second;
static int count;
static GHashTable *table;

static void *locked(G_GNUC_UNUSED void *is_other)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&first);
    g_hash_table_add(table, GINT_TO_POINTER(++count));
    return NULL;
}

static void *wrong_lock(void *is_other)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(is_other ? &second : &first);
    return GINT_TO_POINTER(++count);
}

static void *shared_table(void *is_other)
{
    return GINT_TO_POINTER(is_other ? g_hash_table_contains(table, &count) : g_hash_table_add(table, &count));
}

static void *lock_order(void *is_other)
{
    g_autoptr(GMutexLocker) outer = g_mutex_locker_new(is_other ? &second : &first);
    g_autoptr(GMutexLocker) inner = g_mutex_locker_new(is_other ? &first : &second);
    return NULL;
}

static int is_first_done;

/* The threads take turns, by a flag that orders nothing, so that no case depends on luck or really hangs. */
static void *run_second(void *function)
{
    while (!__atomic_load_n(&is_first_done, __ATOMIC_RELAXED))
        g_thread_yield();
    return ((GThreadFunc)function)(function);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        GThreadFunc function;
    } cases[] = {
        {"locked", locked}, {"wrong-lock", wrong_lock}, {"shared-table", shared_table}, {"lock-order", lock_order}};
    table = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; argc == 2 && i < G_N_ELEMENTS(cases); i++) {
        if (!g_str_equal(argv[1], cases[i].name))
            continue;
        GThread *other = g_thread_new(NULL, run_second, cases[i].function);
        cases[i].function(NULL);
        __atomic_store_n(&is_first_done, true, __ATOMIC_RELAXED);
        g_thread_join(other);
        return 0;
    }
    return 2;
}
