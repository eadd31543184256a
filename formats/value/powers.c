#include "formats/value/powers.h"

const uint64_t powers_of_ten[] = {1,
                                  10,
                                  100,
                                  1000,
                                  10000,
                                  100000,
                                  1000000,
                                  10000000,
                                  100000000,
                                  1000000000,
                                  10000000000,
                                  100000000000,
                                  1000000000000,
                                  10000000000000,
                                  100000000000000,
                                  1000000000000000,
                                  10000000000000000,
                                  100000000000000000,
                                  1000000000000000000,
                                  10000000000000000000U};

/* A power of ten has the same leading bits as that power of five. Each series starts where its
 * numbers neither overflow nor fall below 128 bits: 5^342 has 795. */
#define LIMBS 17

typedef struct {
    uint64_t limbs[LIMBS]; /* The least significant first. */
} BigNumber;

static void multiply_by_five(BigNumber *number)
{
    UInt128 carry = 0;
    for (size_t i = 0; i < LIMBS; i++) {
        carry = (carry >> 64) + (UInt128)number->limbs[i] * 5;
        number->limbs[i] = (uint64_t)carry;
    }
}

static void divide_by_five(BigNumber *number)
{
    UInt128 rest = 0;
    for (size_t i = LIMBS; i-- > 0; rest %= 5) {
        rest = rest << 64 | number->limbs[i];
        number->limbs[i] = (uint64_t)(rest / 5);
    }
}

static UInt128 leading_bits(const BigNumber *number)
{
    size_t top = LIMBS - 1;
    while (top > 2 && number->limbs[top] == 0)
        top--;
    const uint64_t *limb = &number->limbs[top];
    const int zeros = __builtin_clzll(limb[0]);
    return ((UInt128)limb[0] << 64 | limb[-1]) << zeros | (UInt128)limb[-2] << zeros >> 64;
}

G_GNUC_NO_INLINE static void fill_table(UInt128 *at_zero)
{
    BigNumber rising = {.limbs[2] = 1};
    for (int exponent = 0; exponent <= MAX_REAL_POWER; exponent++, multiply_by_five(&rising))
        at_zero[exponent] = leading_bits(&rising);
    BigNumber falling = {.limbs[LIMBS - 1] = 1};
    for (int exponent = 0; exponent >= MIN_REAL_POWER; exponent--, divide_by_five(&falling))
        at_zero[exponent] = leading_bits(&falling);
}

UInt128 power_of_ten_bits(int exponent)
{
    static UInt128 table[MAX_REAL_POWER - MIN_REAL_POWER + 1];
    static gsize filled;
    if (g_once_init_enter(&filled)) {
        fill_table(table - MIN_REAL_POWER);
        g_once_init_leave(&filled, 1);
    }
    return table[exponent - MIN_REAL_POWER];
}
