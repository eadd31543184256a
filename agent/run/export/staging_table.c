/* The route through the job's `staging-table`: a connection for each mapper fills it, and one transaction moves the
 * rows. */
#include "agent/database/dialect.h"
#include "agent/database/export/dialect.h"
#include "agent/run/export/attempt.h"

typedef struct {
    Attempt *attempt;
    const Table *table;
    Connection *connection;
    Cancel *cancel; /* Shared by all lanes. */
    GThread *thread;
    GError *error;
} Lane;

bool staging_table_delete_rows(Connection *connection, const Table *table, GError **error)
{
    g_autofree char *sql = g_strdup_printf("DELETE FROM %s", table->sql);
    return connection_execute(connection, sql, error);
}

bool staging_table_make_empty(const Job *job, Connection *connection, const Table *table, GError **error)
{
    uint64_t count = 0;
    if (job->clear_staging_table)
        return staging_table_delete_rows(connection, table, error);
    return count_rows(connection, table, &count, error) &&
           (count == 0 || fail(error, ERROR_EXISTS,
                               "the staging table '%s' is not empty\n"
                               "hint: empty it, set 'clear-staging-table: true', or leave out staging-table, which "
                               "an export does not need",
                               table->name));
}

static void *fill_lane(void *lane)
{
    Lane *self = lane;
    if (!attempt_load(self->attempt, self->connection, self->table->sql, &self->error))
        cancel_fire(self->cancel, "another mapper has failed");
    return NULL;
}

/* As many as the server and `max-connections` allow, which may be none. */
static size_t open_lanes(Attempt *self, const Table *table, Cancel *cancel, Lane *lanes)
{
    const size_t wanted = self->connection->dialect->exporting->has_one_writer
                              ? 0
                              : MIN(self->job->mappers, feed_piece_count(self->plan->feed));
    size_t count = 0;
    for (Connection *connection; count < wanted && (connection = pool_take(self->pool, POOL_NO_WAIT, cancel, NULL));) {
        if (!export_prepare_session(connection, NULL)) {
            pool_give(self->pool, connection, false);
            break;
        }
        lanes[count++] = (Lane){self, table, connection, .cancel = cancel};
    }
    return count;
}

static bool fill_side_by_side(Lane *lanes, size_t count, GError **error)
{
    for (size_t i = 0; i < count; i++)
        lanes[i].thread = g_thread_new("loader", fill_lane, &lanes[i]);
    for (size_t i = 0; i < count; i++)
        g_thread_join(lanes[i].thread);
    /* Those that were only interrupted have lost their connection, or say so. */
    const Lane *failed = NULL;
    for (size_t i = 0; i < count; i++)
        if (lanes[i].error && (!failed || error_is(lanes[i].error, ERROR_FATAL)))
            failed = &lanes[i];
    if (failed)
        g_propagate_error(error, g_error_copy(failed->error));
    return !failed;
}

static bool fill(Attempt *self, const Table *table, bool *out_is_ours, GError **error)
{
    g_autoptr(Cancel) cancel = cancel_new(self->cancel);
    g_autofree Lane *lanes = g_new(Lane, self->job->mappers);
    const size_t count = open_lanes(self, table, cancel, lanes);
    *out_is_ours =
        staging_table_make_empty(self->job, count > 0 ? lanes[0].connection : self->connection, table, error);
    const bool filled = *out_is_ours && (count > 0 ? fill_side_by_side(lanes, count, error)
                                                   : attempt_load(self, self->connection, table->sql, error));
    for (size_t i = 0; i < count; i++) {
        pool_give(self->pool, lanes[i].connection, false);
        g_clear_error(&lanes[i].error);
    }
    return filled;
}

/* Emptying it would take rows from the target. */
static bool check_apart(Attempt *self, const Table *table, GError **error)
{
    const ExportDialect *dialect = self->connection->dialect->exporting;
    if (!dialect->find_shared_rows)
        return true;
    g_autofree char *sql = dialect->find_shared_rows(table, self->plan->target->table);
    g_autoptr(Rows) shared = connection_query(self->connection, sql, error);
    return shared && (shared->count == 0 || fail(error, ERROR_FATAL,
                                                 "it is a view, or a part or parent of the target\n"
                                                 "hint: name a table of its own, or leave out staging-table"));
}

/* The staging table's columns must keep what the target's do. */
static Table *look_up(Attempt *self, GError **error)
{
    const Statements *statements = self->statements;
    g_autoptr(Table) table = table_look_up(self->connection, self->job->staging_table, error);
    g_autofree char *select = table ? g_strdup_printf("SELECT %s FROM %s", statements->list, table->sql) : NULL;
    g_autoptr(Schema) columns = select ? connection_describe(self->connection, select, error) : NULL;
    if (!columns || !check_apart(self, table, error))
        return NULL;
    const Table *target = statements->target->table;
    if (g_str_equal(table->name, target->name) &&
        (!table->schema || !target->schema || g_str_equal(table->schema, target->schema))) {
        fail(error, ERROR_FATAL, "it may be the target itself\nhint: name another table, or give both their schema");
        return NULL;
    }
    for (size_t i = 0; i < columns->count; i++) {
        const Field *own = &columns->fields[i];
        const Field *wanted = &statements->schema->fields[i];
        if (g_strcmp0(own->source_type_name, wanted->source_type_name) != 0 || !type_equal(own->type, wanted->type)) {
            fail(error, ERROR_FATAL, "its column '%s' is %s, and the target's %s\nhint: give both the same type",
                 own->source_name, own->source_type_name, wanted->source_type_name);
            return NULL;
        }
    }
    return g_steal_pointer(&table);
}

Table *staging_table_look_up(Attempt *self, GError **error)
{
    Table *table = look_up(self, error);
    if (!table)
        g_prefix_error(error, "staging-table: ");
    return table;
}

bool staging_table_check_count(Attempt *self, const Table *table, ErrorCode if_short, GError **error)
{
    uint64_t staged = 0;
    if (!count_rows(self->connection, table, &staged, error))
        return false;
    if (staged != intake_rows(self->intake))
        return fail(error, staged < intake_rows(self->intake) ? if_short : ERROR_FATAL,
                    "the staging table '%s' has %" G_GUINT64_FORMAT " rows, but was sent %" G_GUINT64_FORMAT "\n"
                    "hint: let nothing else write to it",
                    table->name, staged, intake_rows(self->intake));
    return true;
}

static bool move_rows(Attempt *self, const Table *table, GError **error)
{
    return staging_table_check_count(self, table, ERROR_FATAL, error) && attempt_delete_slice(self, error) &&
           attempt_execute(self, statements_insert_all(self->statements, table->sql, false), error) &&
           staging_table_delete_rows(self->connection, table, error);
}

bool route_staging_table(Attempt *self, GError **error)
{
    g_autoptr(Table) table = staging_table_look_up(self, error);
    if (!table)
        return false;
    bool is_ours = false;
    if (attempt_begin(self, error) && attempt_lock(self, table, error) && fill(self, table, &is_ours, error) &&
        move_rows(self, table, error))
        return true;
    attempt_roll_back(self);
    if (is_ours)
        staging_table_delete_rows(self->connection, table, NULL);
    return false;
}
