#include "agent/run/export/probe.h"

#include "agent/database/dialect.h"
#include "agent/run/export/inspection.h"

static const char *condition_of(const IntakePlan *plan, size_t column)
{
    const Field *field = &plan->stored->fields[column];
    return field->type.id == TYPE_STRING ? export_target_limits(plan->target, field->source_name)->changes : NULL;
}

bool probe_is_needed(const IntakePlan *plan)
{
    for (size_t i = 0; i < plan->stored->count; i++)
        if (condition_of(plan, i))
            return true;
    return false;
}

static char *probe_sql(const Dialect *dialect, const Column *column, size_t first, size_t end, const char *condition)
{
    GString *sql = g_string_new("SELECT n FROM (VALUES (0, NULL)");
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t row = first; row < end; row++) {
        if (!column_is_valid(column, row))
            continue;
        size_t size = 0;
        const char *bytes = column_bytes(column, row, &size);
        g_string_append_len(g_string_truncate(text, 0), bytes, (gssize)size);
        g_string_append_printf(sql, ", (%zu, ", row);
        dialect->append_string(sql, text->str);
        g_string_append_c(sql, ')');
    }
    g_string_append_printf(sql, ") v (n, t) WHERE %s LIMIT 1", condition);
    return g_string_free(sql, false);
}

static bool probe_rows(const IntakePlan *plan, Connection *connection, const Parcel *parcel, size_t index, size_t first,
                       size_t end, GError **error)
{
    const Column *column = &parcel->batch.columns[index];
    g_autofree char *sql = probe_sql(connection->dialect, column, first, end, condition_of(plan, index));
    g_autoptr(GError) cause = NULL;
    g_autoptr(Rows) changed = connection_query(connection, sql, &cause);
    if (changed && changed->count == 0)
        return true;
    if (cause && !error_is(cause, ERROR_FATAL)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    const size_t middle = first + (end - first) / 2;
    if (cause && middle > first) /* The server does not say which value it cannot read. */
        return probe_rows(plan, connection, parcel, index, first, middle, error) &&
               probe_rows(plan, connection, parcel, index, middle, end, error);
    const size_t row = changed ? (size_t)rows_number(changed, 0, 0) : first;
    g_autofree char *place = feed_locate(plan->feed, parcel->piece, parcel->first_row + row);
    g_autofree char *value = show_value(column, row);
    return fail(error, ERROR_FATAL, "%s, column '%s': %s: %s", place, plan->stored->fields[index].source_name, value,
                cause ? cause->message : "the server would round or cut it" FAULT_HINT);
}

static bool probe_parcel(const IntakePlan *plan, Connection *connection, const Parcel *parcel, GError **error)
{
    for (size_t i = 0; i < plan->stored->count; i++)
        if (condition_of(plan, i) && !probe_rows(plan, connection, parcel, i, 0, parcel->batch.row_count, error))
            return false;
    return true;
}

bool probe_all(const IntakePlan *plan, Connection *connection, Cancel *cancel, GError **error)
{
    g_autoptr(Intake) intake = intake_start(plan, cancel);
    Parcel *parcel = NULL;
    bool passed;
    while ((passed = intake_next(intake, &parcel, error)) && parcel &&
           (passed = probe_parcel(plan, connection, parcel, error))) {
    }
    intake_give_back(intake, &parcel);
    return passed;
}
