#include "agent/cli/print_rows.h"

#include "formats/value/print.h"

const char **batch_index_rejects(const Batch *batch)
{
    const char **texts = g_new0(const char *, batch->row_count * batch->schema->count);
    for (unsigned i = 0; i < batch->rejects->len; i++) {
        const Reject *reject = &g_array_index(batch->rejects, Reject, i);
        if (reject->row < batch->row_count)
            texts[reject->row * batch->schema->count + reject->column] = reject->value;
    }
    return texts;
}

static void set_as_string(Column *to, const Column *from, size_t row, const char *rejected)
{
    if (rejected) {
        column_set_bytes(to, row, rejected, strlen(rejected));
    } else if (!column_is_valid(from, row)) {
        column_set_null(to, row);
    } else if (from->type.id == TYPE_STRING) {
        size_t size;
        const char *bytes = column_bytes(from, row, &size);
        column_set_bytes(to, row, bytes, size);
    } else {
        g_autofree char *text = column_value_to_string(from, row);
        column_set_bytes(to, row, text, strlen(text));
    }
}

Batch *batch_to_strings(const Batch *batch)
{
    const size_t count = batch->schema->count;
    g_autoptr(Schema) schema = schema_new();
    for (size_t i = 0; i < count; i++)
        schema_add(schema, batch->schema->fields[i].name, (Type){.id = TYPE_STRING}, NULL);
    g_autofree const char **rejects = batch_index_rejects(batch);
    Batch *strings = batch_new(schema);
    strings->row_count = batch->row_count;
    for (size_t i = 0; i < count; i++)
        for (size_t row = 0; row < batch->row_count; row++)
            set_as_string(&strings->columns[i], &batch->columns[i], row, rejects[row * count + i]);
    return strings;
}
