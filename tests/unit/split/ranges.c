#include "agent/run/split/ranges.h"
#include "agent/database/sql/scale.h"

#include <criterion/criterion.h>

Test(ranges, are_open_at_both_ends_and_hold_null_once)
{
    g_auto(Key) key = {.parts = names_new(), .may_be_null = true};
    g_ptr_array_add(key.parts, g_strdup("k"));
    const GStrv cuts[] = {(char *[]){"3", NULL}, (char *[]){"7", NULL}};
    static const char *const expected[] = {"k < 7 AND k < 3 OR k IS NULL", "k < 7 AND k >= 3", "k >= 7"};
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        g_autofree char *condition = range_condition(&standard_dialect, &key, cuts, 2, i);
        cr_expect_str_eq(condition, expected[i]);
    }
}

Test(histogram, gives_every_part_a_bucket_beside_a_heavy_one)
{
    for (size_t heavy = 0; heavy < 6; heavy++) {
        g_autoptr(Histogram) histogram = histogram_new();
        for (size_t i = 0; i < 6; i++)
            histogram_add_literal(histogram, g_strdup("0"), i == heavy ? 1000 : 1);
        g_autoptr(GArray) starts = g_array_new(false, false, sizeof(size_t));
        histogram_divide(histogram, 0, 6, 4, starts);
        cr_assert_eq(starts->len, 4);
        for (size_t i = 1; i < 4; i++)
            cr_expect_lt(g_array_index(starts, size_t, i - 1), g_array_index(starts, size_t, i));
        cr_expect_lt(g_array_index(starts, size_t, 3), 6);
    }
}

Test(scale, finds_the_middle)
{
    static const struct {
        TypeId type;
        const char *low, *high, *middle;
    } cases[] = {
        {TYPE_BIGINT, "-9223372036854775808", "9223372036854775807", "0"},
        {TYPE_DECIMAL, "-10.5", "-1.5", "-5"},
        {TYPE_DATE, "0001-01-01", "0001-01-04", "{d '0001-01-03'}"},
        {TYPE_TIMESTAMP, "2020-01-01", "2020-01-01 23:59:59.5", "{ts '2020-01-01 12:00:00'}"},
        {TYPE_STRING, "it's a", "it's z", "'it''s i000000000000000'"},
        {TYPE_BINARY, "AB10", "AB1F", "X'AB8000000000000000'"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Scale) scale = {0};
        cr_assert(scale_init(&scale, (Type){.id = cases[i].type}, cases[i].low, cases[i].high), "%s", cases[i].low);
        g_autofree char *middle = scale_literal(&scale, &standard_dialect, scale_step(scale.low, scale.high + 1, 1, 2));
        cr_expect_str_eq(middle, cases[i].middle);
    }
}
