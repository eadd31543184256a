#include "agent/run/export/inspection.h"

#include "formats/excerpt.h"
#include "formats/value/parse_loose.h"
#include "formats/value/print.h"

#define SHOWN_CHARACTERS 60

char *show_text(const char *text)
{
    if (!text)
        return g_strdup("NULL");
    g_autofree char *start = excerpt(text, SHOWN_CHARACTERS, "...");
    GString *shown = g_string_new("'");
    for (const char *at = start; *at; at = g_utf8_next_char(at))
        g_string_append_unichar(shown, g_unichar_iscntrl(g_utf8_get_char(at)) ? '?' : g_utf8_get_char(at));
    g_string_append_c(shown, '\'');
    return g_string_free(shown, false);
}

char *show_value(const Column *column, size_t row)
{
    g_autofree char *text = column_is_valid(column, row) ? column_value_to_string(column, row) : NULL;
    return show_text(text);
}

void show_key_part(GString *key, char *shown)
{
    g_string_append_printf(key, "%s%s", key->len > 0 ? " and " : "", shown);
    g_free(shown);
}

static void fault_clear(void *fault)
{
    g_free(((Fault *)fault)->description);
}

static int by_row(const void *a, const void *b)
{
    const size_t first = ((const Fault *)a)->row;
    const size_t second = ((const Fault *)b)->row;
    return (first > second) - (first < second);
}

static bool has_fault(const GArray *faults, size_t column)
{
    for (size_t i = 0; i < faults->len; i++)
        if (g_array_index(faults, Fault, i).column == column)
            return true;
    return false;
}

static void add_rejects(const Batch *batch, GArray *faults, uint64_t *counts)
{
    for (size_t i = 0; i < batch->rejects->len; i++) {
        const Reject *reject = &g_array_index(batch->rejects, Reject, i);
        const Field *field = &batch->schema->fields[reject->column];
        if (counts)
            counts[reject->column]++;
        if (has_fault(faults, reject->column))
            continue;
        g_autofree char *cause = value_fault(field->type, reject->value);
        const Fault fault = {reject->column, reject->row,
                             g_strdup_printf("column '%s': '%s' %s", field->source_name, reject->value, cause)};
        g_array_append_val(faults, fault);
    }
}

GArray *inspect_batch(const ExportTarget *target, const Batch *batch, uint64_t *counts)
{
    GArray *faults = g_array_new(false, false, sizeof(Fault));
    g_array_set_clear_func(faults, fault_clear);
    add_rejects(batch, faults, counts);
    for (size_t i = 0; i < batch->schema->count; i++) {
        const char *name = batch->schema->fields[i].source_name;
        const Limits *limits = export_target_limits(target, name);
        const Column *column = &batch->columns[i];
        const size_t rows = limits_may_bind(limits, target->dialect, column, batch->row_count) ? batch->row_count : 0;
        for (size_t row = 0; row < rows; row++) {
            const char *cause = limits_find_fault(limits, target->dialect, column, row);
            if (cause && counts)
                counts[i]++;
            if (!cause || has_fault(faults, i))
                continue;
            g_autofree char *value = show_value(column, row);
            const Fault fault = {i, row, g_strdup_printf("column '%s': %s: %s", name, value, cause)};
            g_array_append_val(faults, fault);
        }
    }
    g_array_sort(faults, by_row);
    return faults;
}
