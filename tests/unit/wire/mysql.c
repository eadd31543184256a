#include "agent/database/mysql/decode.h"
#include "agent/database/mysql/types.h"
#include "tests/unit/wire/field.h"

#include <criterion/criterion.h>

static char *decode(const MYSQL_FIELD *sent, Type type, const char *hex)
{
    return decode_field(my_wire_column(sent, &(Field){.type = type}), type, hex, my_row_header_size(1));
}

Test(mysql_wire, decodes_or_refuses_each_field)
{
    static const struct {
        enum enum_field_types sent;
        unsigned flags;
        const char *type, *hex, *expected;
    } cases[] = {
        {MYSQL_TYPE_TINY, 0, "tinyint", "0000 80", "-128"},
        {MYSQL_TYPE_TINY, 0, "tinyint", "0004", "NULL"},
        {MYSQL_TYPE_TINY, 0, "boolean", "0000 01", "true"},
        {MYSQL_TYPE_TINY, 0, "boolean", "0000 02", "rejected 2"},
        {MYSQL_TYPE_YEAR, UNSIGNED_FLAG, "smallint", "0000 6b08", "2155"},
        {MYSQL_TYPE_YEAR, UNSIGNED_FLAG, "smallint", "0000 0080", "malformed"},
        {MYSQL_TYPE_INT24, UNSIGNED_FLAG, "int", "0000 ffffff00", "16777215"},
        {MYSQL_TYPE_INT24, UNSIGNED_FLAG, "int", "0000 00000080", "malformed"},
        {MYSQL_TYPE_INT24, 0, "int", "0000 000080ff", "-8388608"},
        {MYSQL_TYPE_LONG, 0, "int", "0000 010000", "malformed"},
        {MYSQL_TYPE_LONG, 0, "int", "0000 01000000 00", "malformed"},
        {MYSQL_TYPE_LONGLONG, UNSIGNED_FLAG, "decimal(20,0)", "0000 ffffffffffffffff", "18446744073709551615"},
        {MYSQL_TYPE_LONGLONG, UNSIGNED_FLAG, "bigint", "0000 0000000000000080", "rejected 9223372036854775808"},
        {MYSQL_TYPE_FLOAT, 0, "string", "0000 0100803f", "1.0000001"},
        {MYSQL_TYPE_BIT, 0, "bigint", "0000 02 0102", "258"},
        {MYSQL_TYPE_BIT, 0, "bigint", "0000 09 010203040506070809", "malformed"},
        {MYSQL_TYPE_VAR_STRING, 0, "string", "0000 fc0100 61", "a"},
        {MYSQL_TYPE_VAR_STRING, 0, "string", "0000 fe0100000000000000 61", "a"},
        {MYSQL_TYPE_VAR_STRING, 0, "string", "0000 feffffffffffffffff 61", "malformed"},
        {MYSQL_TYPE_VAR_STRING, 0, "string", "0000 fb", "malformed"},
        {MYSQL_TYPE_VAR_STRING, 0, "string", "0000 02 61", "malformed"},
        {MYSQL_TYPE_VAR_STRING, 0, "string", "0000", "malformed"},
        {MYSQL_TYPE_DATE, 0, "date", "0000 04 e807021d", "2024-02-29"},
        {MYSQL_TYPE_DATE, 0, "date", "0000 04 e907021d", "rejected 2025-02-29"},
        {MYSQL_TYPE_DATE, 0, "date", "0000 02 e807", "malformed"},
        {MYSQL_TYPE_DATETIME, 0, "timestamp(0)", "0000 00", "rejected 0000-00-00 00:00:00"},
        {MYSQL_TYPE_DATETIME, 0, "string", "0000 00", "0000-00-00 00:00:00"},
        {MYSQL_TYPE_DATETIME, 0, "string", "0000 0b e907000f 010203 20a10700", "2025-00-15 01:02:03.5"},
        {MYSQL_TYPE_DATETIME, 0, "timestamp(0)", "0000 07 e807021d 180000", "malformed"},
        {MYSQL_TYPE_TIME, 0, "time(0)", "0000 08 01 22000000 163b3b", "-838:59:59"},
        {MYSQL_TYPE_TIME, 0, "string", "0000 00", "00:00:00"},
        {MYSQL_TYPE_TIME, 0, "time(0)", "0000 08 00 ffffffff 000000", "malformed"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const MYSQL_FIELD sent = {.type = cases[i].sent, .flags = cases[i].flags};
        g_autofree char *got = decode(&sent, type_named(cases[i].type), cases[i].hex);
        cr_expect_str_eq(got, cases[i].expected, "%s as %s gave %s", cases[i].hex, cases[i].type, got);
    }
}

Test(mysql_wire, short_decimals_agree_with_the_text_parser)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned fitted = 0;
    for (int i = 0; i < 10000; i++) {
        const int scale = g_rand_int_range(random, 1, 9);
        const int size = g_rand_int_range(random, 1, 11);
        const MYSQL_FIELD decimal = {
            .type = MYSQL_TYPE_NEWDECIMAL, .decimals = scale, .length = scale + g_rand_int_range(random, 2, 10)};
        g_autoptr(GString) hex = g_string_new(NULL);
        g_string_printf(hex, "0000%02x", size);
        for (int k = 0; k < size; k++) {
            const int usual = k == size - 1 - scale ? '.' : '0' + g_rand_int_range(random, 0, 10);
            const bool stray = g_rand_int_range(random, 0, 30) == 0;
            g_string_append_printf(hex, "%02x", stray ? (uint8_t) "-./:\xb0"[i % 5] : usual);
        }
        const Type type = my_exact_type(&decimal);
        g_autofree char *got = decode(&decimal, type, hex->str);
        g_autofree char *expected = decode(&(MYSQL_FIELD){.type = MYSQL_TYPE_VAR_STRING}, type, hex->str);
        cr_assert_str_eq(got, expected, "%s as (%d,%d) gave %s", hex->str, type.precision, type.scale, got);
        fitted += !g_str_has_prefix(got, "rejected");
    }
    cr_expect_gt(fitted, 2000);
}
