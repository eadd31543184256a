#include "agent/database/dialects/vendor.h"

#include <string.h>

/* Whole pages are sampled, so it takes many rows to stand for a task's share. */
#define SAMPLED_ROWS_PER_TASK 50000
#define MIN_SAMPLED_ROWS 1000
#define MAX_FRACTION 0.2

Type vendor_compared_type(const Field *field)
{
    if (field->source_type.id != TYPE_STRING)
        return field->source_type;
    switch (field->source_code) {
    case HOLDS_NUMBER:
        return (Type){TYPE_DECIMAL, DECIMAL_MAX_DIGITS, 0};
    case HOLDS_TIMESTAMP:
        return (Type){TYPE_TIMESTAMP, 0, 6};
    case HOLDS_INSTANT:
        return (Type){TYPE_TIMESTAMPTZ, 0, 6};
    default:
        return field->source_type;
    }
}

char *vendor_spell_timestamp(const char *text, char separator)
{
    g_autoptr(GRegex) shape = g_regex_new(
        "^(\\d{1,4}-\\d\\d-\\d\\d)(?:[ T](\\d\\d:\\d\\d)(:\\d\\d)?(?:(\\.\\d*[1-9])0*|\\.0+)?)? ?(Z|[-+][\\d:]+|)\\z",
        G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(shape, text, 0, &match))
        return NULL;
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    return g_strdup_printf("%.*s%s%c%s%s%s%s", (int)(strlen("YYYY-MM-DD") - strlen(parts[1])), "000", parts[1],
                           separator, *parts[2] ? parts[2] : "00:00", *parts[3] ? parts[3] : ":00", parts[4], parts[5]);
}

bool vendor_sample_table(Connection *connection, const Select *select, unsigned tasks, const char *size,
                         const char *const clause[2], TableSample *sample, GError **error)
{
    /* The clause has its place among an alias and hints, so it is added only where there are none. */
    if (!select->table->can_sample || !g_str_equal(select->from, select->table->sql))
        return true;
    g_autoptr(Rows) rows = connection_query(connection, size, error);
    if (!rows)
        return false;
    const double fraction = (double)SAMPLED_ROWS_PER_TASK * tasks / MAX(rows_number(rows, 0, 0), 1);
    if (fraction > MAX_FRACTION)
        return true;
    char percent[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(percent, sizeof percent, "%.6f", MAX(100 * fraction, 1e-5));
    g_autofree char *from = g_strconcat(select->from, clause[0], percent, clause[1], NULL);
    Select sampled = *select;
    sampled.from = from;
    g_autofree char *sql = select_columns(&sampled, "COUNT(*)", NULL);
    g_autoptr(Rows) count = ask_catalogue(connection, sql, error);
    if (count && rows_number(count, 0, 0) >= MIN_SAMPLED_ROWS)
        *sample =
            (TableSample){g_steal_pointer(&from), g_ascii_strtod(percent, NULL) / 100, rows_number(count, 0, 0), NULL};
    return count != NULL;
}

bool vendor_add_limits(ExportTarget *target, const Rows *rows, GError **error)
{
    export_target_add_limits(target, rows);
    return rows->count > 0 || fail(error, ERROR_FATAL,
                                   "the catalogue has no columns for '%s', so its values cannot be checked\n"
                                   "hint: if it is a synonym or alias, name the table that it stands for",
                                   target->table->name);
}
