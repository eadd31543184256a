#include "agent/database/pool.h"

#include "agent/database/slot.h"

#include <unistd.h>

/* An idle connection holds a slot that another run may be waiting for, and may go stale. */
#define IDLE_MICROS (500 * G_TIME_SPAN_MILLISECOND)
#define FIRST_POLL_MICROS (5 * G_TIME_SPAN_MILLISECOND)
#define LAST_POLL_MICROS (250 * G_TIME_SPAN_MILLISECOND)
/* A table may turn out to have fewer rows than the job has mappers. */
#define MOST_AHEAD 8U

typedef struct {
    Connection *connection;
    int slot;       /* -1 without a limit. */
    Cancel *cancel; /* While it is lent. */
    int64_t idle_since;
    const Address *address;
    GThread *opener; /* Of one that was asked for ahead, until it is first taken. */
    GError *error;   /* The opener's. */
    int is_opening;  /* Atomic. */
} Member;

struct Pool {
    Address *address;
    const SourceSettings *settings;
    char *server;
    GMutex mutex;
    GHashTable *lent;  /* From a connection to its Member. */
    GQueue idle;       /* The one given back last is first, and those asked for ahead are last. */
    int has_connected; /* Atomic. */
    Cancel *closing;
    GThread *reaper;
};

static void member_free(void *data)
{
    Member *self = data;
    if (self->opener)
        g_thread_join(self->opener);
    g_clear_error(&self->error);
    g_clear_pointer(&self->connection, connection_close);
    if (self->slot >= 0)
        close(self->slot);
    g_free(self);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Member, member_free)

/* A refusal waits to be told, or the password would be tried again. */
static bool has_expired(Member *self)
{
    return !g_atomic_int_get(&self->is_opening) && !error_is(self->error, ERROR_FATAL) &&
           g_get_monotonic_time() - self->idle_since > IDLE_MICROS;
}

static Member *pop_expired(Pool *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);
    for (GList *link = self->idle.head; link; link = link->next) {
        Member *member = link->data;
        if (has_expired(member)) {
            g_queue_delete_link(&self->idle, link);
            return member;
        }
    }
    return NULL;
}

static void *reap(void *pool)
{
    Pool *self = pool;
    while (cancel_sleep(self->closing, IDLE_MICROS / 2, NULL))
        for (Member *member; (member = pop_expired(self));)
            member_free(member);
    return NULL;
}

Pool *pool_new(Address *address, const SourceSettings *settings)
{
    Pool *self = g_new(Pool, 1);
    *self = (Pool){
        .address = address,
        .settings = settings,
        .server = address_server(address),
        .lent = g_hash_table_new(NULL, NULL),
        .closing = cancel_new(NULL),
    };
    g_mutex_init(&self->mutex);
    self->reaper = g_thread_new("pool", reap, self);
    return self;
}

Address *pool_address(const Pool *self)
{
    return self->address;
}

static void interrupt(void *connection)
{
    connection_interrupt(connection);
}

static bool run_init_sql(const Pool *self, Connection *connection, Cancel *cancel, GError **error)
{
    if (self->settings->init_sql_count == 0)
        return true;
    bool done = true;
    cancel_watch(cancel, interrupt, connection);
    for (unsigned i = 0; done && i < self->settings->init_sql_count; i++)
        done = connection_execute(connection, self->settings->init_sql[i], error);
    /* Exact values rest on our own settings, so the user's statements may not undo them. */
    done = done && connection_set_up_session(connection, error);
    cancel_unwatch(cancel, interrupt, connection);
    if (!done)
        g_prefix_error(error, "init-sql: ");
    return done;
}

static void *open_member(void *member)
{
    Member *self = member;
    self->connection = connection_open(self->address, &self->error);
    self->idle_since = g_get_monotonic_time();
    g_atomic_int_set(&self->is_opening, false);
    return NULL;
}

void pool_connect_ahead(Pool *self, unsigned count)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);
    /* Under a limit, a slot is taken only for work that is there. */
    while (self->settings->max_connections == 0 && self->idle.length < MIN(count, MOST_AHEAD)) {
        Member *member = g_new(Member, 1);
        *member = (Member){.slot = -1, .address = self->address, .is_opening = true};
        member->opener = g_thread_new("connect", open_member, member);
        g_queue_push_tail(&self->idle, member);
    }
}

static Member *reuse_or_connect(Pool *self, Cancel *cancel, GError **error)
{
    g_mutex_lock(&self->mutex);
    g_autoptr(Member) member = g_queue_pop_head(&self->idle);
    g_mutex_unlock(&self->mutex);
    if (member && !member->opener)
        return g_steal_pointer(&member);

    if (member)
        g_thread_join(g_steal_pointer(&member->opener));
    /* A server that was full may have room by now. But a wrong password, tried twice, could lock the account. */
    if (member && member->error && g_atomic_int_get(&self->has_connected))
        g_clear_pointer(&member, member_free);
    if (!member) {
        const unsigned limit = self->settings->max_connections;
        member = g_new0(Member, 1);
        member->slot = limit > 0 ? slot_take(self->server, limit, error) : -1;
        if (limit > 0 && member->slot < 0)
            return NULL;
        member->connection = connection_open(self->address, &member->error);
    }
    if (!member->connection) {
        g_propagate_error(error, g_steal_pointer(&member->error));
        return NULL;
    }
    g_atomic_int_set(&self->has_connected, true);
    return run_init_sql(self, member->connection, cancel, error) ? g_steal_pointer(&member) : NULL;
}

static Member *await_member(Pool *self, PoolPatience patience, Cancel *cancel, GError **error)
{
    for (int64_t pause = FIRST_POLL_MICROS;; pause = MIN(2 * pause, LAST_POLL_MICROS)) {
        g_autoptr(GError) cause = NULL;
        Member *member = reuse_or_connect(self, cancel, &cause);
        if (member)
            return member;
        if (patience == POOL_NO_WAIT || !error_is(cause, ERROR_LOCKED)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return NULL;
        }
        if (!cancel_sleep(cancel, g_random_int_range(0, (int)pause), error)) {
            g_prefix_error(error, "%s: ", cause->message);
            return NULL;
        }
    }
}

Connection *pool_take(Pool *self, PoolPatience patience, Cancel *cancel, GError **error)
{
    Member *member = await_member(self, patience, cancel, error);
    if (!member)
        return NULL;
    member->cancel = cancel;
    cancel_watch(cancel, interrupt, member->connection);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);
    g_hash_table_insert(self->lent, member->connection, member);
    return member->connection;
}

void pool_set_cancel(Pool *self, Connection *connection, Cancel *cancel)
{
    g_mutex_lock(&self->mutex);
    Member *member = g_hash_table_lookup(self->lent, connection);
    g_mutex_unlock(&self->mutex);
    cancel_unwatch(member->cancel, interrupt, connection);
    member->cancel = cancel;
    cancel_watch(cancel, interrupt, connection);
}

void pool_give(Pool *self, Connection *connection, bool reusable)
{
    g_mutex_lock(&self->mutex);
    g_autoptr(Member) member = g_hash_table_lookup(self->lent, connection);
    g_hash_table_remove(self->lent, connection);
    g_mutex_unlock(&self->mutex);

    cancel_unwatch(member->cancel, interrupt, connection);
    if (!reusable || !cancel_check(member->cancel, NULL))
        return;
    member->idle_since = g_get_monotonic_time();
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);
    g_queue_push_head(&self->idle, g_steal_pointer(&member));
}

void pool_free(Pool *self)
{
    cancel_fire(self->closing, "closing");
    g_thread_join(self->reaper);
    cancel_free(self->closing);
    g_queue_clear_full(&self->idle, member_free);
    g_hash_table_unref(self->lent);
    g_mutex_clear(&self->mutex);
    g_free(self->server);
    address_free(self->address);
    g_free(self);
}
