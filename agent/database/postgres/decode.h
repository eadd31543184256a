#pragma once
#include "agent/database/wire.h"

/* Fields of a binary COPY: a 32-bit length, -1 for NULL, then the value. Every number is big-endian. */

static inline uint16_t load_big_16(const char *data)
{
    uint16_t value;
    memcpy(&value, data, sizeof value);
    return GUINT16_FROM_BE(value);
}

static inline uint32_t load_big_32(const char *data)
{
    uint32_t value;
    memcpy(&value, data, sizeof value);
    return GUINT32_FROM_BE(value);
}

/* The decoder of a field whose source_code is its OID. Sets `*out_as_text` if the server must send the value's text. */
WireDecoder postgres_decoder(const Field *field, bool *out_as_text);
