#pragma once
#include <stdint.h>

#define VARINT_MAX_BYTES 10

/* Seven bits a byte, lowest first. Returns the end. */
static inline char *varint_put(char *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (char)(value | 0x80);
    *out++ = (char)value;
    return out;
}
