#include "agent/database/postgres/numeric.h"
#include "agent/database/postgres/types.h"
#include "tests/unit/wire/field.h"

#include <criterion/criterion.h>

static char *decode(PostgresType oid, Type type, const char *hex)
{
    bool as_text;
    const Field field = {.type = type, .source_type = type, .source_code = (int)oid};
    return decode_field((WireColumn){.decode = postgres_decoder(&field, &as_text)}, type, hex, 0);
}

Test(postgres_wire, decodes_or_refuses_each_field)
{
    static const struct {
        PostgresType oid;
        const char *type, *hex, *expected;
    } cases[] = {
        {POSTGRES_INT2, "smallint", "00000002 8000", "-32768"},
        {POSTGRES_INT4, "int", "ffffffff", "NULL"},
        {POSTGRES_INT4, "int", "00000002 0001", "malformed"},
        {POSTGRES_INT4, "int", "00000004 0001", "malformed"},
        {POSTGRES_INT4, "int", "00000004 00000001 00", "malformed"},
        {POSTGRES_INT4, "int", "ffff", "malformed"},
        {POSTGRES_FLOAT4, "float", "00000004 3f800001", "1.0000001"},
        {POSTGRES_TEXT, "string", "00000000", ""},
        {POSTGRES_TEXT, "string", "fffffffe 61", "malformed"},
        {POSTGRES_JSONB, "string", "00000002 0131", "1"},
        {POSTGRES_JSONB, "string", "00000002 0231", "malformed"},
        {POSTGRES_JSONB, "string", "00000000", "malformed"},
        {POSTGRES_DATE, "date", "00000004 fff4dbf9", "0001-01-01"},
        {POSTGRES_DATE, "date", "00000004 fff4dbf8", "rejected 0001-12-31 BC"},
        {POSTGRES_DATE, "date", "00000004 002c95d4", "rejected 10000-01-01"},
        {POSTGRES_DATE, "date", "00000004 80000000", "rejected -infinity"},
        {POSTGRES_TIMESTAMP, "timestamp", "00000008 ffffffffffffffff", "1999-12-31 23:59:59.999999"},
        {POSTGRES_TIMESTAMP, "timestamp", "00000008 7fffffffffffffff", "rejected infinity"},
        {POSTGRES_TIME, "time", "00000008 ffffffffffffffff", "malformed"},
        {POSTGRES_NUMERIC, "decimal(5,2)", "0000000c 0002 0000 4000 0002 0001 1388", "-1.50"},
        {POSTGRES_NUMERIC, "decimal(5,2)", "00000008 0000 0000 0000 0002", "0.00"},
        {POSTGRES_NUMERIC, "decimal(5,2)", "0000000a 0001 0000 0000 0000 03e8", "rejected 1000"},
        {POSTGRES_NUMERIC, "decimal(5,2)", "0000000a 0001 ffff 0000 0003 000a", "rejected 0.001"},
        {POSTGRES_NUMERIC, "decimal(5,2)", "00000008 0000 0000 c000 0000", "rejected NaN"},
        {POSTGRES_NUMERIC, "decimal(38,2)", "00000008 0000 0000 f000 0000", "rejected -Infinity"},
        {POSTGRES_NUMERIC, "decimal(5,2)", "0000000a 0002 0000 0000 0000 0001", "malformed"},
        {POSTGRES_NUMERIC, "decimal(5,2)", "00000000", "malformed"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *got = decode(cases[i].oid, type_named(cases[i].type), cases[i].hex);
        cr_expect_str_eq(got, cases[i].expected, "%s as %s gave %s", cases[i].hex, cases[i].type, got);
    }
}

/* The quick and the general conversion must both agree with the text parser on what fits, and on its value. */
Test(postgres_wire, numerics_agree_with_their_text)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned fitted = 0;
    for (int i = 0; i < 10000; i++) {
        const int precision = g_rand_int_range(random, 1, DECIMAL_MAX_DIGITS + 1);
        const Type type = {TYPE_DECIMAL, (uint8_t)precision, (uint8_t)g_rand_int_range(random, 0, precision + 1)};
        const int count = g_rand_int_range(random, 1, precision / 4 + 3);
        const int weight = count - 1 - (type.scale + 3) / 4 + g_rand_int_range(random, -1, 3);
        uint16_t words[20] = {count, weight, i % 2 ? NUMERIC_NEGATIVE : 0, 4 * MAX(count - 1 - weight, 0)};
        static const int steps[] = {1, 10, 100, 1000};
        for (int k = 0; k < count; k++)
            words[4 + k] = (uint16_t)MAX(g_rand_int_range(random, 0, 10000) >> (k ? 0 : i % 12), 1);
        const int step = steps[g_rand_int_range(random, 0, 4)];
        words[3 + count] = (uint16_t)MAX(words[3 + count] / step * step, step);

        g_autoptr(GString) hex = g_string_new(NULL);
        g_string_printf(hex, "%08x", 2 * (4 + count));
        for (int k = 0; k < 4 + count; k++) {
            g_string_append_printf(hex, "%04x", words[k]);
            words[k] = GUINT16_TO_BE(words[k]);
        }
        g_autofree char *text = numeric_to_text((const char *)words, 2 * (size_t)(4 + count));
        g_autoptr(GString) text_hex = g_string_new(NULL);
        g_string_printf(text_hex, "%08zx", strlen(text));
        for (const char *c = text; *c; c++)
            g_string_append_printf(text_hex, "%02x", *c);

        g_autofree char *got = decode(POSTGRES_NUMERIC, type, hex->str);
        g_autofree char *expected = decode(POSTGRES_MONEY, type, text_hex->str);
        cr_assert_str_eq(got, expected, "%s as (%d,%d) gave %s", text, type.precision, type.scale, got);
        fitted += !g_str_has_prefix(got, "rejected");
    }
    cr_expect_gt(fitted, 2000);
}
