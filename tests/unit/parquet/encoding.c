#include "formats/parquet/dictionary.h"
#include "formats/parquet/rle.h"

#include <criterion/criterion.h>

#define COUNT 3000

/* Straight from the specification, a bit at a time. */
static void expect_decodes_to(const Buffer *encoded, unsigned width, const uint16_t *expected, size_t count)
{
    const uint8_t *at = (const uint8_t *)encoded->data;
    for (size_t done = 0; done < count;) {
        size_t header = 0;
        for (unsigned shift = 0; shift == 0 || at[-1] >= 0x80; shift += 7)
            header |= (size_t)(*at++ & 0x7f) << shift;
        const size_t packed = header & 1, length = packed ? header / 2 * 8 : header / 2;
        for (size_t i = 0; i < length && done < count; i++, done++) {
            unsigned value = 0;
            for (size_t bit = 0, place = packed * i * width; bit < width; bit++, place++)
                value |= ((at[place / 8] >> place % 8) & 1U) << bit;
            if (value != expected[done])
                cr_assert_fail("value %zu of width %u", done, width);
        }
        at += packed ? length / 8 * width : (width + 7) / 8;
    }
    cr_assert_eq((const char *)at, encoded->data + encoded->size);
}

Test(rle, encodes_random_runs_at_every_width)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (unsigned round = 0; round < 800; round++) {
        const unsigned width = round % 16 + 1, run = 1 + round % 7 * 15;
        const size_t count = g_rand_int(random) % COUNT;
        uint16_t indices[COUNT + BUFFER_SLACK] = {0}, levels[COUNT];
        uint8_t bits[COUNT / 8 + BUFFER_SLACK] = {0};
        for (size_t i = 0; i < count; i++) {
            indices[i] = i > 0 && g_rand_int(random) % run ? indices[i - 1] : g_rand_int(random) >> (32 - width);
            levels[i] = indices[i] & 1;
            bits[i / 8] |= levels[i] << i % 8;
        }
        g_auto(Buffer) out = {0};
        rle_append_indices(indices, count, width, &out);
        expect_decodes_to(&out, width, indices, count);
        out.size = 0;
        rle_append_bits(bits, count, &out);
        expect_decodes_to(&out, 1, levels, count);
    }
}

Test(rle, writes_a_long_run_in_three_bytes)
{
    static const uint16_t zeros[COUNT + BUFFER_SLACK];
    g_auto(Buffer) out = {0};
    rle_append_indices(zeros, COUNT, 5, &out);
    rle_append_bits((const uint8_t *)zeros, COUNT, &out);
    cr_expect_eq(out.size, 2 * 3);
}

Test(dictionary, gives_up_on_unique_values_and_returns_its_memory)
{
    static int64_t integers[COUNT];
    static uint16_t indices[COUNT];
    const Values values = {STORED_INTEGER, COUNT, {integers}, NULL};
    DictionaryBudget budget = dictionary_budget(1000000, 1);
    Dictionary dictionary = {.stored = STORED_INTEGER, .budget = &budget};
    for (int i = 0; i < COUNT; i++)
        integers[i] = -(i % 100);
    cr_assert(dictionary_encode(&dictionary, &values, indices));
    cr_expect_eq(indices[COUNT - 1], 99);
    dictionary_clear(&dictionary);

    for (int i = 0; i < COUNT; i++)
        integers[i] = i;
    cr_expect_not(dictionary_encode(&dictionary, &values, indices));
    cr_expect_eq(dictionary_entries(&dictionary).count, 0);
    dictionary_clear(&dictionary);
    cr_expect_eq(budget.bytes_left, 1000000);
}
