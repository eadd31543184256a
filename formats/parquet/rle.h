#pragma once
#include "formats/buffer.h"

/* Parquet's hybrid of run lengths and bit-packing. Both inputs must be followed by BUFFER_SLACK readable bytes. */

/* Every value fits in `bit_width` bits, which is 1 to 16. */
void rle_append_indices(const uint16_t *indices, size_t count, unsigned bit_width, Buffer *out);

/* Values one bit wide, lowest bit first. */
void rle_append_bits(const uint8_t *bits, size_t count, Buffer *out);
