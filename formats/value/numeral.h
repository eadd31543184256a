#pragma once
#include "formats/types.h"

static inline bool is_digit(char c)
{
    return (unsigned)(c - '0') <= 9;
}

/* A number in any decimal notation: digits * 10^exponent. */
typedef struct {
    bool negative;
    bool cut; /* It has more than 38 significant digits, of which `digits` holds the first. */
    UInt128 digits;
    int64_t exponent;
} Numeral;

/* Reads an optional sign, digits with an optional point, and an optional exponent. Nothing may follow. */
bool numeral_read(const char *text, size_t size, Numeral *out);

/* Gives the number in units of 10^-scale, if that is a whole number of at most `precision` digits. */
bool numeral_to_unscaled(const Numeral *self, unsigned precision, unsigned scale, Int128 *out);
