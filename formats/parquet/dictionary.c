#include "formats/parquet/dictionary.h"

#include <xxhash.h>

#define FIRST_CAPACITY 16
#define MAX_ENTRIES 32768
#define MAX_BYTES ((size_t)1 << 20) /* What other writers allow, and so what readers plan for. */
#define SLOTS_PER_ENTRY 4
#define MAX_PROBES 64 /* Keeps time linear on values that defeat the hash. */
#define SPARSE_TABLE_SLOTS 4096
#define LEAST_LIKELY_ENTRIES 4096
#define MAX_BYTES_IN_KEY 7 /* The key's top byte is the length. */
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

/* Each has its own copy of the loop. */
typedef enum { KIND_WORD, KIND_WIDE, KIND_SHORT_BYTES, KIND_BYTES } Kind;

typedef struct {
    uint64_t key;
    const char *bytes;
    size_t size;
} Item;

DictionaryBudget dictionary_budget(size_t bytes, size_t column_count)
{
    /* Few columns need many entries, so one may count on eight times its share. */
    const size_t entries = 8 * bytes / column_count / (sizeof(uint64_t) + SLOTS_PER_ENTRY * sizeof(uint16_t));
    DictionaryBudget budget = {bytes, SPARSE_TABLE_SLOTS,
                               entries < LEAST_LIKELY_ENTRIES ? SLOTS_PER_ENTRY / 2 : SLOTS_PER_ENTRY,
                               CLAMP(entries, LEAST_LIKELY_ENTRIES, MAX_ENTRIES)};
    /* Empty tables may take an eighth of it. */
    while (budget.min_slots * sizeof(uint16_t) * column_count > bytes / 8)
        budget.min_slots /= 2;
    return budget;
}

/* Zero stays zero. */
static inline uint64_t scramble(uint64_t word, uint64_t factor)
{
    const UInt128 product = (UInt128)word * factor;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* For up to MAX_BYTES_IN_KEY bytes, the hash is the bytes themselves. */
static inline uint64_t hash_bytes(const char *bytes, size_t size)
{
    if (size > MASKED_BYTES)
        return XXH3_64bits(bytes, size);
    const uint64_t first = load_masked_word(bytes, size, 0);
    return first ^ scramble(first >> 56, GOLDEN_RATIO) ^
           scramble(load_masked_word(bytes, size, 1), UINT64_C(0xc2b2ae3d27d4eb4f)) ^
           scramble(load_masked_word(bytes, size, 2), UINT64_C(0xff51afd7ed558ccd)) ^
           scramble(load_masked_word(bytes, size, 3), UINT64_C(0xd6e8feb86659fd93));
}

G_ALWAYS_INLINE static inline Item item_at(const Values *values, size_t i, Kind kind)
{
    if (kind == KIND_WORD) /* By bit pattern, which keeps NaNs and both zeros as they are. */
        return (Item){load_word(&values->integers[i]), "", 0};
    if (kind == KIND_WIDE) {
        const char *bytes = (const char *)&values->wides[i];
        return (Item){load_word(bytes) ^ scramble(load_word(bytes + 8), GOLDEN_RATIO), bytes, sizeof(Int128)};
    }
    const char *bytes = values->bytes + values->offsets[i];
    const size_t size = values->offsets[i + 1] - values->offsets[i];
    if (kind == KIND_SHORT_BYTES)
        return (Item){load_masked_word(bytes, size, 0) | size << 56, bytes, size};
    return (Item){(hash_bytes(bytes, size) & UINT64_MAX >> 8) | MIN(size, UINT8_MAX) << 56, bytes, size};
}

G_ALWAYS_INLINE static inline bool entry_is(const Dictionary *self, size_t index, Item item, Kind kind)
{
    if (self->keys[index] != item.key)
        return false;
    if (kind == KIND_WORD || kind == KIND_SHORT_BYTES)
        return true;
    const char *entry = self->bytes.data + self->offsets[index];
    if (kind == KIND_WIDE)
        return memcmp(entry, item.bytes, sizeof(Int128)) == 0;
    if (item.size > MASKED_BYTES)
        return self->offsets[index + 1] - self->offsets[index] == item.size &&
               memcmp(entry, item.bytes, item.size) == 0;
    uint64_t difference = 0;
    for (size_t word = 0; word < MASKED_BYTES / 8; word++)
        difference |= load_masked_word(entry, item.size, word) ^ load_masked_word(item.bytes, item.size, word);
    return difference == 0;
}

static inline size_t first_slot(const Dictionary *self, uint64_t key)
{
    return key * GOLDEN_RATIO >> (64 - self->slot_bits);
}

static inline size_t next_slot(const Dictionary *self, size_t slot)
{
    return (slot + 1) & (((size_t)1 << self->slot_bits) - 1);
}

static bool place(Dictionary *self, size_t index)
{
    size_t slot = first_slot(self, self->keys[index]);
    for (size_t probes = 0; self->slots[slot] != 0; slot = next_slot(self, slot)) {
        if (++probes == MAX_PROBES)
            return false;
    }
    self->slots[slot] = (uint16_t)(index + 1);
    return true;
}

static bool charge(Dictionary *self, size_t bytes)
{
    if (bytes > self->budget->bytes_left)
        return false;
    self->budget->bytes_left -= bytes;
    self->charged += bytes;
    return true;
}

static bool grow(Dictionary *self)
{
    const size_t capacity = MAX(FIRST_CAPACITY, 2 * self->capacity);
    const size_t slot_count = MAX(self->budget->min_slots, self->budget->slots_per_entry * capacity);
    const size_t old_slot_count = self->slots ? (size_t)1 << self->slot_bits : 0;
    const bool has_bytes = self->stored == STORED_BYTES || self->stored == STORED_WIDE;
    const size_t entry_size = sizeof *self->keys + (has_bytes ? sizeof *self->offsets : 0);
    if (capacity > MAX_ENTRIES ||
        !charge(self, (capacity - self->capacity) * entry_size + (slot_count - old_slot_count) * sizeof *self->slots))
        return false;

    self->capacity = capacity;
    self->keys = g_renew(uint64_t, self->keys, capacity);
    if (has_bytes) {
        self->offsets = g_renew(uint32_t, self->offsets, capacity + 1);
        self->offsets[0] = 0;
    }
    g_free(self->slots);
    self->slots = g_new0(uint16_t, slot_count);
    self->slot_bits = (unsigned)__builtin_ctzll(slot_count);
    for (size_t i = 0; i < self->count; i++) {
        if (!place(self, i))
            return false;
    }
    return true;
}

/* Among n draws from N values about n * n / 2N repeat. Far fewer mean that N is past the likely entries.
 * With less than a sixteenth of those, too little is known. */
static bool looks_too_varied(const Dictionary *self, size_t values_seen)
{
    const size_t likely = self->budget->likely_entries;
    return self->count >= likely / 16 && values_seen - self->count < self->count * self->count / (3 * likely);
}

static bool keep_bytes(Dictionary *self, Item item)
{
    const size_t size = self->bytes.size + item.size, capacity = self->bytes.capacity;
    if (size > MAX_BYTES)
        return false;
    if (size >= capacity) {
        const size_t wanted = MAX(size + 1, capacity + capacity / 2);
        if (!charge(self, wanted - capacity))
            return false;
    }
    buffer_append(&self->bytes, item.bytes, item.size);
    self->offsets[self->count + 1] = (uint32_t)size;
    return true;
}

G_GNUC_NO_INLINE static bool add(Dictionary *self, uint64_t key, const char *bytes, size_t size, size_t values_seen)
{
    if (self->count == self->capacity && (looks_too_varied(self, values_seen) || !grow(self)))
        return false;
    if (self->offsets && !keep_bytes(self, (Item){key, bytes, size}))
        return false;
    self->keys[self->count] = key;
    return place(self, self->count++);
}

G_ALWAYS_INLINE static inline bool encode(Dictionary *self, Values values, uint16_t *restrict out, Kind kind)
{
    Dictionary table = *self; /* A copy stays in registers. */
    for (size_t i = 0; i < values.count; i++) {
        const Item item = item_at(&values, i, kind);
        size_t slot = first_slot(&table, item.key), found;
        while ((found = table.slots[slot]) != 0 && G_UNLIKELY(!entry_is(&table, found - 1, item, kind)))
            slot = next_slot(&table, slot);
        if (G_UNLIKELY(!found)) {
            if (!add(self, item.key, item.bytes, item.size, self->values_seen + i))
                return false;
            table = *self;
            found = table.count;
        }
        out[i] = (uint16_t)(found - 1);
    }
    return true;
}

static bool all_fit_in_keys(const Values *values)
{
    uint32_t sizes = 0;
    for (size_t i = 0; i < values->count; i++)
        sizes |= values->offsets[i + 1] - values->offsets[i];
    return sizes <= MAX_BYTES_IN_KEY;
}

static bool encode_by_kind(Dictionary *self, const Values *values, uint16_t *out)
{
    if (self->stored == STORED_WIDE)
        return encode(self, *values, out, KIND_WIDE);
    if (self->stored != STORED_BYTES)
        return encode(self, *values, out, KIND_WORD);
    if (all_fit_in_keys(values))
        return encode(self, *values, out, KIND_SHORT_BYTES);
    return encode(self, *values, out, KIND_BYTES);
}

bool dictionary_encode(Dictionary *self, const Values *values, uint16_t *out_indices)
{
    if (values->count == 0)
        return true;
    const size_t count_before = self->count;
    if ((self->slots || grow(self)) && encode_by_kind(self, values, out_indices)) {
        self->values_seen += values->count;
        return true;
    }
    self->count = count_before;
    return false;
}

Values dictionary_entries(const Dictionary *self)
{
    Values entries = {self->stored, self->count, {self->keys}, self->bytes.data};
    if (self->stored == STORED_BYTES)
        entries.offsets = self->offsets;
    else if (self->stored == STORED_WIDE)
        entries.slots = self->bytes.data;
    return entries;
}

unsigned dictionary_bit_width(const Dictionary *self)
{
    return g_bit_storage(MAX(self->count, 2) - 1);
}

void dictionary_clear(Dictionary *self)
{
    self->budget->bytes_left += self->charged;
    g_free(self->slots);
    g_free(self->keys);
    g_free(self->offsets);
    buffer_release(&self->bytes);
    *self = (Dictionary){.stored = self->stored, .budget = self->budget};
}
