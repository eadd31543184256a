#include "agent/run/extract.h"

#include "agent/database/url_parameters.h"
#include "agent/net/backoff.h"
#include "agent/run/local_engine.h"
#include "agent/run/memory.h"
#include "agent/run/plan/reading.h"
#include "agent/run/split/split.h"
#include "agent/run/yarn/import_tasks.h"

#define READ_TRIES 3

/* One try at the whole read. */
typedef struct {
    const Job *job;
    Pool *pool;
    Consumer *consumer;
    Report *report;
    Cancel *cancel;
    Selection *selection;
    Snapshot *snapshot;
    Schema *schema;
    MemoryBudget *memory;
    GPtrArray *shares; /* Each task's SELECTs. */
    bool connected;
} Read;

static void read_clear(Read *self)
{
    g_clear_pointer(&self->shares, g_ptr_array_unref);
    g_clear_pointer(&self->memory, memory_budget_free);
    g_clear_pointer(&self->schema, schema_unref);
    g_clear_pointer(&self->snapshot, snapshot_close);
    g_clear_pointer(&self->selection, selection_free);
    g_clear_pointer(&self->cancel, cancel_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Read, read_clear)

static bool open_snapshot(Read *self, GError **error)
{
    Connection *first = pool_take(self->pool, POOL_WAIT, self->cancel, error);
    if (!first)
        return false;
    self->connected = true;
    meter_enter(self->report->meter, "planning");
    self->selection = selection_resolve(self->job, first, error);
    Consumer *consumer = self->consumer;
    const unsigned size = consumer->on_yarn ? SNAPSHOT_FOR_OTHERS : self->job->mappers;
    /* An increment is mostly small, and then has one mapper. */
    if (self->selection && size > 1 && !consumer->narrow && !self->report->plan &&
        selection_key(self->selection, true, NULL))
        pool_connect_ahead(self->pool, size - 1);
    if (self->selection && (!consumer->survey || consumer->survey(consumer, self->selection, first, error)))
        self->snapshot = snapshot_open(first, self->pool, self->selection, size, self->cancel, error);
    else
        pool_give(self->pool, first, false);
    return self->snapshot != NULL;
}

/* Tells the meter, and any plan, how many rows will come. */
static bool foretell(const Read *self, const SplitRequest *request, GPtrArray *shares, Connection *connection,
                     GError **error)
{
    Report *report = self->report;
    const uint64_t *counted = self->consumer->rows_to_read;
    double rows = counted ? (double)*counted : *request->out_rows;
    g_autofree char *select = selection_sql(self->selection);
    const bool is_wanted = report->plan || (report->meter && report->meter->wants_estimate);
    const Dialect *dialect = connection->dialect;
    if (is_wanted && !counted && rows == 0 && dialect->guess_rows &&
        !dialect->guess_rows(connection, select, &rows, error))
        return false;
    meter_expect(report->meter, (uint64_t)CLAMP(rows, 0, 1e18));
    for (unsigned i = 0; i < shares->len; i++)
        meter_tell(report->meter, TIDING_DETAIL, "mapper %u: %s", i, *(char **)shares->pdata[i]);
    return !report->plan || plan_reading(report, request, shares, rows, counted != NULL, connection, error);
}

static GPtrArray *divide(Read *self, Connection *connection, GError **error)
{
    Consumer *consumer = self->consumer;
    Job job = *self->job;
    if (job.split_when == SPLIT_WHEN_KEYED && !job.split_by && !*selection_primary_key(self->selection))
        job.mappers = 1;
    if (consumer->narrow && !consumer->narrow(consumer, self->selection, connection, &job.mappers, error))
        return NULL;
    g_autofree char *select = selection_sql(self->selection);
    self->schema = connection_describe(connection, select, error);
    if (self->schema)
        self->memory =
            memory_budget_new(self->job, connection, self->schema, consumer->sink_bytes, self->cancel, error);
    if (!self->memory || !consumer->prepare(consumer, self->schema, error))
        return NULL;
    memory_set_aside(self->memory, consumer->held_bytes);
    double rows = 0;
    const SplitRequest request = {&job, self->selection, self->schema, snapshot_kind(self->snapshot), &rows};
    g_autoptr(GPtrArray) shares = split_selection(&request, connection, self->report->notes, error);
    return shares && foretell(self, &request, shares, connection, error) ? g_steal_pointer(&shares) : NULL;
}

static bool plan(Read *self, GError **error)
{
    Connection *connection = snapshot_borrow(self->snapshot, error);
    if (!connection)
        return false;
    self->shares = divide(self, connection, error);
    snapshot_return(self->snapshot, connection, self->shares != NULL);
    return self->shares != NULL;
}

static void report_read(const Read *self)
{
    const bool is_one_statement = self->shares->len == 1 && g_strv_length(self->shares->pdata[0]) == 1;
    const bool shared = is_one_statement || snapshot_kind(self->snapshot) == SNAPSHOT_SHARED;
    self->report->snapshot = snapshot_shifts(self->snapshot) ? "none" : shared ? "shared" : "per-connection";
    const unsigned narrowed = snapshot_narrowed_to(self->snapshot);
    if (narrowed > 0 && narrowed < self->shares->len)
        report_note(self->report,
                    "writers never paused, so the mappers took turns on %u connection%s to see one moment", narrowed,
                    narrowed == 1 ? "" : "s");
    for (size_t i = 0; i < self->schema->count; i++) {
        const Field *field = &self->schema->fields[i];
        const size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(self->report->nulled, field->name));
        g_autofree char *type = count > 0 ? type_to_string(field->type) : NULL;
        if (count > 0)
            report_note(self->report, "column '%s': %zu value%s did not fit %s, and became NULL", field->source_name,
                        count, count == 1 ? "" : "s", type);
    }
}

static GPtrArray *run_tasks(const Read *self, GError **error)
{
    if (self->report->plan) {
        report_read(self);
        return g_ptr_array_new();
    }
    const unsigned count = self->shares->len;
    g_autofree char *zero_dates = address_parameter(self->job->source->url, URL_ZERO_DATES);
    g_autofree Task *tasks = g_new(Task, count);
    for (unsigned i = 0; i < count; i++)
        tasks[i] = (Task){
            .index = i,
            .writer_memory = memory_for_writer(self->memory, count),
            .selects = self->shares->pdata[i],
            .key_columns = selection_primary_key(self->selection),
            .hive_delimiter_replacement = self->job->replace_hive_delimiters,
            .schema = self->schema,
            .misfits = self->consumer->misfits,
            .set_null = self->job->unrepresentable == UNREPRESENTABLE_SET_NULL,
            .nulls_zero_dates = zero_dates != NULL,
            .meter = self->report->meter,
        };
    meter_set(self->report->meter, 0);
    meter_enter(self->report->meter, STAGE_READING);
    g_autoptr(GPtrArray) products = g_ptr_array_new_with_free_func(self->consumer->free_product);
    Consumer *consumer = self->consumer;
    if (consumer->on_yarn
            ? !yarn_engine_run(tasks, count, self->snapshot, consumer, self->pool, self->cancel, products, error)
            : !local_engine_run(tasks, count, self->snapshot, consumer, self->cancel, products, self->report, error)) {
        g_hash_table_remove_all(self->report->nulled);
        memory_explain_failure(self->memory, error);
        if (self->job->table)
            g_prefix_error(error, "table '%s': ", self->job->table);
        return NULL;
    }
    report_read(self);
    return g_steal_pointer(&products);
}

GPtrArray *extract(const Job *job, Pool *pool, Consumer *consumer, Cancel *cancel, Report *report, GError **error)
{
    Backoff backoff = {.max_tries = READ_TRIES, .cancel = cancel};
    g_autoptr(GError) cause = NULL;
    do {
        g_auto(Read) read = {job, pool, consumer, report, .cancel = cancel_new(cancel)};
        g_autoptr(GPtrArray) products =
            open_snapshot(&read, &cause) && plan(&read, &cause) ? run_tasks(&read, &cause) : NULL;
        /* An interrupted connection fails in words of its own, which would hide the real reason. */
        if (!error_is(cause, ERROR_CANCELLED) && !cancel_check(cancel, error))
            return NULL;
        if (products) {
            if (backoff.failed_tries > 0)
                report_note(report, "the read lost its connections, and started again from a new snapshot");
            return g_steal_pointer(&products);
        }
        /* A server that was never reached is not restarting, and tasks with a snapshot have had their tries. */
        const bool never_reached = !read.connected && backoff.failed_tries == 0;
        if (never_reached || (read.shares && !snapshot_is_lost(read.snapshot)))
            backoff.max_tries = 0;
    } while (backoff_retry(&backoff, &cause, error));
    return NULL;
}
