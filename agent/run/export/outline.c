#include "agent/run/export/outline.h"

#include "agent/database/dialect.h"
#include "agent/database/export/dialect.h"
#include "agent/run/plan/plan.h"

static void add_columns(Plan *plan, const IntakePlan *intake)
{
    const Schema *all = intake->target->columns;
    for (const Field *field = all->fields; field < all->fields + all->count; field++) {
        const bool is_read = schema_find(intake->read, field->source_name) >= 0;
        const bool is_generated = export_target_limits(intake->target, field->source_name)->is_generated;
        PlannedColumn *column = plan_add_column(plan);
        column->name = g_strdup(field->source_name);
        column->type = g_strdup(field->source_type_name);
        if (is_read == is_generated)
            column->loss = g_strdup(is_read ? "the server computes it, so the source's values are not used"
                                            : "the source does not fill it");
    }
}

/* Takes `shown`. `runnable` is the same statement with no places for values. */
static bool add_statement(const Attempt *self, char *shown, const char *runnable, GError **error)
{
    g_ptr_array_add(self->report->plan->sql, shown);
    const char *explain = self->connection->dialect->exporting->explain;
    if (!explain || self->job->call)
        return true;
    g_autoptr(GError) cause = NULL;
    g_autoptr(Rows) ignored = query_printf(self->connection, &cause, "%s %s", explain, runnable);
    if (cause && !error_is_transient(cause))
        report_refuse(self->report, cause);
    return !cause || forgive_refusal(&cause, error);
}

/* Takes `sql`. */
static bool add_row_statement(const Attempt *self, RowSql *sql, GError **error)
{
    g_autoptr(RowSql) owned = sql;
    g_autofree char *runnable = row_sql_with(sql, "NULL");
    return add_statement(self, row_sql_with(sql, "?"), runnable, error);
}

static bool add_deletion(const Attempt *self, GError **error)
{
    char *sql = statements_delete_where(self->statements, self->job->delete_where, error);
    plan_add_effect(self->report->plan, "deletes the rows where %s", self->job->delete_where);
    return sql && add_statement(self, sql, sql, error);
}

static bool add_writing(const Attempt *self, GError **error)
{
    const Job *job = self->job;
    const Statements *statements = self->statements;
    Plan *plan = self->report->plan;
    if (job->call) {
        plan_add_effect(plan, "calls the routine for each row");
        return add_row_statement(self, statements_call(statements), error);
    }
    if (job->update_key_count == 0) {
        plan_add_effect(plan, "inserts the rows%s%s", job->staging_table ? ", by way of " : "",
                        job->staging_table ? job->staging_table : "");
        return add_row_statement(self, statements_insert(statements, statements->target->table->sql), error);
    }
    const bool is_upsert = job->update_mode == UPDATE_MODE_UPSERT;
    g_autofree char *keys = statements_key_list(statements);
    plan_add_effect(plan, "updates the rows that match by %s%s", keys, is_upsert ? ", and inserts the others" : "");
    return (statements->others->len == 0 || add_row_statement(self, statements_update(statements), error)) &&
           (!is_upsert ||
            add_row_statement(self, statements_insert(statements, statements->target->table->sql), error));
}

bool export_outline(const Attempt *attempt, GError **error)
{
    const IntakePlan *intake = attempt->plan;
    Plan *plan = attempt->report->plan;
    add_columns(plan, intake);
    const uint64_t rows = feed_estimate_rows(intake->feed);
    plan->rows = rows > 0 ? (double)rows : -1;
    plan->mappers = CLAMP(feed_piece_count(intake->feed), 1, intake->mappers);
    if (attempt->job->clear_staging_table)
        plan_add_effect(plan, "empties %s", attempt->job->staging_table);
    if (intake->target->fragile_engine)
        plan_add_effect(plan, "cannot be undone if it fails, as %s stores the table", intake->target->fragile_engine);
    return (!attempt->job->delete_where || add_deletion(attempt, error)) && add_writing(attempt, error);
}
