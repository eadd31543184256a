#include "formats/parquet/read/convert.h"
#include "formats/value/powers.h"
#include "formats/value/print.h"

#include <math.h>

/* Enough for LONG_DECIMAL_MAX_DIGITS. A byte adds fewer than three digits. */
#define LONG_DECIMAL_MAX_BYTES 416
#define LONG_DECIMAL_ROOM (3 * LONG_DECIMAL_MAX_BYTES + PRINT_ROOM)

void convert_words(G_GNUC_UNUSED const FileColumn *self, const RawValues *raw, const Rows *rows)
{
    memcpy(rows->column->integers + rows->first, raw->numbers, rows->count * sizeof(int64_t));
}

/* Negative if `value` is outside the range, which must span under 63 bits. It has no branch, so loops vectorise. */
static inline int64_t outside(int64_t value, int64_t min, int64_t max)
{
    return (int64_t)(((uint64_t)value - (uint64_t)min) | ((uint64_t)max - (uint64_t)value));
}

static void reject_out_of_range(const FileColumn *self, const Rows *rows)
{
    const int64_t *values = rows->column->integers + rows->first;
    int64_t any = 0;
    for (size_t i = 0; i < rows->count; i++)
        any |= outside(values[i], self->min, self->max);
    for (size_t i = 0; any < 0 && i < rows->count; i++) {
        char text[PRINT_ROOM];
        if (values[i] < self->min || values[i] > self->max)
            rows_reject(rows, i, text, print_wide_decimal(text, values[i], self->scale));
    }
}

void convert_integers(const FileColumn *self, const RawValues *raw, const Rows *rows)
{
    convert_words(self, raw, rows);
    reject_out_of_range(self, rows);
}

void convert_unsigned_32(G_GNUC_UNUSED const FileColumn *self, const RawValues *raw, const Rows *rows)
{
    for (size_t i = 0; i < rows->count; i++)
        rows->column->integers[rows->first + i] = (uint32_t)raw->numbers[i];
}

void convert_unsigned_64(G_GNUC_UNUSED const FileColumn *self, const RawValues *raw, const Rows *rows)
{
    for (size_t i = 0; i < rows->count; i++)
        rows->column->wides[rows->first + i] = (uint64_t)raw->numbers[i];
}

void convert_floats(G_GNUC_UNUSED const FileColumn *self, const RawValues *raw, const Rows *rows)
{
    for (size_t i = 0; i < rows->count; i++) {
        float value;
        memcpy(&value, &raw->numbers[i], sizeof value);
        rows->column->reals[rows->first + i] = value;
    }
}

void convert_halves(G_GNUC_UNUSED const FileColumn *self, const RawValues *raw, const Rows *rows)
{
    for (size_t i = 0; i < rows->count; i++) {
        uint16_t bits = 0;
        memcpy(&bits, raw->slices[i].at, raw->slices[i].left);
        const int exponent = bits >> 10 & 0x1f, fraction = bits & 0x3ff;
        double value = exponent == 0 ? ldexp(fraction, -24) : ldexp(fraction + 0x400, exponent - 25);
        if (exponent == 0x1f)
            value = fraction ? NAN : INFINITY;
        rows->column->reals[rows->first + i] = bits >> 15 ? -value : value;
    }
}

/* Drops the bytes that only extend the sign of a big-endian number. */
static Cursor without_padding(Cursor number)
{
    while (number.left > 1 && (int8_t)number.at[0] == (int8_t)number.at[1] >> 7) {
        number.at++;
        number.left--;
    }
    return number;
}

/* Writes the lowest digit first, by long division, and returns how many there are. */
static size_t take_digits(Cursor number, char *digits)
{
    uint8_t magnitude[LONG_DECIMAL_MAX_BYTES];
    const bool negative = (int8_t)*number.at < 0;
    unsigned carry = negative;
    for (size_t i = number.left; i-- > 0; carry >>= 8) {
        carry += (uint8_t)(negative ? ~number.at[i] : number.at[i]);
        magnitude[i] = (uint8_t)carry;
    }
    size_t count = 0;
    for (size_t first = 0; first < number.left;) {
        uint64_t rest = 0;
        for (size_t i = first; i < number.left; i++) {
            rest = rest << 8 | magnitude[i];
            magnitude[i] = (uint8_t)(rest / UINT64_C(10000000000000000));
            rest %= UINT64_C(10000000000000000);
        }
        while (first < number.left && magnitude[first] == 0)
            first++;
        for (size_t i = 0; i < 16 && (rest > 0 || first < number.left); i++, rest /= 10)
            digits[count++] = (char)('0' + rest % 10);
    }
    return count;
}

/* Returns NULL for a number with no bytes, or too many. */
static char *print_long_decimal(char *out, Cursor number, unsigned scale)
{
    number = without_padding(number);
    if (number.left == 0 || number.left > LONG_DECIMAL_MAX_BYTES)
        return NULL;
    char digits[LONG_DECIMAL_ROOM];
    const size_t count = take_digits(number, digits);
    if ((int8_t)*number.at < 0)
        *out++ = '-';
    for (size_t i = MAX(count, (size_t)scale + 1); i-- > 0;) {
        *out++ = i < count ? digits[i] : '0';
        if (i == scale && scale > 0)
            *out++ = '.';
    }
    return out;
}

static void reject_decimal(const FileColumn *self, Cursor number, const Rows *rows, size_t i)
{
    char text[LONG_DECIMAL_ROOM];
    const char *end = print_long_decimal(text, number, self->scale);
    rows_reject(rows, i, text, end ? end : text + g_snprintf(text, sizeof text, "a decimal of %zu bytes", number.left));
}

static char *spell_long_decimal(const FileColumn *self, const RawValues *raw, const Rows *rows, size_t i, char *out)
{
    char *end = print_long_decimal(out, raw->slices[i], self->scale);
    if (!end)
        reject_decimal(self, raw->slices[i], rows, i);
    return end ? end : out;
}

void convert_long_decimals(const FileColumn *self, const RawValues *raw, const Rows *rows)
{
    rows_spell(self, raw, rows, spell_long_decimal, LONG_DECIMAL_ROOM);
}

static inline uint64_t load_big_endian(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return GUINT64_FROM_BE(word);
}

/* The usual case: one word holds the value, whatever its bytes are. A NULL's slice points at zeros. */
static void convert_short_decimals(const FileColumn *self, const RawValues *raw, const Rows *rows)
{
    int64_t *out = rows->column->integers + rows->first;
    const size_t unused_bits = 64 - 8 * self->width, count = rows->count;
    for (size_t i = 0; i < count; i++)
        out[i] = (int64_t)load_big_endian(raw->slices[i].at) >> unused_bits;
    reject_out_of_range(self, rows);
}

void convert_byte_decimals(const FileColumn *self, const RawValues *raw, const Rows *rows)
{
    Column *column = rows->column;
    const bool is_wide = column->stored == STORED_WIDE;
    if (!is_wide && self->width >= 1 && self->width <= sizeof(int64_t)) {
        convert_short_decimals(self, raw, rows);
        return;
    }
    const Int128 limit = (Int128)wide_power_of_ten(self->precision);
    for (size_t i = 0; i < rows->count; i++) {
        const Cursor number = raw->slices[i].left > sizeof(Int128) ? without_padding(raw->slices[i]) : raw->slices[i];
        const bool fits = number.left >= 1 && number.left <= sizeof(Int128);
        const UInt128 words = (UInt128)load_big_endian(number.at) << 64 | load_big_endian(number.at + sizeof(uint64_t));
        const Int128 value = fits ? (Int128)words >> (128 - 8 * number.left) : 0;
        if (is_wide)
            column->wides[rows->first + i] = value;
        else
            column->integers[rows->first + i] = (int64_t)value;
        if (G_UNLIKELY(!fits || value >= limit || value <= -limit) && column_is_valid(column, rows->first + i))
            reject_decimal(self, number, rows, i);
    }
}
