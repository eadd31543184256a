#include "agent/net/cancel.h"

typedef struct {
    CancelWake wake;
    void *data;
} Watcher;

struct Cancel {
    Cancel *parent;
    GMutex mutex;
    GCond fired;
    char *reason; /* Set once, so that a check needs no lock. */
    GArray *watchers;
};

static void follow_parent(void *data)
{
    Cancel *self = data;
    cancel_fire(self, self->parent->reason);
}

Cancel *cancel_new(Cancel *parent)
{
    Cancel *self = g_new0(Cancel, 1);
    self->parent = parent;
    g_mutex_init(&self->mutex);
    g_cond_init(&self->fired);
    self->watchers = g_array_new(false, false, sizeof(Watcher));
    cancel_watch(parent, follow_parent, self);
    return self;
}

void cancel_free(Cancel *self)
{
    cancel_unwatch(self->parent, follow_parent, self);
    g_array_unref(self->watchers);
    g_cond_clear(&self->fired);
    g_mutex_clear(&self->mutex);
    g_free(self->reason);
    g_free(self);
}

void cancel_fire(Cancel *self, const char *reason)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);
    if (self->reason)
        return;
    g_atomic_pointer_set(&self->reason, g_strdup(reason));
    g_cond_broadcast(&self->fired);
    for (unsigned i = 0; i < self->watchers->len; i++) {
        const Watcher *watcher = &g_array_index(self->watchers, Watcher, i);
        watcher->wake(watcher->data);
    }
}

bool cancel_check(Cancel *self, GError **error)
{
    const char *reason = self ? g_atomic_pointer_get(&self->reason) : NULL;
    return !reason || fail(error, ERROR_CANCELLED, "%s", reason);
}

bool cancel_sleep(Cancel *self, int64_t micros, GError **error)
{
    if (!self) {
        g_usleep((gulong)micros);
        return true;
    }
    const int64_t until = g_get_monotonic_time() + micros;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);
    while (!self->reason && g_cond_wait_until(&self->fired, &self->mutex, until))
        continue;
    return cancel_check(self, error);
}

void cancel_watch(Cancel *self, CancelWake wake, void *data)
{
    if (!self)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);
    const Watcher watcher = {wake, data};
    g_array_append_val(self->watchers, watcher);
    if (self->reason)
        wake(data);
}

void cancel_unwatch(Cancel *self, CancelWake wake, void *data)
{
    if (!self)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);
    for (unsigned i = 0; i < self->watchers->len; i++) {
        const Watcher *watcher = &g_array_index(self->watchers, Watcher, i);
        if (watcher->wake == wake && watcher->data == data) {
            g_array_remove_index_fast(self->watchers, i);
            return;
        }
    }
}
