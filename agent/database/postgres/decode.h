#pragma once
#include "agent/database/wire.h"

/* Fields of a binary COPY: a 32-bit length, -1 for NULL, then the value. Every number is big-endian. */

static inline uint16_t load_big_16(const char *data)
{
    return (uint16_t)((uint8_t)data[0] << 8 | (uint8_t)data[1]);
}

static inline int64_t load_big_64(const char *data)
{
    return (int64_t)__builtin_bswap64(load_word(data));
}

/* The decoder of a field whose source_code is its OID. Sets `*out_as_text` if the server must send the value's text. */
WireDecoder postgres_decoder(const Field *field, bool *out_as_text);
