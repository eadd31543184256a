#include "tests/unit/rows.h"

#include "formats/value/parse.h"
#include "tests/unit/helpers.h"

#include <criterion/criterion.h>

Batch *batch_of_types(const char *types)
{
    g_autoptr(Schema) schema = schema_new();
    g_auto(GStrv) names = g_strsplit(types, " ", -1);
    for (size_t i = 0; names[i]; i++) {
        Type type;
        if (!type_from_string(names[i], &type, NULL))
            cr_assert_fail("no type %s", names[i]);
        g_autofree char *name = g_strdup_printf("c%zu", i);
        schema_add(schema, name, type, names[i]);
    }
    return batch_new(schema);
}

void batch_add_row(Batch *batch, const char *const *values)
{
    for (size_t i = 0; i < batch->schema->count; i++) {
        Column *column = &batch->columns[i];
        if (!values[i])
            column_set_null(column, batch->row_count);
        else if (!value_parser(column->type)(column, batch->row_count, values[i], strlen(values[i])))
            cr_assert_fail("column %zu cannot hold '%s'", i, values[i]);
    }
    batch->row_count++;
}

GString *file_of_batch(const Batch *batch, size_t times, const WriterOptions *options, GError **error)
{
    g_autoptr(GString) file = g_string_new(NULL);
    g_autoptr(Writer) writer =
        format_get(options->layout.format)->open_writer(memory_sink_new(file), batch->schema, options, error);
    bool written = writer != NULL;
    for (size_t i = 0; written && i < times; i++)
        written = writer_write(writer, batch, error);
    return written && writer_commit(writer, error) ? g_steal_pointer(&file) : NULL;
}
