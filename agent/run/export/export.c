#include "agent/run/export/export.h"

#include "agent/database/dialect.h"
#include "agent/database/export/dialect.h"
#include "agent/net/backoff.h"
#include "agent/run/export/attempt.h"
#include "agent/run/export/outline.h"
#include "agent/run/export/probe.h"
#include "agent/run/export/survey.h"
#include "agent/run/memory.h"
#include "agent/run/rehearse/rehearse.h"
#include "agent/run/run_options.h"
#include "agent/run/yarn/export_tasks.h"

#define EXPORT_TRIES 3

typedef struct {
    const Job *job;
    const Site *site;
    Cancel *cancel;
    Report *report;
    Pool *pool;
    Connection *connection; /* The one that found the target, until the first attempt takes it. */
    Feed *feed;
    ExportTarget *target;
    IntakePlan plan;
    Statements *statements;
    bool needs_probe;
    bool goes_row_by_row;
    bool may_repeat; /* The last attempt is known to have changed nothing. */
} Export;

static void disconnect(Export *self)
{
    if (self->connection)
        pool_give(self->pool, g_steal_pointer(&self->connection), false);
}

static void export_clear(Export *self)
{
    disconnect(self);
    g_clear_pointer(&self->statements, statements_free);
    g_clear_pointer(&self->plan.read, schema_unref);
    g_clear_pointer(&self->plan.stored, schema_unref);
    g_clear_pointer(&self->target, export_target_free);
    g_clear_pointer(&self->feed, feed_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Export, export_clear)

static bool find_target(Export *self, GError **error)
{
    const Job *job = self->job;
    Backoff backoff = {.max_tries = EXPORT_TRIES, .cancel = self->cancel};
    g_autoptr(GError) cause = NULL;
    do {
        self->connection = pool_take(self->pool, POOL_WAIT, self->cancel, &cause);
        if (self->connection)
            self->target = job->call ? export_target_of_routine(self->connection, job->call, &cause)
                                     : export_target_of_table(self->connection, job, &cause);
        if (!self->target)
            disconnect(self);
    } while (!self->target && backoff_retry(&backoff, &cause, error));
    return self->target != NULL;
}

static bool match_columns(Export *self, GError **error)
{
    Schema *read = feed_bind(self->feed, self->target->columns, error);
    if (!read)
        return false;
    /* Half of the memory is for the batches in between, and for the driver. */
    const size_t memory = memory_for_rewriting(self->job) / 2;
    const size_t mappers = CLAMP(memory / MAX(feed_reader_bytes(self->feed), 1), 1, self->job->mappers);
    self->plan =
        (IntakePlan){self->feed, self->target, read, schema_new(), (unsigned)mappers, memory, self->report->meter};
    if (self->job->call && read->count < self->target->columns->count)
        return fail(
            error, ERROR_FATAL,
            "'%s' has %zu parameters, and the source fills %zu\nhint: give it one for each column, or name them alike",
            self->job->call, self->target->columns->count, read->count);
    for (const Field *field = read->fields; field < read->fields + read->count; field++) {
        if (export_target_limits(self->target, field->source_name)->is_generated)
            report_note(self->report, "the server computes column '%s', so the source's values are not used",
                        field->source_name);
        else
            schema_add_copy(self->plan.stored, field);
    }
    self->needs_probe = probe_is_needed(&self->plan);
    return (self->statements = statements_new(self->target, self->plan.stored, self->job, error)) != NULL;
}

static bool check_rows(const Export *self, uint64_t rows, GError **error)
{
    if (rows < self->job->min_rows)
        return fail(error, ERROR_FATAL,
                    "the source gave %" G_GUINT64_FORMAT " rows, and min-rows asks for %u; nothing was exported\n"
                    "hint: check the source, or lower min-rows",
                    rows, self->job->min_rows);
    return feed_check_unchanged(self->feed, error);
}

/* Where nothing can be undone, a bad record must show before the first row is sent. */
static bool read_ahead(Export *self, GError **error)
{
    disconnect(self); /* It could idle for longer than the server allows. */
    report_note(self->report,
                "table '%s' is stored by %s, which may not undo a change: if the server refuses a row or the run is "
                "killed, part of the rows stay",
                self->target->table->name, self->target->fragile_engine);
    meter_enter(self->report->meter, "checking");
    g_autoptr(Intake) intake = intake_start(&self->plan, self->cancel);
    Parcel *parcel = NULL;
    while (intake_next(intake, &parcel, error))
        if (!parcel)
            return check_rows(self, intake_rows(intake), error);
    return false;
}

static bool probe_rows(Export *self, Attempt *attempt, GError **error)
{
    meter_enter(self->report->meter, "checking");
    self->needs_probe = !probe_all(&self->plan, attempt->connection, attempt->cancel, error);
    return !self->needs_probe;
}

static Route choose_route(const Export *self)
{
    const Job *job = self->job;
    if (self->goes_row_by_row || job->call)
        return route_row_by_row;
    if (job->engine == ENGINE_YARN && feed_has_files(self->feed))
        return route_yarn;
    if (job->update_key_count > 0)
        return self->target->dialect->exporting->update_from ? route_bulk_update : route_row_by_row;
    return job->staging_table ? route_staging_table : route_bulk_insert;
}

static void report_success(const Export *self, const Attempt *attempt)
{
    Report *report = self->report;
    report->published = true;
    report->rows = intake_rows(attempt->intake);
    report->unmatched = attempt->unmatched;
    if (self->job->verify && self->job->call)
        report_note(report, "verify has no table to count: the procedure was called once for each row");
    if (attempt->unmatched == 0)
        return;
    g_autofree char *keys = g_strjoinv(", ", (char **)attempt->unmatched_keys->pdata);
    report_note(report, "%" G_GUINT64_FORMAT " of the source's keys matched no row: %s%s", attempt->unmatched, keys,
                attempt->unmatched > attempt->unmatched_keys->len ? ", ..." : "");
}

static void pass_on_cancel(void *cancel)
{
    cancel_fire(cancel, "interrupted");
}

static bool connect_attempt(Export *self, Attempt *attempt, GError **error)
{
    attempt->connection = g_steal_pointer(&self->connection);
    if (attempt->connection) {
        pool_set_cancel(self->pool, attempt->connection, attempt->cancel);
        return true;
    }
    attempt->connection = pool_take(self->pool, POOL_WAIT, attempt->cancel, error);
    return attempt->connection && export_prepare_session(attempt->connection, error);
}

static bool write_rows(Export *self, Attempt *attempt, GError **error)
{
    const Route route = choose_route(self);
    IntakePlan plan = self->plan;
    plan.mappers = route == route_row_by_row ? 1 : plan.mappers;
    if (!connect_attempt(self, attempt, error) ||
        (self->needs_probe && route != route_yarn && !probe_rows(self, attempt, error)))
        return false;
    meter_enter(self->report->meter, STAGE_EXPORTING);
    attempt->intake = route == route_yarn ? NULL : intake_start(&plan, attempt->cancel);
    if (route(attempt, error) && attempt_verify(attempt, error) &&
        check_rows(self, intake_rows(attempt->intake), error))
        return true;
    attempt_roll_back(attempt);
    return false;
}

/* `error` must not be NULL. */
static bool try_once(Export *self, GError **error)
{
    g_autoptr(Cancel) until_commit = cancel_new(NULL);
    g_autoptr(GPtrArray) unmatched_keys = names_new();
    Attempt attempt = {self->job,
                       &self->plan,
                       self->statements,
                       self->pool,
                       .cancel = until_commit,
                       .report = self->report,
                       .site = self->site,
                       .unmatched_keys = unmatched_keys};
    cancel_watch(self->cancel, pass_on_cancel, until_commit);
    bool done = write_rows(self, &attempt, error);
    cancel_unwatch(self->cancel, pass_on_cancel, until_commit);
    if (!cancel_check(self->cancel, NULL)) { /* An interrupted connection fails in words of its own. */
        g_clear_error(error);
        done = cancel_check(self->cancel, error);
    }
    const bool is_committing = done;
    done = done && attempt_commit(&attempt, error);
    if (done)
        report_success(self, &attempt);

    const bool is_harmed = !done && (attempt.has_left_changes || (attempt.has_begun && self->target->fragile_engine));
    if (is_harmed)
        g_prefix_error(error, "'%s' may be left with part of the rows: ", self->report->target);
    self->may_repeat = !is_harmed && !(is_committing && error_is(*error, ERROR_OUTCOME_UNKNOWN));
    self->goes_row_by_row |= attempt.wants_row_by_row;
    g_clear_pointer(&attempt.intake, intake_free);
    if (attempt.connection)
        pool_give(self->pool, attempt.connection, false);
    yarn_drop_made_table(&attempt);
    g_free(attempt.transaction);
    return done;
}

static bool write_with_retries(Export *self, GError **error)
{
    Backoff backoff = {.max_tries = EXPORT_TRIES, .cancel = self->cancel};
    g_autoptr(GError) cause = NULL;
    for (bool went_row_by_row = false; !try_once(self, &cause); went_row_by_row = self->goes_row_by_row) {
        if (!self->may_repeat || error_is(cause, ERROR_CANCELLED)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
        if (self->goes_row_by_row && !went_row_by_row) {
            g_clear_error(&cause);
            continue;
        }
        g_autofree char *reason = g_strdup(cause->message);
        if (!backoff_retry(&backoff, &cause, error))
            return false;
        report_note(self->report, "the export was started again: %s", reason);
    }
    return true;
}

static bool prepare(Export *self, const RunContext *context, GError **error)
{
    const Job *job = self->job;
    self->report->target = g_strdup(job->call ? job->call : job->table);
    self->feed = feed_open(job, context->site, self->cancel, self->report, error);
    if (!self->feed)
        return false;
    self->report->exported_from = g_strdup(feed_label(self->feed));
    self->pool = sources_get(context->sources, job->source, self->cancel, error);
    if (!self->pool || !find_target(self, error) || !match_columns(self, error))
        return false;
    self->report->bytes = feed_bytes(self->feed);
    meter_expect(self->report->meter, feed_estimate_rows(self->feed));
    return job->engine != ENGINE_YARN || yarn_check_export(job, &self->plan, self->report, error);
}

static bool rehearse(const Job *job, const RunContext *context, Cancel *cancel, Report *report, GError **error)
{
    g_auto(Export) self = {.job = job, .site = context->site, .cancel = cancel, .report = report};
    if (!prepare(&self, context, error))
        return false;
    if (report->plan)
        return export_outline(
            &(Attempt){job, &self.plan, self.statements, .connection = self.connection, .report = report}, error);
    disconnect(&self);
    return survey_rows(&self.plan, cancel, report, error) && check_rows(&self, report->rows, error);
}

bool export_job(const Job *job, const RunContext *context, Cancel *cancel, Report *report, GError **error)
{
    if (((const RunOptions *)context->options)->dry_run)
        return rehearse_action(rehearse, job, context, cancel, report, error);
    g_auto(Export) self = {.job = job, .site = context->site, .cancel = cancel, .report = report};
    return prepare(&self, context, error) && (!self.target->fragile_engine || read_ahead(&self, error)) &&
           write_with_retries(&self, error);
}
