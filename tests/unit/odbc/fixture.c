#include "tests/unit/odbc/fixture.h"

#include "formats/value/print.h"

#include <glib/gstdio.h>

char *folder;
char *database_path;
Connection *database;

Connection *open_url(const char *url, GError **error)
{
    g_autoptr(Address) address = address_parse(url, error);
    return address ? connection_open(address, error) : NULL;
}

void database_set_up(void)
{
    folder = g_dir_make_tmp("agent-odbc-XXXXXX", NULL);
    database_path = g_build_filename(folder, "source.db", NULL);
    cr_assert(g_file_set_contents(database_path, "", 0, NULL));
    g_autofree char *url = g_strconcat("sqlite:", database_path, NULL);
    g_autoptr(GError) error = NULL;
    database = open_url(url, &error);
    assert_no_error(error);
    execute_all("PRAGMA synchronous = OFF", NULL);
}

void database_tear_down(void)
{
    g_clear_pointer(&database, connection_close);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_remove(path);
    }
    g_rmdir(folder);
    g_free(folder);
    g_free(database_path);
}

void execute_list(const char *const *statements)
{
    for (; *statements; statements++) {
        g_autoptr(GError) error = NULL;
        connection_execute(database, *statements, &error);
        assert_no_error(error);
    }
}

static void append_value(GString *text, const Batch *batch, size_t index, size_t row)
{
    for (unsigned i = 0; i < batch->rejects->len; i++) {
        const Reject *reject = &g_array_index(batch->rejects, Reject, i);
        if (reject->column == index && reject->row == row) {
            g_string_append_printf(text, "!%s", reject->value);
            return;
        }
    }
    const Column *column = &batch->columns[index];
    if (!column_is_valid(column, row)) {
        g_string_append(text, "null");
    } else if (column->type.id == TYPE_STRING) {
        size_t size = 0;
        for (const char *byte = column_bytes(column, row, &size); size-- > 0; byte++)
            g_string_append_len(text, *byte ? byte : "\\0", *byte ? 1 : 2);
    } else {
        g_autofree char *value = column_value_to_string(column, row);
        g_string_append(text, value);
    }
}

char *read_all(Connection *connection, const char *select, GError **error)
{
    g_autoptr(Schema) schema = connection_describe(connection, select, error);
    g_autoptr(Reader) reader = schema ? connection_read(connection, select, schema, error) : NULL;
    if (!reader)
        return NULL;
    g_autoptr(Batch) batch = batch_new(schema);
    g_autoptr(GString) text = g_string_new(NULL);
    while (reader_read(reader, batch, error)) {
        if (batch->row_count == 0)
            return g_strdup(text->str);
        for (size_t cell = 0; cell < batch->row_count * schema->count; cell++) {
            append_value(text, batch, cell % schema->count, cell / schema->count);
            g_string_append_c(text, '|');
        }
    }
    return NULL;
}

void expect_values(Connection *connection, const char *select, const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *values = read_all(connection, select, &error);
    assert_no_error(error);
    cr_expect(g_str_equal(values, expected), "%.200s: got %.200s, not %.200s", select, values, expected);
}
