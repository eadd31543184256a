#include "agent/database/snapshot_private.h"

#include "agent/net/parallel.h"

static void wake_waiters(void *data)
{
    Snapshot *self = data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);
    g_cond_broadcast(&self->changed);
}

Connection *snapshot_enlist(Snapshot *self, PoolPatience patience, GError **error)
{
    Connection *connection = pool_take(self->pool, patience, self->cancel, error);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);
    if (connection)
        g_ptr_array_add(self->open, connection);
    return connection;
}

void snapshot_discard(Snapshot *self, Connection *connection)
{
    g_mutex_lock(&self->mutex);
    g_ptr_array_remove(self->open, connection);
    g_mutex_unlock(&self->mutex);
    pool_give(self->pool, connection, false);
}

static bool relax(Connection *connection, GError **error)
{
    if (connection->dialect->relaxes_through_driver)
        return connection->driver->read_uncommitted(connection, error);
    const char *statement = connection->dialect->read_uncommitted;
    return !statement || connection_execute(connection, statement, error);
}

static bool begin(Snapshot *self, Connection *first, const Selection *selection, GError **error)
{
    Isolation isolation = ISOLATION_NONE;
    if (self->is_relaxed) {
        if (self->dialect->read_uncommitted || self->dialect->relaxes_through_driver)
            isolation = ISOLATION_SHIFTING;
        if (!relax(first, error))
            return false;
    } else if (self->dialect->begin && !self->dialect->begin(first, &self->reading, &isolation, &self->token, error)) {
        return false;
    }
    self->shifts = isolation == ISOLATION_SHIFTING;
    if (self->is_for_others && isolation != ISOLATION_EXPORTED)
        isolation = ISOLATION_NONE;
    const bool can_share = isolation == ISOLATION_MATCHED || isolation == ISOLATION_EXPORTED;
    if (!selection_key(selection, can_share, NULL))
        self->limit = 1;
    const bool is_alone = self->limit == 1 && isolation > ISOLATION_NONE;
    self->kind = can_share || is_alone ? SNAPSHOT_SHARED : SNAPSHOT_PER_CONNECTION;
    if (isolation == ISOLATION_EXPORTED)
        self->exporter = first;
    return isolation != ISOLATION_MATCHED || snapshot_match_moments(self, error);
}

Snapshot *snapshot_open(Connection *first, Pool *pool, const Selection *selection, unsigned size, Cancel *cancel,
                        GError **error)
{
    g_autoptr(Snapshot) self = g_new(Snapshot, 1);
    *self = (Snapshot){
        .pool = pool,
        .dialect = first->dialect,
        .cancel = cancel,
        .reading = {.sql = selection_sql(selection),
                    .table = selection_select(selection)->table,
                    .is_alone = size == 1},
        .is_relaxed = selection_is_relaxed(selection),
        .is_for_others = size == SNAPSHOT_FOR_OTHERS,
        .open = g_ptr_array_new(),
        .idle = g_ptr_array_new(),
        .limit = MAX(size, 1),
    };
    g_mutex_init(&self->mutex);
    g_cond_init(&self->changed);
    g_ptr_array_add(self->open, first);
    cancel_watch(cancel, wake_waiters, self);

    g_autoptr(GError) cause = NULL;
    if (!begin(self, first, selection, &cause)) {
        if (cancel_check(cancel, error))
            g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    g_ptr_array_extend(self->idle, self->open, NULL, NULL);
    self->held = self->idle->len;
    return g_steal_pointer(&self);
}

SnapshotKind snapshot_kind(const Snapshot *self)
{
    return self->kind;
}

bool snapshot_shifts(const Snapshot *self)
{
    return self->shifts;
}

unsigned snapshot_narrowed_to(const Snapshot *self)
{
    return self->agreed;
}

static bool can_grow(const Snapshot *self)
{
    return self->held + self->joining < self->limit && (self->kind == SNAPSHOT_PER_CONNECTION || self->exporter);
}

static bool is_lost(const Snapshot *self)
{
    return self->kind == SNAPSHOT_SHARED && self->held + self->joining == 0;
}

static bool join(const Snapshot *self, Connection *connection, GError **error)
{
    if (self->is_relaxed)
        return relax(connection, error);
    return !connection->dialect->join || connection->dialect->join(connection, &self->reading, self->token, error);
}

static void pack_invitation(Pack *pack, Snapshot *snapshot, Table *table)
{
    PACK(pack, snapshot->is_relaxed);
    pack_text(pack, &snapshot->token);
    pack_text(pack, (char **)&snapshot->reading.sql);
    pack_text(pack, &table->sql);
    PACK(pack, table->can_lock);
}

void snapshot_invite(const Snapshot *self, Pack *invitation)
{
    Table table = self->reading.table ? *self->reading.table : (Table){0};
    pack_invitation(invitation, (Snapshot *)self, &table);
}

bool snapshot_join(Connection *connection, Pack *invitation, GError **error)
{
    Snapshot theirs = {0};
    Table table = {0};
    pack_invitation(invitation, &theirs, &table);
    theirs.reading.table = table.sql ? &table : NULL;
    const bool joined = pack_check(invitation, error) && join(&theirs, connection, error);
    g_free(theirs.token);
    g_free((char *)theirs.reading.sql);
    g_free(table.sql);
    return joined;
}

static Connection *open_and_join(Snapshot *self, PoolPatience patience, GError **error)
{
    Connection *connection = snapshot_enlist(self, patience, error);
    if (!connection)
        return NULL;
    if (join(self, connection, error))
        return connection;
    snapshot_discard(self, connection);
    return NULL;
}

/* Lets go of the mutex meanwhile, so that tasks connect side by side. A refusal lowers the limit. */
static Connection *grow(Snapshot *self, GError **error)
{
    /* To wait for a connection while holding one could leave two runs waiting for each other. */
    const PoolPatience patience = self->held + self->joining == 0 ? POOL_WAIT : POOL_NO_WAIT;
    self->joining++;
    g_mutex_unlock(&self->mutex);
    Connection *connection = open_and_join(self, patience, error);
    g_mutex_lock(&self->mutex);
    self->joining--;
    if (connection)
        self->held++;
    else
        self->limit = MAX(self->held + self->joining, 1);
    g_cond_broadcast(&self->changed);
    return connection;
}

Connection *snapshot_borrow(Snapshot *self, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);
    while (cancel_check(self->cancel, error)) {
        if (self->idle->len > 0)
            return g_ptr_array_steal_index(self->idle, 0);
        if (is_lost(self)) {
            g_set_error(error, AGENT_ERROR, ERROR_RETRY, "every connection that held the snapshot is gone");
            return NULL;
        }
        if (!can_grow(self)) {
            g_cond_wait(&self->changed, &self->mutex);
            continue;
        }
        g_autoptr(GError) cause = NULL;
        Connection *connection = grow(self, &cause);
        if (connection)
            return connection;
        if (self->held + self->joining == 0 && !is_lost(self)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return NULL;
        }
    }
    return NULL;
}

void snapshot_return(Snapshot *self, Connection *connection, bool healthy)
{
    g_mutex_lock(&self->mutex);
    if (healthy) {
        g_ptr_array_add(self->idle, connection);
    } else {
        self->held--;
        if (connection == self->exporter)
            self->exporter = NULL;
    }
    g_cond_broadcast(&self->changed);
    g_mutex_unlock(&self->mutex);
    if (!healthy)
        snapshot_discard(self, connection);
}

typedef struct {
    const Snapshot *snapshot;
    const GPtrArray *connections;
    bool may_be_sound;
} Ending;

static bool end_and_give(void *ending, unsigned index, G_GNUC_UNUSED GError **error)
{
    const Ending *self = ending;
    const Dialect *dialect = self->snapshot->dialect;
    Connection *connection = self->connections->pdata[index];
    /* A relaxed session must not go on to serve another job. */
    const bool ended =
        self->may_be_sound && !self->snapshot->is_relaxed &&
        (!dialect->begin || connection_execute(connection, dialect->end ? dialect->end : "ROLLBACK", NULL));
    pool_give(self->snapshot->pool, connection, ended);
    return true;
}

static void end_all(const Snapshot *self, const GPtrArray *connections, bool may_be_sound)
{
    run_steps_on(connections->len, connections->len, end_and_give, &(Ending){self, connections, may_be_sound}, NULL);
}

static Connection *take_surplus(Snapshot *self, unsigned needed)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);
    for (unsigned i = 0; self->held > needed && i < self->idle->len; i++) {
        if (self->idle->pdata[i] == self->exporter && needed > 0)
            continue;
        self->held--;
        g_ptr_array_remove(self->open, self->idle->pdata[i]);
        return g_ptr_array_steal_index(self->idle, i);
    }
    return NULL;
}

void snapshot_shrink(Snapshot *self, unsigned tasks)
{
    const unsigned needed = tasks + (tasks > 0 && self->kind == SNAPSHOT_SHARED);
    g_autoptr(GPtrArray) surplus = g_ptr_array_new();
    for (Connection *connection = NULL; (connection = take_surplus(self, needed));)
        g_ptr_array_add(surplus, connection);
    end_all(self, surplus, true);
}

bool snapshot_is_lost(Snapshot *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);
    return is_lost(self);
}

void snapshot_close(Snapshot *self)
{
    cancel_unwatch(self->cancel, wake_waiters, self);
    end_all(self, self->open, self->held > 0);
    g_ptr_array_unref(self->open);
    g_ptr_array_unref(self->idle);
    g_free((char *)self->reading.sql);
    g_free(self->token);
    g_cond_clear(&self->changed);
    g_mutex_clear(&self->mutex);
    g_free(self);
}
