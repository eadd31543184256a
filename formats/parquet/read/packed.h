#pragma once
#include "formats/buffer.h"

#include <stdbool.h>

/* Parquet's two ways to pack integers. Each function returns false for input that is cut or malformed. */

/* Unread bytes of a Buffer, so BUFFER_SLACK more may be loaded. */
typedef struct {
    const char *at;
    size_t left;
} Cursor;

static inline bool cursor_take(Cursor *self, size_t size, Cursor *out_part)
{
    if (size > self->left)
        return false;
    *out_part = (Cursor){self->at, size};
    self->at += size;
    self->left -= size;
    return true;
}

/* A part that follows its length in four bytes. */
static inline bool cursor_take_sized(Cursor *self, Cursor *out_part)
{
    uint32_t size;
    if (!cursor_take(self, sizeof size, out_part))
        return false;
    memcpy(&size, out_part->at, sizeof size);
    return cursor_take(self, size, out_part);
}

/* Values of `width` bits side by side, lowest bit first. */
typedef struct {
    const char *start;
    size_t bit;
    unsigned width;
} Bits;

/* The caller knows that there are `count` more. */
void bits_read(Bits *self, int64_t *out, size_t count);

/* Runs that are either one repeated value or packed bits. Start with `input` and a `bits.width` of up to 32. */
typedef struct {
    Cursor input;
    Bits bits;
    size_t run_left;
    bool repeats;
    int64_t repeated;
} Runs;

bool runs_read(Runs *self, int64_t *out, size_t count);
/* For a width of 1: each 0 clears its bit of a Column's validity, from bit `first` on. */
bool runs_read_validity(Runs *self, uint8_t *validity, size_t first, size_t count, size_t *out_nulls);

/* DELTA_BINARY_PACKED. Sums wrap at 64 bits, so the low half is right for 32-bit values. */
typedef struct {
    Cursor input; /* Once every value is read, what follows them. */
    uint64_t left;
    uint64_t last;
    bool gave_first;
    uint64_t miniblock_count, miniblock_size;
    uint64_t min_delta;
    Cursor widths; /* Of the block's remaining miniblocks. */
    Bits bits;
    size_t miniblock_left;
} Deltas;

bool deltas_start(Deltas *self, Cursor input);
bool deltas_read(Deltas *self, int64_t *out, size_t count);
