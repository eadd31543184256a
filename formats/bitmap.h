#pragma once
#include "formats/value/words.h"

/* A Column's validity, a word at a time. A piece is some of the bits of one word. */

/* The size of the piece that starts at bit `at`, if `left` more are wanted. */
static inline size_t bitmap_piece(size_t at, size_t left)
{
    return MIN(left, 64 - at % 64);
}

static inline uint64_t bitmap_mask(size_t size)
{
    return size < 64 ? (UINT64_C(1) << size) - 1 : UINT64_MAX;
}

static inline uint64_t bitmap_get(const uint8_t *bitmap, size_t at, size_t size)
{
    return load_word((const char *)bitmap + at / 64 * 8) >> at % 64 & bitmap_mask(size);
}

/* Clears the bits of a piece that are clear in `bits`, and returns how many those are. */
static inline size_t bitmap_keep(uint8_t *bitmap, size_t at, size_t size, uint64_t bits)
{
    char *word = (char *)bitmap + at / 64 * 8;
    const uint64_t cleared = ~bits & bitmap_mask(size);
    store_word(word, load_word(word) & ~(cleared << at % 64));
    return (size_t)__builtin_popcountll(cleared);
}
