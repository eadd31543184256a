#include "formats/value/numeral.h"

#include "formats/value/powers.h"

/* Far past any type's range and any text's length, and far from overflow. */
#define EXPONENT_LIMIT (INT64_C(1) << 40)

static const char *read_sign(const char *at, const char *end, bool *out_negative)
{
    *out_negative = at < end && *at == '-';
    return at + (at < end && (*at == '-' || *at == '+'));
}

/* Adds a run of digits to the number, as if there were no point, and returns its end. */
static inline const char *read_digits(const char *at, const char *end, Numeral *number)
{
    const uint64_t narrow_limit = powers_of_ten[MAX_POWER_IN_64_BITS - 1];
    if (number->digits < narrow_limit) {
        uint64_t narrow = (uint64_t)number->digits;
        for (; at < end && is_digit(*at) && narrow < narrow_limit; at++)
            narrow = narrow * 10 + (unsigned)(*at - '0');
        number->digits = narrow;
    }
    for (; at < end && is_digit(*at); at++) {
        if (number->digits < wide_power_of_ten(DECIMAL_MAX_DIGITS - 1)) {
            number->digits = number->digits * 10 + (unsigned)(*at - '0');
        } else {
            number->exponent++;
            number->cut |= *at != '0';
        }
    }
    return at;
}

static bool read_exponent(const char *at, const char *end, Numeral *number)
{
    bool negative;
    const char *first = read_sign(at, end, &negative);
    int64_t exponent = 0;
    for (at = first; at < end && is_digit(*at); at++)
        exponent = MIN(exponent * 10 + (*at - '0'), EXPONENT_LIMIT);
    number->exponent += negative ? -exponent : exponent;
    return at == end && at > first;
}

bool numeral_read(const char *text, size_t size, Numeral *out)
{
    const char *end = text + size;
    *out = (Numeral){0};
    const char *whole = read_sign(text, end, &out->negative);
    const char *at = read_digits(whole, end, out);
    bool has_digits = at > whole;
    if (at < end && *at == '.') {
        const char *fraction = at + 1;
        at = read_digits(fraction, end, out);
        out->exponent -= at - fraction;
        has_digits |= at > fraction;
    }
    return has_digits && (at == end || ((*at == 'e' || *at == 'E') && read_exponent(at + 1, end, out)));
}

bool numeral_to_unscaled(const Numeral *self, unsigned precision, unsigned scale, Int128 *out)
{
    UInt128 digits = self->digits;
    int64_t zeros = digits ? self->exponent + scale : 0;
    if (self->cut || zeros < -DECIMAL_MAX_DIGITS || zeros > precision)
        return false;
    if (zeros < 0) {
        const UInt128 divisor = wide_power_of_ten((unsigned)-zeros);
        if (digits % divisor != 0)
            return false;
        digits /= divisor;
        zeros = 0;
    }
    if (digits >= wide_power_of_ten(precision - (unsigned)zeros))
        return false;
    digits *= wide_power_of_ten((unsigned)zeros);
    *out = self->negative ? -(Int128)digits : (Int128)digits;
    return true;
}
