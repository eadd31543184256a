#pragma once
#include "agent/database/postgres/decode.h"
#include "formats/value/powers.h"

/* A binary numeric is 16-bit words: the count of digits, the first digit's power of 10,000, the sign, the scale, and
 * then the digits, in base 10,000. The conversions fail for what is malformed or does not fit `type` exactly. */

#define NUMERIC_HEADER_BYTES 8
#define NUMERIC_NEGATIVE 0x4000

bool numeric_to_wide(const char *data, size_t size, Type type, Int128 *out_unscaled);

/* Returns NULL if it is malformed. */
char *numeric_to_text(const char *data, size_t size);

/* `data` must be followed by a window's slack. Up to four digits take no branch that depends on the value: they are
 * loaded as one word, and joined in pairs. */
static inline bool numeric_to_integer(const char *data, size_t size, Type type, int64_t *out_unscaled)
{
    const unsigned count = load_big_16(data);
    const unsigned sign = load_big_16(data + 4);
    /* The power of ten that turns the digits into thousandths of the unscaled value. */
    const unsigned shift = (unsigned)(type.scale + 4 * ((int16_t)load_big_16(data + 2) + 1 - (int)count) + 3);

    if (G_LIKELY(count <= 4 && size == NUMERIC_HEADER_BYTES + 2 * count && !(sign & ~NUMERIC_NEGATIVE) &&
                 shift <= MAX_POWER_IN_64_BITS)) {
        const uint64_t loaded = (uint64_t)load_big_64(data + NUMERIC_HEADER_BYTES);
        const uint64_t digits = loaded >> (32 - 8 * count) >> (32 - 8 * count);
        const uint64_t pairs = (digits >> 16 & 0xffff0000ffff) * 10000 + (digits & 0xffff0000ffff);
        uint64_t thousandths;
        if (G_LIKELY(!__builtin_mul_overflow((pairs >> 32) * 100000000 + (uint32_t)pairs, powers_of_ten[shift],
                                             &thousandths) &&
                     thousandths % 1000 == 0 && thousandths / 1000 < powers_of_ten[type.precision])) {
            *out_unscaled = sign ? -(int64_t)(thousandths / 1000) : (int64_t)(thousandths / 1000);
            return true;
        }
    }
    Int128 wide;
    if (!numeric_to_wide(data, size, type, &wide))
        return false;
    *out_unscaled = (int64_t)wide;
    return true;
}
