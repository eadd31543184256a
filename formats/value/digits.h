#pragma once
#include "formats/value/words.h"

/* Unsigned numbers to text. As in print.h, each function returns the end and may overwrite a word past it. */

#define TEN_TO_THE_8 UINT64_C(100000000)
#define TEN_TO_THE_16 (TEN_TO_THE_8 * TEN_TO_THE_8)

/* Splits each 16-bit lane, which holds less than 100, into its two digits. */
static inline uint64_t split_pairs(uint64_t pairs)
{
    const uint64_t tens = (pairs * 103 >> 10) & 0x000f000f000f000f;
    return tens | (pairs - tens * 10) << 8;
}

/* A byte from 0 to 9 for each digit of a value below 10^8, with zeros in front. */
static inline uint64_t eight_digits(uint64_t value)
{
    const uint64_t high = (uint32_t)value / 10000;
    const uint64_t fours = high | (value - high * 10000) << 32;
    const uint64_t hundreds = (fours * 5243 >> 19) & 0x0000007f0000007f;
    return split_pairs(hundreds | (fours - hundreds * 100) << 16);
}

/* How many of the first `most` digits are leading zeros. */
static inline unsigned leading_zero_digits(uint64_t digits, unsigned most)
{
    return (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 8 * most) / 8;
}

/* Leaves out the first `skipped` digits. */
static inline char *put_digits(char *out, uint64_t digits, unsigned skipped)
{
    store_word(out, (digits | EACH_BYTE('0')) >> 8 * skipped);
    return out + 8 - skipped;
}

static inline char *put_short_unsigned(char *out, uint64_t value)
{
    const uint64_t digits = eight_digits(value);
    return put_digits(out, digits, leading_zero_digits(digits, 7));
}

static inline char *put_unsigned(char *out, uint64_t value)
{
    if (G_LIKELY(value < TEN_TO_THE_8))
        return put_short_unsigned(out, value);
    if (value < TEN_TO_THE_16) {
        out = put_short_unsigned(out, value / TEN_TO_THE_8);
    } else {
        out = put_short_unsigned(out, value / TEN_TO_THE_16);
        out = put_digits(out, eight_digits(value / TEN_TO_THE_8 % TEN_TO_THE_8), 0);
    }
    return put_digits(out, eight_digits(value % TEN_TO_THE_8), 0);
}

/* Exactly `width` digits, from 1 to 20, of a value that has no more. */
static inline char *put_padded(char *out, uint64_t value, unsigned width)
{
    if (width > 16)
        out = put_digits(out, eight_digits(value / TEN_TO_THE_16), 24 - width);
    if (width > 8)
        out = put_digits(out, eight_digits(value / TEN_TO_THE_8 % TEN_TO_THE_8), 16 - MIN(width, 16));
    return put_digits(out, eight_digits(value % TEN_TO_THE_8), 8 - MIN(width, 8));
}

static inline char *put_sign(char *out, gboolean negative)
{
    *out = '-';
    return out + negative;
}
