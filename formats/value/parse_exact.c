/* Integers and decimals. The spelling that databases use is read a word at a time; the rest goes through Numeral. */
#include "formats/value/numeral.h"
#include "formats/value/parsers.h"
#include "formats/value/powers.h"
#include "formats/value/words.h"

#define QUICK_DIGITS 16

/* From 1 to 8 characters, by loads that overlap rather than pass the end. Higher bytes are zero. */
static inline uint64_t load_short(const char *text, size_t size)
{
    if (size >= 4)
        return load_half_word(text) | load_half_word(text + size - 4) << 8 * (size - 4);
    const uint8_t *bytes = (const uint8_t *)text;
    return bytes[0] | (uint64_t)bytes[size / 2] << 8 * (size / 2) | (uint64_t)bytes[size - 1] << 8 * (size - 1);
}

/* The value of a word's first `count` characters. Sets bits in `bad` if one is not a digit. */
static inline uint64_t word_value(uint64_t word, size_t count, uint64_t *bad)
{
    word = (word ^ EACH_BYTE('0')) << 8 * (8 - count);
    *bad |= non_digits(word);
    word = (word * (10 << 8 | 1) >> 8) & 0x00ff00ff00ff00ff;
    word = (word * (100 << 16 | 1) >> 16) & 0x0000ffff0000ffff;
    return word * (UINT64_C(10000) << 32 | 1) >> 32;
}

/* For 1 to QUICK_DIGITS characters. */
static inline uint64_t run_value(const char *text, size_t size, uint64_t *bad)
{
    if (size <= 8)
        return word_value(load_short(text, size), size, bad);
    const uint64_t high = word_value(load_word(text), size - 8, bad);
    return high * 100000000 + word_value(load_word(text + size - 8), 8, bad);
}

/* Reads digits with exactly `scale` of them after a point. False only means that the slow way must decide. */
G_ALWAYS_INLINE static inline bool read_quickly(const char *text, size_t size, unsigned scale, int64_t *out)
{
    const bool negative = size > 0 && *text == '-';
    text += negative;
    size -= negative;
    uint64_t bad = 0;
    uint64_t value;
    if (size - 1 >= QUICK_DIGITS)
        return false;
    if (scale == 0) {
        value = run_value(text, size, &bad);
    } else {
        const size_t whole = size - scale - 1;
        if (size < scale + 2 || text[whole] != '.')
            return false;
        if (size <= 8) {
            const uint64_t word = load_short(text, size);
            const uint64_t before_point = (UINT64_C(1) << 8 * whole) - 1;
            value = word_value((word & before_point) | (word >> 8 & ~before_point), size - 1, &bad);
        } else {
            value = run_value(text, whole, &bad) * powers_of_ten[scale];
            value += run_value(text + whole + 1, scale, &bad);
        }
    }
    *out = (int64_t)(negative ? -value : value);
    return !bad;
}

static bool read_slowly(const char *text, size_t size, unsigned precision, unsigned scale, Int128 *out)
{
    Numeral number;
    return numeral_read(text, size, &number) && numeral_to_unscaled(&number, precision, scale, out);
}

G_GNUC_NO_INLINE static bool set_slowly(Column *column, size_t row, const char *text, size_t size, int64_t min,
                                        int64_t max)
{
    Int128 value;
    if (!read_slowly(text, size, DECIMAL_MAX_DIGITS, column->type.scale, &value) || value < min || value > max)
        return false;
    column->integers[row] = (int64_t)value;
    return true;
}

G_ALWAYS_INLINE static inline bool set_in_range(Column *column, size_t row, const char *text, size_t size,
                                                unsigned scale, int64_t min, int64_t max)
{
    int64_t value;
    if (G_UNLIKELY(!read_quickly(text, size, scale, &value) || value < min || value > max))
        return set_slowly(column, row, text, size, min, max);
    column->integers[row] = value;
    return true;
}

bool parse_tinyint(Column *column, size_t row, const char *text, size_t size)
{
    return set_in_range(column, row, text, size, 0, INT8_MIN, INT8_MAX);
}

bool parse_smallint(Column *column, size_t row, const char *text, size_t size)
{
    return set_in_range(column, row, text, size, 0, INT16_MIN, INT16_MAX);
}

bool parse_int(Column *column, size_t row, const char *text, size_t size)
{
    return set_in_range(column, row, text, size, 0, INT32_MIN, INT32_MAX);
}

bool parse_bigint(Column *column, size_t row, const char *text, size_t size)
{
    return set_in_range(column, row, text, size, 0, INT64_MIN, INT64_MAX);
}

bool parse_decimal(Column *column, size_t row, const char *text, size_t size)
{
    const int64_t max = (int64_t)powers_of_ten[column->type.precision] - 1;
    return set_in_range(column, row, text, size, column->type.scale, -max, max);
}

bool parse_wide_decimal(Column *column, size_t row, const char *text, size_t size)
{
    int64_t value;
    if (!read_quickly(text, size, column->type.scale, &value))
        return read_slowly(text, size, column->type.precision, column->type.scale, &column->wides[row]);
    column->wides[row] = value;
    return true;
}
