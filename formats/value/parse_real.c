#include "formats/value/numeral.h"
#include "formats/value/parsers.h"
#include "formats/value/powers.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>

static bool is_word(const char *text, size_t size, const char *word)
{
    return size == strlen(word) && g_ascii_strncasecmp(text, word, size) == 0;
}

static bool read_special(const char *text, size_t size, double *out)
{
    const size_t sign = size > 0 && (*text == '-' || *text == '+');
    if (is_word(text + sign, size - sign, "nan"))
        *out = NAN;
    else if (is_word(text + sign, size - sign, "inf") || is_word(text + sign, size - sign, "infinity"))
        *out = *text == '-' ? -INFINITY : INFINITY;
    else
        return false;
    return true;
}

/* Rounds by one multiplication, as Eisel and Lemire do, and gives the bits of the magnitude.
 * False where that cannot decide: long numbers, near-ties, and results that are not normal. */
static inline bool round_quickly(const Numeral *number, RealShape shape, uint64_t *out_bits)
{
    *out_bits = 0;
    if (number->digits == 0)
        return true;
    if (number->digits > UINT64_MAX || number->exponent < MIN_REAL_POWER || number->exponent > MAX_REAL_POWER)
        return false;

    const int zeros = __builtin_clzll((uint64_t)number->digits);
    /* The true product is less than 2 above this one. */
    const UInt128 product = multiply_high(power_of_ten_bits((int)number->exponent), (uint64_t)number->digits << zeros);
    const uint64_t high = (uint64_t)(product >> 64);
    const int top_bit = 62 + (int)(high >> 63);
    const int dropped = top_bit - shape.fraction_bits;
    const UInt128 half = (UInt128)(UINT64_C(1) << (dropped - 1)) << 64;
    const UInt128 rest = product & (2 * half - 1);
    const int biased = power_of_ten_log2((int)number->exponent) + top_bit + 1 - zeros + real_exponent_bias(shape);
    if (half - rest <= 2 || biased < 1 || biased >= 2 * real_exponent_bias(shape))
        return false;
    /* The significand's leading bit, and any carry from rounding, add to the exponent. */
    *out_bits = ((uint64_t)(biased - 1) << shape.fraction_bits) + (high >> dropped) + (rest > half);
    return true;
}

static bool round_slowly(const char *text, size_t size, TypeId type, double *out)
{
    static locale_t c_locale;
    if (g_once_init_enter(&c_locale))
        g_once_init_leave(&c_locale, newlocale(LC_ALL_MASK, "C", NULL));
    g_autofree char *copy = g_strndup(text, size);
    /* Going through a double would round a float twice. */
    const double value = type == TYPE_FLOAT ? strtof_l(copy, NULL, c_locale) : strtod_l(copy, NULL, c_locale);
    if (isinf(value))
        return false;
    *out = value;
    return true;
}

static inline double real_from_bits(uint64_t bits, TypeId type)
{
    const union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)bits};
    const union {
        uint64_t bits;
        double value;
    } wide = {bits};
    return type == TYPE_FLOAT ? narrow.value : wide.value;
}

static inline bool read_real(const char *text, size_t size, TypeId type, double *out)
{
    Numeral number;
    uint64_t bits;
    if (!numeral_read(text, size, &number))
        return read_special(text, size, out);
    if (!round_quickly(&number, type == TYPE_FLOAT ? FLOAT_SHAPE : DOUBLE_SHAPE, &bits))
        return round_slowly(text, size, type, out);
    *out = number.negative ? -real_from_bits(bits, type) : real_from_bits(bits, type);
    return true;
}

bool parse_float(Column *column, size_t row, const char *text, size_t size)
{
    return read_real(text, size, TYPE_FLOAT, &column->reals[row]);
}

bool parse_double(Column *column, size_t row, const char *text, size_t size)
{
    return read_real(text, size, TYPE_DOUBLE, &column->reals[row]);
}
