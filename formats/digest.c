#include "formats/digest.h"

#include "formats/bitmap.h"

#include <math.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* A tile's hashes should fit the processor's nearest caches, and its validity one word. */
#define TILE_ROWS 64

/* SplitMix64's finaliser: one to one, and every bit of the input moves every bit of the result. */
static inline uint64_t mix(uint64_t value)
{
    value = (value ^ (value >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ (value >> 27)) * UINT64_C(0x94d049bb133111eb);
    return value ^ (value >> 31);
}

static inline uint64_t real_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return isnan(value) ? UINT64_MAX : bits;
}

static uint64_t hash_replaced(Digest *self, const char *text, size_t size)
{
    const TextStyle *style = self->replacing;
    const size_t replacement_size = strlen(style->replacement);
    self->scratch.size = 0;
    size_t start = 0;
    for (size_t i = 0; i < size; i++) {
        if (text_style_replaces(style, text[i])) {
            buffer_append(&self->scratch, text + start, i - start);
            buffer_append(&self->scratch, style->replacement, replacement_size);
            start = i + 1;
        }
    }
    if (start == 0)
        return XXH3_64bits(text, size);
    buffer_append(&self->scratch, text + start, size - start);
    return XXH3_64bits(self->scratch.data, self->scratch.size);
}

/* Gives each value as 64 bits, not yet mixed. */
static void condense(Digest *self, const Column *column, size_t first, size_t count, uint64_t *out)
{
    const bool replacing = self->replacing && column->type.id == TYPE_STRING;
    switch (column->stored) {
    case STORED_INTEGER:
        memcpy(out, column->integers + first, count * sizeof *out);
        break;
    case STORED_REAL:
        for (size_t i = 0; i < count; i++)
            out[i] = real_bits(column->reals[first + i]);
        break;
    case STORED_WIDE:
        for (size_t i = 0; i < count; i++)
            out[i] = XXH3_64bits(&column->wides[first + i], sizeof(Int128));
        break;
    case STORED_BYTES:
        for (size_t i = 0; i < count; i++) {
            size_t size;
            const char *bytes = column_bytes(column, first + i, &size);
            out[i] = replacing ? hash_replaced(self, bytes, size) : XXH3_64bits(bytes, size);
        }
        break;
    }
}

G_ALWAYS_INLINE static inline void add_tile(Digest *self, const Batch *batch, size_t first, size_t count)
{
    uint64_t rows[TILE_ROWS] = {0};
    for (size_t index = 0; index < self->column_count; index++) {
        const Column *column = &batch->columns[index];
        uint64_t *hashes = self->hashes + index * TILE_ROWS;
        condense(self, column, first, count, hashes);

        /* The seed keeps two columns from trading values unseen. */
        const uint64_t seed = mix(index + 1);
        const uint64_t nulls = ~bitmap_get(column->validity, first, count) & bitmap_mask(count);
        uint64_t sum = 0;
        for (size_t i = 0; i < count; i++) {
            hashes[i] = mix(hashes[i] + seed);
            sum += hashes[i];
        }
        for (uint64_t left = nulls; left; left &= left - 1) {
            uint64_t *hash = &hashes[__builtin_ctzll(left)];
            sum += seed - *hash;
            *hash = seed;
        }
        for (size_t i = 0; i < count; i++)
            rows[i] += hashes[i];
        self->columns[index].nulls += (uint64_t)__builtin_popcountll(nulls);
        self->columns[index].values += sum;
    }
    for (size_t index = 0; index < self->column_count; index++) {
        uint64_t sum = 0;
        for (size_t i = 0; i < count; i++)
            sum += mix(rows[i] - self->hashes[index * TILE_ROWS + i]);
        self->columns[index].others += sum;
    }
    for (size_t i = 0; i < count; i++)
        self->rows += mix(rows[i]);
}

/* AVX-512 is the first to multiply 64-bit lanes. */
#ifdef __x86_64__
#define WITH_VECTORS __attribute__((target("avx512dq")))
#define HAS_VECTORS __builtin_cpu_supports("avx512dq")
#else
#define WITH_VECTORS
#define HAS_VECTORS false
#endif

WITH_VECTORS static void add_tile_with_vectors(Digest *self, const Batch *batch, size_t first)
{
    add_tile(self, batch, first, TILE_ROWS);
}

Digest *digest_new(size_t column_count, const TextStyle *style)
{
    Digest *self = g_new(Digest, 1);
    *self = (Digest){
        .column_count = column_count,
        .columns = g_new0(ColumnDigest, column_count),
        .replacing = style && style->replace_delimiters ? style : NULL,
        .hashes = g_new(uint64_t, column_count * TILE_ROWS),
    };
    return self;
}

void digest_add(Digest *self, const Batch *batch)
{
    size_t first = 0;
    for (; HAS_VECTORS && first + TILE_ROWS <= batch->row_count; first += TILE_ROWS)
        add_tile_with_vectors(self, batch, first);
    for (; first < batch->row_count; first += TILE_ROWS)
        add_tile(self, batch, first, MIN(batch->row_count - first, TILE_ROWS));
    self->row_count += batch->row_count;
}

void digest_merge(Digest *self, const Digest *other)
{
    self->row_count += other->row_count;
    self->rows += other->rows;
    for (size_t i = 0; i < self->column_count; i++) {
        self->columns[i].nulls += other->columns[i].nulls;
        self->columns[i].values += other->columns[i].values;
        self->columns[i].others += other->columns[i].others;
    }
}

void digest_free(Digest *self)
{
    g_free(self->columns);
    g_free(self->hashes);
    buffer_release(&self->scratch);
    g_free(self);
}
