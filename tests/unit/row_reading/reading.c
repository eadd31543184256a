#include "tests/unit/row_reading/reading.h"

#include "formats/value/print.h"
#include "tests/unit/helpers.h"
#include "tests/unit/rows.h"

static void show_value(const Batch *batch, size_t index, size_t row, GString *out)
{
    const Column *column = &batch->columns[index];
    for (size_t i = 0; i < batch->rejects->len; i++) {
        const Reject *reject = &g_array_index(batch->rejects, Reject, i);
        if (reject->column == index && reject->row == row) {
            g_string_append_printf(out, "!%s", reject->value);
            return;
        }
    }
    if (!column_is_valid(column, row)) {
        g_string_append_c(out, '~');
    } else if (column->type.id == TYPE_STRING) {
        size_t size;
        const char *text = column_bytes(column, row, &size);
        g_string_append_len(out, text, (gssize)size);
    } else {
        g_autofree char *text = column_value_to_string(column, row);
        g_string_append(out, text);
    }
}

void show_rows(const Batch *batch, GString *out)
{
    for (size_t row = 0; row < batch->row_count; row++) {
        for (size_t i = 0; i < batch->schema->count; i++) {
            show_value(batch, i, row, out);
            g_string_append_c(out, i + 1 < batch->schema->count ? '|' : ';');
        }
    }
}

GString *read_rows(const Format *format, const void *data, size_t size, const ReaderOptions *options,
                   Schema **out_schema, GError **error)
{
    g_autoptr(Schema) schema = NULL;
    g_autoptr(Reader) reader = format->open_reader(memory_source_new(data, size), options, &schema, error);
    if (!reader)
        return NULL;
    if (out_schema)
        *out_schema = schema_ref(schema);
    g_autoptr(Batch) batch = batch_new(schema);
    g_autoptr(GString) rows = g_string_new(NULL);
    do {
        if (!reader_read(reader, batch, error))
            return NULL;
        show_rows(batch, rows);
    } while (batch->row_count > 0);
    return g_steal_pointer(&rows);
}

/* A type, then its values. Those without any get random text. */
static const char *const samples[][6] = {
    {"string"},
    {"string"},
    {"string"},
    {"binary"},
    {"boolean", "true", "false", "true", "false", "true"},
    {"tinyint", "-128", "127", "0", "1", "-1"},
    {"int", "-2147483648", "2147483647", "0", "64", "-8193"},
    {"bigint", "-9223372036854775808", "9223372036854775807", "0", "36028797018963968", "-36028797018963968"},
    {"float", "3.4028235E38", "1.4E-45", "-0.0", "NaN", "0.1"},
    {"double", "1.7976931348623157E308", "4.9E-324", "-Infinity", "NaN", "0.1"},
    {"decimal(18,2)", "9999999999999999.99", "-9999999999999999.99", "0", "1.28", "-1.29"},
    {"decimal(38,0)", "99999999999999999999999999999999999999", "-99999999999999999999999999999999999999", "0",
     "9223372036854775808", "-1"},
    {"date", "0001-01-01", "9999-12-31", "1970-01-01", "1582-10-10", "2020-02-29"},
    {"time(6)", "00:00:00", "-838:59:59.5", "23:59:59.999999", "24:00:00", "01:02:03"},
    {"timestamp(0)", "0001-01-01", "9999-12-31 23:59:59", "1970-01-01", "1969-12-31 23:59:59", "2020-01-02"},
    {"timestamptz(3)", "0001-01-01", "9999-12-31 23:59:59.999", "1970-01-01", "1969-12-31 23:59:59.5", "2020-01-02"},
    {"timestamp(6)", "0001-01-01", "9999-12-31 23:59:59.999999", "1970-01-01", "1969-12-31 23:59:59.5", "2020-01-02"},
};

static char *random_text(GRand *rand)
{
    static const char *const pieces[] = {
        ",",    "\"",
        "\"",   "'",
        "\\",   "\\",
        "\n",   "\r",
        "\r\n", "\t",
        "\1",   " ",
        "-",    "n",
        "r",    "\\N",
        "null", "0",
        "é",    "😀",
        "^",    "\xef\xbb\xbf",
        "NULL", "some thirty plain characters..",
    };
    GString *text = g_string_new(NULL);
    for (int count = g_rand_int_range(rand, 0, g_rand_boolean(rand) ? 2 : 9); count > 0; count--)
        g_string_append(text, PICK(rand, pieces));
    return g_string_free(text, false);
}

Batch *random_batch(GRand *rand, size_t row_count)
{
    const char *const *columns[6];
    const char *names[7] = {0};
    const size_t width = (size_t)g_rand_int_range(rand, 1, 7);
    for (size_t i = 0; i < width; i++) {
        columns[i] = PICK(rand, samples);
        names[i] = columns[i][0];
    }
    g_autofree char *types = g_strjoinv(" ", (char **)names);
    Batch *batch = batch_of_types(types);
    for (size_t row = 0; row < row_count; row++) {
        g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
        for (size_t i = 0; i < width; i++) {
            const int choice = g_rand_int_range(rand, 0, 6);
            if (choice == 0)
                g_ptr_array_add(values, NULL);
            else
                g_ptr_array_add(values, columns[i][1] ? g_strdup(columns[i][choice]) : random_text(rand));
        }
        batch_add_row(batch, (const char *const *)values->pdata);
    }
    return batch;
}
