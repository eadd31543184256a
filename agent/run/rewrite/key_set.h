#pragma once
#include "formats/batch.h"

/* The keys of one batch. Each is its values in a row, with a length before any that has no fixed one, so that two keys
 * have the same bytes only if they are equal column by column. Zeroed is empty. */
typedef struct {
    Buffer bytes;
    Buffer keys; /* Of Key. */
} BatchKeys;

typedef struct {
    uint64_t hash;
    size_t offset;
    size_t size; /* 0 if the key has a NULL. */
} Key;

/* The result has a Key for each row, and is valid until the next call. */
const Key *batch_keys_take(BatchKeys *self, const Batch *batch, const size_t *columns, size_t column_count);
void batch_keys_release(BatchKeys *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BatchKeys, batch_keys_release)

/* Keys that do not fit in memory together are taken in slices: ranges of the numbers below this. */
#define KEY_SPACE (UINT64_C(1) << 32)

static inline uint64_t key_position(const Key *key)
{
    return key->hash >> 32;
}

/* Holds whole keys, so it is never wrong. Threads may share it once it is filled. */
typedef struct KeySet KeySet;

KeySet *key_set_new(uint64_t most_keys, size_t memory);

/* Returns false if it has the key already. */
bool key_set_add(KeySet *self, const BatchKeys *keys, const Key *key);
bool key_set_has(const KeySet *self, const BatchKeys *keys, const Key *key);

/* Whether it has used its memory. Nothing may be added then. */
bool key_set_is_full(const KeySet *self);
size_t key_set_memory(const KeySet *self);

void key_set_free(KeySet *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KeySet, key_set_free)
