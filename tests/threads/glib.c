/* Tells ThreadSanitizer what the system's GLib does, which it cannot see: GLib locks with futexes, and is not
 * instrumented. The linker sends the program's calls here (--wrap), and each goes on to GLib. */
#include <errno.h>
#include <glib.h>
#include <sanitizer/tsan_interface.h>

#define LONGEST_WAIT (50 * G_TIME_SPAN_MILLISECOND)

/* In the sanitizer's library, but not in its header. */
void AnnotateIgnoreWritesBegin(const char *file, int line);
void AnnotateIgnoreWritesEnd(const char *file, int line);
void __tsan_read1(void *address);
void __tsan_write1(void *address);

/* CMake finds the names to wrap by this macro's name, at the start of a line. */
#define WRAP(name, type, ...)                                                                                          \
    type __real_##name(__VA_ARGS__);                                                                                   \
    type __wrap_##name(__VA_ARGS__);                                                                                   \
    type __wrap_##name(__VA_ARGS__)

/* GLib makes these at their first use, under locks of its own, and then hands them to every thread. */
__attribute__((constructor)) static void fill_caches(void)
{
    for (int number = 0; number <= EHWPOISON; number++)
        g_error_free(g_error_new_literal(G_FILE_ERROR, 0, g_strerror(number)));
}

/* Locks. As mutexes, and not only as orderings, so that locks taken in both orders are reported too. */

static void note_locked(GMutex *mutex)
{
    __tsan_mutex_pre_lock(mutex, 0);
    __tsan_mutex_post_lock(mutex, 0, 0);
}

static void note_unlocked(GMutex *mutex)
{
    __tsan_mutex_pre_unlock(mutex, 0);
    __tsan_mutex_post_unlock(mutex, 0);
}

WRAP(g_mutex_lock, void, GMutex *mutex)
{
    __real_g_mutex_lock(mutex);
    note_locked(mutex);
}

WRAP(g_mutex_unlock, void, GMutex *mutex)
{
    note_unlocked(mutex);
    __real_g_mutex_unlock(mutex);
}

WRAP(g_mutex_clear, void, GMutex *mutex)
{
    __tsan_mutex_destroy(mutex, 0);
    __real_g_mutex_clear(mutex);
}

WRAP(g_cond_wait_until, gboolean, GCond *cond, GMutex *mutex, gint64 end)
{
    note_unlocked(mutex);
    const gboolean was_signalled = __real_g_cond_wait_until(cond, mutex, end);
    note_locked(mutex);
    return was_signalled;
}

/* The sanitizer holds a signal back until the thread calls libc, so no wait is endless. GLib allows early wake-ups. */
WRAP(g_cond_wait, void, GCond *cond, GMutex *mutex)
{
    __wrap_g_cond_wait_until(cond, mutex, g_get_monotonic_time() + LONGEST_WAIT);
}

/* A queue orders only the threads that hand over the same item. */

WRAP(g_async_queue_push, void, GAsyncQueue *queue, void *item)
{
    __tsan_release(item);
    __real_g_async_queue_push(queue, item);
}

WRAP(g_async_queue_push_front, void, GAsyncQueue *queue, void *item)
{
    __tsan_release(item);
    __real_g_async_queue_push_front(queue, item);
}

/* The queue's own link is freed before the item is known, and is not the program's business. */
WRAP(g_async_queue_timeout_pop, void *, GAsyncQueue *queue, guint64 timeout)
{
    AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
    void *item = __real_g_async_queue_timeout_pop(queue, timeout);
    AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
    if (item)
        __tsan_acquire(item);
    return item;
}

WRAP(g_async_queue_try_pop, void *, GAsyncQueue *queue)
{
    return __wrap_g_async_queue_timeout_pop(queue, 0);
}

WRAP(g_async_queue_pop, void *, GAsyncQueue *queue)
{
    void *item = NULL;
    while (!item)
        item = __wrap_g_async_queue_timeout_pop(queue, LONGEST_WAIT);
    return item;
}

/* What is done once. The quick path of each is an atomic load in GLib's header, which the sanitizer sees. */

typedef struct {
    GOnce *once;
    GThreadFunc function;
    void *argument;
} OnceCall;

static void *call_and_release(void *data)
{
    const OnceCall *call = data;
    void *result = call->function(call->argument);
    __tsan_release((void *)&call->once->status);
    return result;
}

WRAP(g_once_impl, void *, GOnce *once, GThreadFunc function, void *argument)
{
    void *result = __real_g_once_impl(once, call_and_release, &(OnceCall){once, function, argument});
    __tsan_acquire((void *)&once->status);
    return result;
}

WRAP(g_once_init_enter, gboolean, void *location)
{
    const gboolean is_first = __real_g_once_init_enter(location);
    __tsan_acquire(location);
    return is_first;
}

WRAP(g_once_init_leave, void, void *location, gsize result)
{
    __tsan_release(location);
    __real_g_once_init_leave(location, result);
}

/* Counted references: whoever drops the last one comes after all who dropped theirs. */

static _Thread_local GDestroyNotify clear_box;

static void acquire_and_clear(void *box)
{
    __tsan_acquire(box);
    clear_box(box);
}

WRAP(g_atomic_rc_box_release_full, void, void *box, GDestroyNotify clear)
{
    __tsan_release(box);
    clear_box = clear;
    __real_g_atomic_rc_box_release_full(box, acquire_and_clear);
}

/* Containers have no locks. A call that changes one counts as a write to it, and a look-up as a read. */

WRAP(g_ptr_array_add, void, GPtrArray *array, void *item)
{
    __tsan_write1(&array->len);
    __real_g_ptr_array_add(array, item);
}

WRAP(g_array_append_vals, GArray *, GArray *array, const void *items, guint count)
{
    __tsan_write1(&array->len);
    return __real_g_array_append_vals(array, items, count);
}

WRAP(g_queue_push_tail, void, GQueue *queue, void *item)
{
    __tsan_write1(&queue->length);
    __real_g_queue_push_tail(queue, item);
}

WRAP(g_queue_pop_head, void *, GQueue *queue)
{
    __tsan_write1(&queue->length);
    return __real_g_queue_pop_head(queue);
}

WRAP(g_hash_table_insert, gboolean, GHashTable *table, void *key, void *value)
{
    __tsan_write1(table);
    return __real_g_hash_table_insert(table, key, value);
}

WRAP(g_hash_table_add, gboolean, GHashTable *table, void *key)
{
    __tsan_write1(table);
    return __real_g_hash_table_add(table, key);
}

WRAP(g_hash_table_remove, gboolean, GHashTable *table, const void *key)
{
    __tsan_write1(table);
    return __real_g_hash_table_remove(table, key);
}

WRAP(g_hash_table_lookup, void *, GHashTable *table, const void *key)
{
    __tsan_read1(table);
    return __real_g_hash_table_lookup(table, key);
}

WRAP(g_hash_table_contains, gboolean, GHashTable *table, const void *key)
{
    __tsan_read1(table);
    return __real_g_hash_table_contains(table, key);
}
