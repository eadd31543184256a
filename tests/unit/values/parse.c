#include "formats/value/parse.h"
#include "formats/value/print.h"
#include "tests/unit/rows.h"

#include <criterion/criterion.h>

/* Returns the value as it is printed, or "refused". The copy has no NUL, so a sanitizer sees any read past it. */
static char *round_trip(const char *type, const char *text)
{
    g_autoptr(Batch) batch = batch_of_types(type);
    g_autofree char *exact = g_memdup2(text, MAX(strlen(text), 1));
    if (!value_parser(batch->columns->type)(batch->columns, 0, exact, strlen(text)))
        return g_strdup("refused");
    return column_value_to_string(batch->columns, 0);
}

static void expect_round_trip(const char *type, const char *text, const char *printed)
{
    g_autofree char *found = round_trip(type, text);
    cr_expect_str_eq(found, printed, "%s '%s' gave '%s', not '%s'", type, text, found, printed);
}

Test(values, keep_exactly_what_was_spelled)
{
    /* A missing result is the text itself. */
    static const char *const cases[][3] = {
        {"boolean", "t", "true"},
        {"boolean", "FALSE", "false"},
        {"boolean", "1", "true"},
        {"boolean", "0", "false"},
        {"tinyint", "-128"},
        {"smallint", "32767"},
        {"int", "-2147483648"},
        {"int", "+007", "7"},
        {"int", "-0", "0"},
        {"int", "12.000", "12"},
        {"int", "1.5e3", "1500"},
        {"int", "0e999999999999999999999", "0"},
        {"bigint", "-9223372036854775808"},
        {"bigint", "9223372036854775807"},
        {"decimal(4,2)", "-.5", "-0.50"},
        {"decimal(4,2)", "5.", "5.00"},
        {"decimal(2,2)", "0.99"},
        {"decimal(4,2)", "1.25000000000000000000000000000000000000000000000000", "1.25"},
        {"decimal(22,5)", "87658675864540185.12346"},
        {"decimal(22,5)", "-1e-5", "-0.00001"},
        {"double", "100", "100.0"},
        {"double", "9999999", "9999999.0"},
        {"double", "1e7", "1.0E7"},
        {"double", "0.001"},
        {"double", "0.0001", "1.0E-4"},
        {"double", "12345678.9", "1.23456789E7"},
        {"double", "-0", "-0.0"},
        {"double", "2e23", "2.0E23"},
        {"double", "4.9E-324"},
        {"double", "1.7976931348623157E308"},
        {"double", "9007199254740993", "9.007199254740992E15"},
        {"double", "nan", "NaN"},
        {"double", "-inf", "-Infinity"},
        {"float", "Infinity"},
        {"float", "1.4E-45"},
        {"float", "3.4028235E38"},
        {"float", "0.1"},
        {"float", "1.00000005960464477539062500001", "1.0000001"},
        {"date", "2024-02-29 00:00:00.000", "2024-02-29"},
        {"time", "3:04:05.120", "03:04:05.12"},
        {"time", "12:30", "12:30:00"},
        {"time", "-838:59:59"},
        {"time", "100:00:00.000001"},
        {"timestamp", "0001-01-01", "0001-01-01 00:00:00.0"},
        {"timestamp", "9999-12-31 23:59:59.999999"},
        {"timestamp", "1969-12-31T23:59Z", "1969-12-31 23:59:00.0"},
        {"timestamp(3)", "2020-01-02 03:04:05.120000000", "2020-01-02 03:04:05.12"},
        {"timestamptz", "2020-01-01 00:00:00+05:30", "2019-12-31 18:30:00.0"},
        {"timestamptz", "2020-01-01 00:00:00.5 -0800", "2020-01-01 08:00:00.5"},
        {"timestamptz", "1900-01-01 00:00:00+00:19:32", "1899-12-31 23:40:28.0"},
        {"string", "größe"},
        {"binary", "\xde\xad\x01", "de ad 01"},
        {"binary", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_round_trip(cases[i][0], cases[i][1], cases[i][cases[i][2] ? 2 : 1]);
}

Test(values, refuse_what_the_type_cannot_hold)
{
    static const char *const cases[][2] = {
        {"boolean", "|2|tr|yes|\x11|falsey"},
        {"tinyint", "128|-129"},
        {"int", "|-|.|--1|1.5|1e|1e-1|e1| 1|1 |1:|/1|0x10|2147483648|1\xb1|12345678a|NaN"},
        {"bigint", "9223372036854775808|-9223372036854775809|1e19|340282366920938463463374607431768211457"},
        {"decimal(4,2)", "100.00|-100|0.001|1.2.|1..00|-.|1,00|a.00|1.0a"},
        {"decimal(38,0)", "1e38|0.1|1.00000000000000000000000000000000000000001"},
        {"float", "3.5e38|-1e39"},
        {"double", "|1e309|1.8e308|0x1p3|1,5|infinite|1e+"},
        {"date", "|0000-00-00|2025-00-15|2023-02-29|2020-1-2|2020/01/02|2020-01-02 00:00:01|0001-01-01 BC|infinity"},
        {"time(0)", "|12|12:|12:00:|12:60:00|12:00:60|12:00:00.5|12:00:00.|12:00:00+02|9999999999:00:00"},
        {"timestamp(3)",
         "2020-01-02 03:04:05.1234|2020-01-02 24:00:00|2020-01-02 03|2020-01-02 |2020-01-02 03:04:05 BC"},
        {"timestamptz", "2020-01-02 03:04:05.1234567|0001-01-01 00:00+01|9999-12-31 23:00-02|2020-01-02 03:04+1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(GStrv) texts = g_strsplit(cases[i][1], "|", -1);
        for (char **text = texts; *text; text++)
            expect_round_trip(cases[i][0], *text, "refused");
    }
}

static void append_digits(GString *text, GRand *random, int count)
{
    for (int i = 0; i < count; i++)
        g_string_append_c(text, (char)g_rand_int_range(random, '0', '9' + 1));
}

Test(values, decimals_of_every_shape_survive)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int precision = 1; precision <= DECIMAL_MAX_DIGITS; precision++) {
        for (int scale = 0; scale <= precision; scale++) {
            g_autofree char *type = g_strdup_printf("decimal(%d,%d)", precision, scale);
            for (int whole = 0; whole <= precision - scale + 1; whole++) {
                g_autoptr(GString) text = g_string_new(whole > 0 && g_rand_boolean(random) ? "-" : "");
                g_string_append_c(text, whole > 0 ? (char)g_rand_int_range(random, '1', '9' + 1) : '0');
                append_digits(text, random, whole - 1);
                g_string_append(text, scale > 0 ? "." : "");
                append_digits(text, random, scale);
                expect_round_trip(type, text->str, whole <= precision - scale ? text->str : "refused");
            }
        }
    }
}

Test(values, dates_agree_with_glib)
{
    const int first_day_of_1970 = 719163, last_day_of_9999 = 3652059;
    g_autoptr(Batch) batch = batch_of_types("date");
    for (int day = last_day_of_9999; day > 0; day -= 11) {
        g_autoptr(GDate) date = g_date_new_julian((guint32)day);
        char text[16], printed[PRINT_ROOM];
        g_snprintf(text, sizeof text, "%04d-%02d-%02d", g_date_get_year(date), g_date_get_month(date),
                   g_date_get_day(date));
        *print_date(printed, day - first_day_of_1970) = '\0';
        if (!value_parser(batch->columns->type)(batch->columns, 0, text, strlen(text)) ||
            batch->columns->integers[0] != day - first_day_of_1970 || !g_str_equal(text, printed))
            cr_assert_fail("%s was misread, or printed as %s", text, printed);
    }
}

Test(values, invalid_utf8_is_rejected_and_the_rest_kept)
{
    /* The second and third would be a character together. */
    g_autoptr(Batch) batch = batch_of_types("string");
    const char *const values[] = {"é", "a\xc3", "\xa9", NULL, "end"};
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        batch_add_row(batch, &values[i]);
    column_set_bytes(batch->columns, batch->row_count++, "é\0z", 4);
    batch_reject_invalid_utf8(batch, 0);

    cr_assert_eq(batch->rejects->len, 2);
    cr_expect_eq(g_array_index(batch->rejects, Reject, 1).row, 2);
    cr_expect_eq(batch->columns->null_count, 3);
    cr_expect_arr_eq(batch->columns->offsets, ((uint32_t[]){0, 2, 2, 2, 2, 5, 9}), 7 * sizeof(uint32_t));
    cr_expect_arr_eq(batch->columns->bytes.data, "éendé\0z", 9);
}
