#pragma once
#include <glib.h>
#include <stdint.h>
#include <string.h>

/* Text handled eight bytes at a time. A word's lowest byte is the first in memory. */

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

static inline uint64_t load_word(const char *from)
{
    uint64_t word;
    memcpy(&word, from, sizeof word);
    return GUINT64_FROM_LE(word);
}

static inline uint64_t load_half_word(const char *from)
{
    uint32_t half;
    memcpy(&half, from, sizeof half);
    return GUINT32_FROM_LE(half);
}

static inline uint32_t load_big_32(const char *data)
{
    return __builtin_bswap32((uint32_t)load_half_word(data));
}

static inline void store_word(char *to, uint64_t word)
{
    word = GUINT64_TO_LE(word);
    memcpy(to, &word, sizeof word);
}

/* Whether a byte is above 9, in a word of characters from which '0' has been taken by exclusive or. */
static inline uint64_t non_digits(uint64_t word)
{
    return ((word + EACH_BYTE(0x76)) | word) & EACH_BYTE(0x80);
}
