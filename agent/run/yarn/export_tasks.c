/* An attempt commits its rows only after its result has become the task's, so no task is in the staging table twice.
 * One that dies between the two leaves the table short, which the count shows, and the export starts again. */
#include "agent/run/yarn/export_tasks.h"

#include "agent/database/dialect.h"
#include "agent/database/export/dialect.h"
#include "agent/run/export/probe.h"
#include "agent/run/publish/steps.h"
#include "agent/run/yarn/application.h"
#include "agent/run/yarn/check.h"

bool yarn_check_export(const Job *job, const IntakePlan *plan, Report *report, GError **error)
{
    const Dialect *dialect = plan->target->dialect;
    if (!feed_has_files(plan->feed))
        report_note(report, "one stream cannot be divided among containers, so the export runs on this machine");
    else if (job->update_key_count > 0 && !dialect->exporting->update_from)
        return fail(error, ERROR_FATAL,
                    "%s is updated row by row, so containers cannot stage the rows\nhint: " LOCAL_ENGINE_HINT,
                    dialect->name);
    return true;
}

static bool drop_table(Connection *connection, const char *table)
{
    g_autofree char *sql = g_strconcat("DROP TABLE ", table, NULL);
    return connection_execute(connection, sql, NULL);
}

/* Others with this prefix are those of killed runs, since the target is locked. Names fit Oracle's 30 bytes. */
static Table *make_table(Attempt *self, Connection *connection, GError **error)
{
    const Dialect *dialect = connection->dialect;
    const Table *target = self->plan->target->table;
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, target->name, -1);
    g_autofree char *prefix = g_strdup_printf("agent_stage_%.8s_", digest);
    g_autoptr(Rows) tables = dialect->list_tables(connection, target->schema, error);
    if (!tables)
        return NULL;
    for (size_t row = 0; row < tables->count; row++) {
        const char *name = rows_get(tables, row, 1);
        g_autoptr(Table) old = g_str_has_prefix(name, prefix) ? table_new(dialect, target->schema, name) : NULL;
        if (old)
            drop_table(connection, old->sql);
    }

    g_autofree char *id = random_id();
    g_autofree char *name = g_strdup_printf("%s%.8s", prefix, id);
    g_autoptr(Table) table = table_new(dialect, target->schema, name);
    const char *unlogged = dialect->exporting->unlogged;
    g_autofree char *create = statements_create(self->statements, unlogged ? unlogged : "", table->sql);
    g_autoptr(GError) cause = NULL;
    if (!connection_execute(connection, create, &cause)) {
        fail(error, cause->code,
             "cannot create a table for the containers to fill: %.*s\n"
             "hint: name an empty table like the target as 'staging-table', or " LOCAL_ENGINE_HINT,
             (int)strcspn(cause->message, "\n"), cause->message);
        return NULL;
    }
    self->made_table = g_strdup(table->sql);
    return g_steal_pointer(&table);
}

/* Outside the attempt's transaction, since the containers must see it done. To wait for a connection while
 * holding one could leave two runs waiting for each other. */
static bool prepare_table(Attempt *self, Table **table, GError **error)
{
    Connection *connection = pool_take(self->pool, POOL_NO_WAIT, self->cancel, error);
    if (!connection)
        return false;
    const bool is_ready = export_prepare_session(connection, error) &&
                          (*table ? staging_table_make_empty(self->job, connection, *table, error)
                                  : (*table = make_table(self, connection, error)) != NULL);
    pool_give(self->pool, connection, false);
    return is_ready;
}

static void pack_plan(Pack *pack, IntakePlan *plan, char **table)
{
    pack_schema(pack, &plan->read);
    pack_schema(pack, &plan->stored);
    PACK(pack, plan->memory);
    pack_text(pack, table);
}

static bool lend(Storage *storage, void *application, GError **error)
{
    return application_lend(application, storage, error);
}

static bool fill(Attempt *self, Application *application, Table *table, GError **error)
{
    IntakePlan plan = *self->plan;
    plan.memory /= plan.mappers;
    Pack pack = pack_to_write();
    pack_plan(&pack, &plan, &table->sql);
    GPtrArray *shares = feed_divide(plan.feed, self->job->mappers);
    const unsigned count = shares->len;
    if (!application_run(application, pack_finish(&pack), shares, self->pool, self->connection, self->cancel, error))
        return false;
    uint64_t total = 0;
    for (unsigned i = 0; i < count; i++) {
        g_auto(Pack) result = application_result(application, i, error);
        uint64_t rows = 0;
        if (!result.read)
            return false;
        PACK(&result, rows);
        total += rows;
    }
    self->intake = intake_of_count(total);
    return true;
}

static bool move_rows(Attempt *self, const Table *table, GError **error)
{
    if (!staging_table_check_count(self, table, ERROR_RETRY, error))
        return false;
    if (self->job->update_key_count == 0)
        return attempt_delete_slice(self, error) &&
               attempt_execute(self, statements_insert_all(self->statements, table->sql, false), error);
    return attempt_analyse(self, table->sql, error) && attempt_check_keys_differ(self, table->sql, error) &&
           attempt_delete_slice(self, error) && attempt_update_from(self, table->sql, error);
}

/* Once the application is freed, no container can deliver a result, and so none can go on to commit. */
static bool stage(Attempt *self, Table **table, bool *out_is_ours, GError **error)
{
    const Table *locked = *table ? *table : self->plan->target->table;
    if (!attempt_begin(self, error) || !attempt_lock(self, locked, error))
        return false;
    g_autofree char *subject = g_strconcat(pool_address(self->pool)->label, " ", locked->sql, NULL);
    g_autoptr(Application) application = application_new(self->job, self->site, subject, self->report, error);
    *out_is_ours = application && feed_each_storage(self->plan->feed, lend, application, error) &&
                   prepare_table(self, table, error);
    return *out_is_ours && fill(self, application, *table, error);
}

static void empty_named_table(Attempt *self, const Table *table)
{
    attempt_roll_back(self);
    if (staging_table_delete_rows(self->connection, table, NULL))
        return;
    /* The attempt's own connection is lost, or was interrupted. */
    Connection *connection = pool_take(self->pool, POOL_NO_WAIT, NULL, NULL);
    if (connection) {
        staging_table_delete_rows(connection, table, NULL);
        pool_give(self->pool, connection, false);
    }
}

bool route_yarn(Attempt *self, GError **error)
{
    const bool is_named = self->job->staging_table != NULL;
    g_autoptr(Table) table = is_named ? staging_table_look_up(self, error) : NULL;
    if (is_named && !table)
        return false;
    bool is_ours = false;
    if (stage(self, &table, &is_ours, error) && move_rows(self, table, error) &&
        (!is_named || staging_table_delete_rows(self->connection, table, error)))
        return true;
    if (is_named && is_ours)
        empty_named_table(self, table);
    return false;
}

void yarn_drop_made_table(Attempt *self)
{
    g_autofree char *table = g_steal_pointer(&self->made_table);
    Connection *connection = table ? pool_take(self->pool, POOL_NO_WAIT, NULL, NULL) : NULL;
    if (table && !(connection && drop_table(connection, table)))
        report_note(self->report, "the table %s could not be dropped, and is left to the next export", table);
    if (connection)
        pool_give(self->pool, connection, false);
}

static bool load_share(Container *container, Attempt *attempt, const char *table, GError **error)
{
    Connection *connection = attempt->connection;
    if (probe_is_needed(attempt->plan) && !probe_all(attempt->plan, connection, container->cancel, error))
        return false;
    g_autoptr(Intake) intake = attempt->intake = intake_start(attempt->plan, container->cancel);
    if (!connection->driver->writing->begin(connection, error) || !attempt_load(attempt, connection, table, error))
        return false;
    uint64_t rows = intake_rows(intake);
    Pack result = pack_to_write();
    PACK(&result, rows);
    bool counts = false;
    return container_deliver(container, &result, &counts, error) &&
           connection->driver->writing->end(connection, counts, error);
}

bool yarn_export_task(Container *container, GError **error)
{
    const Job *job = container->order.job;
    IntakePlan plan = {.mappers = 1};
    g_autofree char *table = NULL;
    pack_plan(&container->plan, &plan, &table);
    g_autoptr(Schema) read = plan.read;
    g_autoptr(Schema) stored = plan.stored;
    g_autoptr(Feed) feed =
        pack_check(&container->plan, error) ? feed_of_share(&container->task, job, container->order.site, error) : NULL;
    Connection *connection = feed ? pool_take(container->pool, POOL_WAIT, container->cancel, error) : NULL;
    if (!connection)
        return false;
    g_autoptr(ExportTarget) target = export_target_of_table(connection, job, error);
    g_autoptr(Statements) statements = target ? statements_new(target, stored, job, error) : NULL;
    plan = (IntakePlan){feed, target, read, stored, plan.mappers, plan.memory, &container->meter};
    Attempt attempt = {job, &plan, statements, container->pool, connection, .cancel = container->cancel};
    const bool done = statements && load_share(container, &attempt, table, error);
    pool_give(container->pool, connection, false);
    return done;
}
