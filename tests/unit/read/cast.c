#include "formats/cast.h"

#include "formats/value/print.h"
#include "tests/unit/helpers.h"
#include "tests/unit/rows.h"

#include <criterion/criterion.h>

/* Gives one row over and over, in batches as full as they may be. */
typedef struct {
    Reader base;
    const char *const *values;
    size_t left;
} Repeater;

static bool repeat(Reader *reader, Batch *batch, G_GNUC_UNUSED GError **error)
{
    for (Repeater *self = (Repeater *)reader; self->left > 0 && batch->row_count < batch->row_capacity; self->left--)
        batch_add_row(batch, self->values);
    return true;
}

static void destroy(Reader *reader)
{
    g_free(reader);
}

static Reader *cast_rows(const char *types, const char *const *values, size_t count, const Batch *to,
                         GHashTable *constants, GError **error)
{
    static const ReaderDriver driver = {repeat, destroy};
    g_autoptr(Batch) from = batch_of_types(types);
    Repeater *rows = g_new(Repeater, 1);
    *rows = (Repeater){{&driver}, values, count};
    return cast_reader_new(&rows->base, from->schema, to->schema, constants, error);
}

static void expect_value(const Batch *batch, size_t column, size_t row, const char *expected)
{
    const Column *values = &batch->columns[column];
    g_autofree char *text = column_is_valid(values, row) ? column_value_to_string(values, row) : g_strdup("NULL");
    cr_expect_str_eq(text, expected);
}

Test(cast, keeps_a_value_or_rejects_it)
{
    static const struct {
        const char *from, *value, *to, *expected;
        bool rejected;
    } cases[] = {
        {"int", "-128", "tinyint", "-128", false},
        {"int", "128", "tinyint", "NULL", true},
        {"int", NULL, "tinyint", "NULL", false},
        {"smallint", "7", "bigint", "7", false},
        {"bigint", "7", "decimal(30,2)", "7.00", false},
        {"decimal(4,2)", "1.50", "decimal(4,1)", "1.5", false},
        {"decimal(4,2)", "1.55", "decimal(4,1)", "NULL", true},
        {"decimal(18,2)", "-1.55", "decimal(19,2)", "-1.55", false},
        {"float", "0.1", "double", "0.10000000149011612", false},
        {"string", "1969-12-31 23:59:59.999999", "timestamptz", "1969-12-31 23:59:59.999999", false},
        {"timestamp(3)", "2000-01-01 00:00:00.12", "timestamptz(3)", "2000-01-01 00:00:00.12", false},
        {"string", "-838:59:59", "time", "-838:59:59", false},
        {"string", "a", "binary", "61", false},
        {"int", "1", "binary", "31", false},
        {"binary", "\xff", "string", "NULL", true},
        {"date", "2024-02-29", "string", "2024-02-29", false},
    };
    const size_t rows = 70;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Batch) batch = batch_of_types(cases[i].to);
        g_autoptr(Reader) reader = cast_rows(cases[i].from, &cases[i].value, rows, batch, NULL, NULL);
        cr_assert(reader && reader_read(reader, batch, NULL) && batch->row_count == rows, "case %zu", i);
        expect_value(batch, 0, rows - 1, cases[i].expected);
        cr_expect_eq(batch->rejects->len, cases[i].rejected ? rows : 0, "case %zu", i);
    }
}

Test(cast, fills_a_wider_schema_whose_batches_are_shorter)
{
    g_autoptr(GString) types = g_string_new("string int");
    for (int i = 0; i < 100; i++)
        g_string_append(types, " date");
    g_autoptr(Batch) batch = batch_of_types(types->str);
    g_autoptr(GHashTable) constants = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(constants, "c1", "42");
    const char *const values[] = {"text"};
    g_autoptr(Reader) reader = cast_rows("string", values, 5000, batch, constants, NULL);
    size_t rows = 0;
    for (; reader_read(reader, batch, NULL) && batch->row_count > 0; rows += batch->row_count) {
        expect_value(batch, 0, batch->row_count - 1, "text");
        expect_value(batch, 1, batch->row_count - 1, "42");
        expect_value(batch, 2, batch->row_count - 1, "NULL");
    }
    cr_expect_eq(rows, 5000);
}

Test(cast, refuses_to_drop_a_column_or_to_round)
{
    static const char *const cases[][3] = {
        {"int int", "int", "column 'c1' that the rest"},
        {"double", "float", "'c0' is double, but float"},
        {"bigint", "double", "'c0' is bigint, but double"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Batch) batch = batch_of_types(cases[i][1]);
        g_autoptr(GError) error = NULL;
        cr_expect_null(cast_rows(cases[i][0], NULL, 0, batch, NULL, &error));
        expect_error(error, ERROR_FATAL, cases[i][2]);
    }
}
