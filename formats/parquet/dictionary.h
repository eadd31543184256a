#pragma once
#include "formats/parquet/values.h"

/* The memory that the dictionaries of one file share, so that the columns which need it get it. */
typedef struct {
    size_t bytes_left;
    size_t min_slots; /* A power of two. A sparse table has few collisions, which are what a look-up costs. */
    size_t slots_per_entry;
    size_t likely_entries; /* A column that is heading for far more is given up early, and leaves them room. */
} DictionaryBudget;

DictionaryBudget dictionary_budget(size_t bytes, size_t column_count);

/* The distinct values of a column chunk, in the order met. Set `stored` and `budget`, and zero the rest. */
typedef struct {
    Stored stored;
    DictionaryBudget *budget;
    size_t charged;
    size_t count;
    size_t capacity;
    size_t values_seen;
    uint16_t *slots; /* Open addressing: an entry's index plus one, or 0. */
    unsigned slot_bits;
    uint64_t *keys;    /* Per entry: the value itself where it fits, else a hash. */
    uint32_t *offsets; /* Per entry, into `bytes`, which holds strings and wide decimals. */
    Buffer bytes;
} Dictionary;

/* Stores each value's index. False if the dictionary is full or does not pay: then its entries are as before the
 * call, and it must be cleared before it takes more values. */
bool dictionary_encode(Dictionary *self, const Values *values, uint16_t *out_indices);

Values dictionary_entries(const Dictionary *self);
unsigned dictionary_bit_width(const Dictionary *self);

/* Empties it and frees its memory. */
void dictionary_clear(Dictionary *self);
