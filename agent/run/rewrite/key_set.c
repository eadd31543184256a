#include "agent/run/rewrite/key_set.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define MOST_MEMORY ((size_t)2 << 30) /* Keeps offsets within 32 bits. */
#define SLOTS_PERCENT 40              /* Of the memory. */
#define FULL_PERCENT 70               /* Of the slots. */
#define ROOMY_SLOTS_PER_KEY 4         /* Most searches then end at their first slot. */

static size_t fixed_size(const Column *column)
{
    return column->stored == STORED_BYTES ? sizeof(uint32_t) : column->stored == STORED_WIDE ? sizeof(Int128) : 8;
}

/* Writes each value at its key's present end. */
static void append_column(const Column *column, char *bytes, Key *keys, size_t count)
{
    if (column->stored == STORED_BYTES) {
        for (size_t row = 0; row < count; row++) {
            size_t size;
            const char *value = column_bytes(column, row, &size);
            const uint32_t length = (uint32_t)size;
            memcpy(mempcpy(bytes + keys[row].offset + keys[row].size, &length, sizeof length), value, size);
            keys[row].size += sizeof length + size;
        }
    } else if (column->stored == STORED_WIDE) {
        for (size_t row = 0; row < count; keys[row++].size += sizeof(Int128))
            memcpy(bytes + keys[row].offset + keys[row].size, &column->wides[row], sizeof(Int128));
    } else {
        for (size_t row = 0; row < count; keys[row++].size += sizeof(int64_t))
            memcpy(bytes + keys[row].offset + keys[row].size, &column->integers[row], sizeof(int64_t));
    }
}

/* Gives each key its offset, and returns the size of all. */
static size_t lay_out(const Batch *batch, const size_t *columns, size_t column_count, Key *keys)
{
    size_t fixed = 0, total = 0;
    for (size_t i = 0; i < column_count; i++)
        fixed += fixed_size(&batch->columns[columns[i]]);
    for (size_t row = 0; row < batch->row_count; row++)
        keys[row] = (Key){.offset = row * fixed};
    for (size_t i = 0; i < column_count; i++) {
        const Column *column = &batch->columns[columns[i]];
        if (column->stored != STORED_BYTES)
            continue;
        for (size_t row = 0; row < batch->row_count; row++)
            keys[row].offset += column->offsets[row];
        total += column->offsets[batch->row_count];
    }
    return total + batch->row_count * fixed;
}

const Key *batch_keys_take(BatchKeys *self, const Batch *batch, const size_t *columns, size_t column_count)
{
    const size_t count = batch->row_count;
    Key *keys = (void *)buffer_reserve(&self->keys, count * sizeof(Key));
    char *bytes = buffer_reserve(&self->bytes, lay_out(batch, columns, column_count, keys));
    for (size_t i = 0; i < column_count; i++)
        append_column(&batch->columns[columns[i]], bytes, keys, count);
    for (size_t row = 0; row < count; row++)
        keys[row].hash = XXH3_64bits(bytes + keys[row].offset, keys[row].size);
    for (size_t i = 0; i < column_count; i++) {
        const Column *column = &batch->columns[columns[i]];
        for (size_t row = 0; column->null_count > 0 && row < count; row++)
            keys[row].size *= column_is_valid(column, row);
    }
    return keys;
}

void batch_keys_release(BatchKeys *self)
{
    buffer_release(&self->bytes);
    buffer_release(&self->keys);
}

typedef struct {
    uint32_t position;
    uint32_t place; /* One more than the key's offset in `bytes`; 0 for an empty slot. */
} Slot;

struct KeySet {
    Slot *slots;
    size_t slot_count;
    size_t count;
    size_t memory;
    Buffer bytes;
};

KeySet *key_set_new(uint64_t most_keys, size_t memory)
{
    KeySet *self = g_new0(KeySet, 1);
    self->memory = MIN(memory, MOST_MEMORY);
    self->slot_count = MIN((most_keys + 1) * ROOMY_SLOTS_PER_KEY, self->memory / 100 * SLOTS_PERCENT / sizeof(Slot));
    self->slots = g_new0(Slot, self->slot_count);
    return self;
}

/* The key's slot, or the empty one that it would get. No key begins with another, so sizes need not be kept. */
static inline Slot *find_slot(const KeySet *self, const BatchKeys *keys, const Key *key)
{
    for (size_t at = (uint32_t)key->hash * self->slot_count >> 32;; at = at + 1 < self->slot_count ? at + 1 : 0) {
        Slot *slot = &self->slots[at];
        if (slot->place == 0 ||
            (slot->position == key_position(key) && slot->place - 1 + key->size <= self->bytes.size &&
             memcmp(self->bytes.data + slot->place - 1, keys->bytes.data + key->offset, key->size) == 0))
            return slot;
    }
}

bool key_set_add(KeySet *self, const BatchKeys *keys, const Key *key)
{
    Slot *slot = find_slot(self, keys, key);
    if (slot->place != 0)
        return false;
    *slot = (Slot){(uint32_t)key_position(key), (uint32_t)self->bytes.size + 1};
    buffer_append(&self->bytes, keys->bytes.data + key->offset, key->size);
    self->count++;
    return true;
}

bool key_set_has(const KeySet *self, const BatchKeys *keys, const Key *key)
{
    return key->size > 0 && find_slot(self, keys, key)->place != 0;
}

size_t key_set_memory(const KeySet *self)
{
    return self->slot_count * sizeof(Slot) + self->bytes.size;
}

bool key_set_is_full(const KeySet *self)
{
    return self->count * 100 >= self->slot_count * FULL_PERCENT || key_set_memory(self) >= self->memory;
}

void key_set_free(KeySet *self)
{
    g_free(self->slots);
    buffer_release(&self->bytes);
    g_free(self);
}
