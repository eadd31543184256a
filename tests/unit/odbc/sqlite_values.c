#include "tests/unit/odbc/fixture.h"

#include <inttypes.h>
#include <math.h>

TestSuite(sqlite_values, .init = database_set_up, .fini = database_tear_down);

Test(sqlite_values, are_exact_or_rejected)
{
    static const struct {
        const char *declared, *type, *values, *expected;
    } cases[] = {
        {"INT", "bigint", "(9223372036854775807), (-9223372036854775808), (NULL)",
         "9223372036854775807|-9223372036854775808|null|"},
        {"TINYINT", "bigint", "(300), ('abc'), (1.5), (''), (x'3132'), (9223372036854775808.0)",
         "300|!abc|!1.5|!|!X'3132'|!9.223372036854776E18|"},
        {"INTEGER", "bigint", "('12' || char(0) || '3')", "!X'text 61 31320033|"},
        {"REAL", "double", "(0.1 + 0.2), (-19.99), (0), (9e999), (-9e999), ('1,5')",
         "0.30000000000000004|-19.99|0.0|Infinity|-Infinity|!1,5|"},
        {"DECIMAL(15, 2)", "decimal(15,2)", "(19.99), (-0.01), (5), (1.005), (0.1 + 0.2), (1e13)",
         "19.99|-0.01|5.00|!1.005|!0.30000000000000004|!10000000000000|"},
        {"numeric(30,8)", "decimal(30,8)", "(0.12345678), (9223372036854775807)",
         "0.12345678|9223372036854775807.00000000|"},
        {"DECIMAL(10)", "decimal(10,0)", "(9999999999)", "9999999999|"},
        {"NUMERIC", "string", "(1.0 / 3), (7), ('x')", "0.3333333333333333|7|x|"},
        {"BOOLEAN", "boolean", "(1), (0), ('true'), (2)", "true|false|true|!2|"},
        {"DATE", "date", "('0001-01-01'), ('2023-02-29'), (20200101), ('2020-01-01 10:00')",
         "0001-01-01|!2023-02-29|!20200101|!2020-01-01 10:00|"},
        {"DATETIME", "timestamp(6)", "('2020-01-01T10:00:00.123456'), (1577872800)",
         "2020-01-01 10:00:00.123456|!1577872800|"},
        {"TIME", "time(6)", "('10:00:00.50'), ('noon')", "10:00:00.5|!noon|"},
        {"VARCHAR(2)", "string", "('größe 😀'), (''), ('a' || char(0) || 'b'), ('X''41'''), ('X''real 1 1')",
         "größe 😀||a\\0b|X'41'|X'real 1 1|"},
        {"TEXT COLLATE NOCASE", "string", "(x'c3a9'), (x'ff'), (CAST(x'ff' AS TEXT)), ('x''41''')",
         "é|!\\377|!\\377|x'41'|"},
        {"BLOB", "binary", "(x'00ff'), (x''), ('X''41'''), (NULL)", "00 ff||58 27 34 31 27|null|"},
        {"", "string", "(1), (1.0 / 3), (-0.0), ('a'), (x'62')", "1|0.3333333333333333|-0.0|a|b|"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *create = g_strdup_printf("CREATE TABLE t%zu (v %s)", i, cases[i].declared);
        g_autofree char *insert = g_strdup_printf("INSERT INTO t%zu VALUES %s", i, cases[i].values);
        g_autofree char *select = g_strdup_printf("SELECT * FROM t%zu", i);
        execute_all(create, insert, NULL);
        g_autoptr(Schema) schema = connection_describe(database, select, NULL);
        g_autofree char *type = type_to_string(schema->fields[0].type);
        cr_expect_str_eq(type, cases[i].type, "%s became %s", cases[i].declared, type);
        expect_values(database, select, cases[i].expected);
    }
}

Test(sqlite_values, reals_keep_every_bit)
{
    enum { COUNT = 3000 };
    double expected[COUNT] = {0x1p-1074, 0x1.fffffffffffffp1023, 0x1p-1022, 0x1.fffffffffffffp-1, 1e11, 1e15};
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    g_autoptr(GString) insert = g_string_new("INSERT INTO t VALUES ");
    for (size_t i = 0; i < COUNT; i++) {
        const double any = ldexp(g_rand_double_range(random, -2, 2), g_rand_int_range(random, -1074, 1023));
        if (expected[i] == 0)
            expected[i] = i % 2 && any != 0 ? any : (int32_t)g_rand_int(random) / 100.0;
        /* SQLite may misread a decimal literal, but it multiplies by powers of two exactly. */
        int exponent = 0;
        const int64_t mantissa = (int64_t)ldexp(frexp(expected[i], &exponent), 53);
        g_string_append_printf(insert, "%s(%" PRId64 " * pow(2, -52) * pow(2, %d))", i ? "," : "", mantissa,
                               exponent - 1);
    }
    execute_all("CREATE TABLE t (v REAL)", insert->str, NULL);

    g_autoptr(Schema) schema = connection_describe(database, "SELECT v FROM t", NULL);
    g_autoptr(Reader) reader = connection_read(database, "SELECT v FROM t", schema, NULL);
    g_autoptr(Batch) batch = batch_new(schema);
    cr_assert(reader_read(reader, batch, NULL));
    cr_assert_eq(batch->row_count, COUNT);
    for (size_t i = 0; i < COUNT; i++)
        cr_assert_eq(batch->columns[0].reals[i], expected[i], "%a came as %a", expected[i], batch->columns[0].reals[i]);
}

Test(sqlite_values, a_real_column_of_a_view_does_not_round_an_integer)
{
    execute_all("CREATE TABLE t (v REAL)", NULL);
    g_autoptr(Schema) schema = connection_describe(database, "SELECT v FROM t", NULL);
    g_autoptr(Reader) reader = connection_read(database, "VALUES (9007199254740992), (9007199254740993)", schema, NULL);
    g_autoptr(Batch) batch = batch_new(schema);
    cr_assert(reader_read(reader, batch, NULL));
    cr_expect_eq(batch->columns[0].reals[0], 0x1p53);
    cr_expect(!column_is_valid(&batch->columns[0], 1));
    cr_expect_eq(batch->rejects->len, 1);
}

Test(sqlite_values, a_utf16_database_gives_utf8)
{
    execute_all("PRAGMA encoding = 'UTF-16be'", "CREATE TABLE t (v TEXT)",
                "INSERT INTO t VALUES ('一😀'), ('é' || char(0) || '一'), ('X''一')", NULL);
    expect_values(database, "SELECT v FROM t", "一😀|é\\0一|X'一|");
}

Test(sqlite_values, take_the_type_that_the_job_asks_for)
{
    execute_all("CREATE TABLE t (a TEXT, b REAL)", "INSERT INTO t VALUES ('42', 2.5), (printf('%.600c', 'x'), 0.125)",
                NULL);
    g_autoptr(Schema) schema = connection_describe(database, "SELECT * FROM t", NULL);
    schema->fields[0].type = (Type){.id = TYPE_INT};
    schema->fields[1].type = (Type){TYPE_DECIMAL, 5, 2};
    g_autoptr(Reader) reader = connection_read(database, "SELECT * FROM t", schema, NULL);
    g_autoptr(Batch) batch = batch_new(schema);
    cr_assert(reader_read(reader, batch, NULL));
    cr_expect_eq(batch->columns[0].integers[0], 42);
    cr_expect_eq(batch->columns[1].integers[0], 250);
    cr_expect_eq(batch->rejects->len, 2);
}

Test(sqlite_values, of_every_length_around_the_bound_buffer_are_whole)
{
    g_autoptr(GString) expected = g_string_new(NULL);
    for (int length = 500; length <= 1030; length++)
        g_string_append_printf(expected, "%0*d|%d|", length, length, length);
    expect_values(database,
                  "WITH s(n) AS (SELECT 500 UNION ALL SELECT n + 1 FROM s WHERE n < 1030) "
                  "SELECT printf('%0*d', n, n), n FROM s",
                  expected->str);
}

Test(sqlite_values, large_rows_end_a_batch)
{
    const char *select = "SELECT printf('%.2000000c', column1) FROM (VALUES ('a'), ('b'))";
    g_autoptr(Schema) schema = connection_describe(database, select, NULL);
    g_autoptr(Reader) reader = connection_read(database, select, schema, NULL);
    g_autoptr(Batch) batch = batch_new(schema);
    for (const char *letter = "ab"; *letter; letter++) {
        cr_assert(reader_read(reader, batch, NULL));
        cr_assert_eq(batch->row_count, 1);
        g_autofree char *expected = g_strnfill(2000000, *letter);
        cr_assert_eq(batch->columns[0].bytes.size, 2000000);
        cr_expect_arr_eq(batch->columns[0].bytes.data, expected, 2000000);
    }
}
