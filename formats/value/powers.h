#pragma once
#include "formats/types.h"

#define MAX_POWER_IN_64_BITS 19
extern const uint64_t powers_of_ten[MAX_POWER_IN_64_BITS + 1];

/* For exponents up to 38. */
static inline UInt128 wide_power_of_ten(unsigned exponent)
{
    const unsigned half = exponent / 2;
    return (UInt128)powers_of_ten[half] * powers_of_ten[exponent - half];
}

#define MIN_REAL_POWER (-342)
#define MAX_REAL_POWER 324

/* The first 128 bits of 10^exponent, cut off and not rounded. The highest is set. */
UInt128 power_of_ten_bits(int exponent);

/* The position of that highest bit: floor(log2(10^exponent)). */
static inline int power_of_ten_log2(int exponent)
{
    return (exponent * 1741647) >> 19;
}

/* The top 128 bits of a 192-bit product. */
static inline UInt128 multiply_high(UInt128 a, uint64_t b)
{
    return (a >> 64) * b + (((UInt128)(uint64_t)a * b) >> 64);
}

/* The layout of an IEEE 754 number. */
typedef struct {
    int fraction_bits;
    int exponent_bits;
} RealShape;

#define FLOAT_SHAPE ((RealShape){23, 8})
#define DOUBLE_SHAPE ((RealShape){52, 11})

static inline int real_exponent_bias(RealShape shape)
{
    return (1 << (shape.exponent_bits - 1)) - 1;
}
