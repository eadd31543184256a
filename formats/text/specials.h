#pragma once
#include "formats/text/spelling.h"
#include "formats/value/words.h"

/* Looks for a Spelling's special bytes, sixteen at a time. Every 64-bit processor has such vectors. */

typedef char Block __attribute__((vector_size(16)));

typedef struct {
    Block each[SPECIAL_COUNT];
} Specials;

static inline Specials specials_of(const char bytes[SPECIAL_COUNT])
{
    Specials specials;
    for (size_t i = 0; i < SPECIAL_COUNT; i++)
        specials.each[i] = (Block){0} + bytes[i];
    return specials;
}

static inline Block block_at(const char *data)
{
    Block block;
    memcpy(&block, data, sizeof block);
    return block;
}

/* The place of the first byte that is not zero, or else the block's size. */
static inline size_t first_hit(Block hits)
{
    const uint64_t low = load_word((const char *)&hits), high = load_word((const char *)&hits + 8);
    if (!(low | high))
        return sizeof hits;
    return (size_t)(low ? __builtin_ctzll(low) : 64 + __builtin_ctzll(high)) / 8;
}

/* The same, of the first special byte. */
static inline size_t first_special(const Specials *specials, Block block)
{
    Block hits = {0};
    for (size_t i = 0; i < SPECIAL_COUNT; i++)
        hits |= block == specials->each[i];
    return first_hit(hits);
}
