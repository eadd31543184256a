#include "formats/batch_rows.h"

#include "formats/bitmap.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Rows that follow each other for this long, on average, are quicker to copy together. */
#define LONG_RANGE 16

static void append_values(Column *to, size_t first, const Column *from, const uint32_t *rows, size_t count)
{
    if (from->stored == STORED_BYTES) {
        for (size_t i = 0; i < count; i++) {
            size_t size;
            const char *bytes = column_bytes(from, rows[i], &size);
            column_set_bytes(to, first + i, bytes, size);
        }
    } else if (from->stored == STORED_WIDE) {
        for (size_t i = 0; i < count; i++)
            to->wides[first + i] = from->wides[rows[i]];
    } else {
        for (size_t i = 0; i < count; i++)
            memcpy(&to->integers[first + i], &from->integers[rows[i]], sizeof(int64_t));
    }
}

static void append_range(Column *to, size_t at, const Column *from, size_t first, size_t count)
{
    if (from->stored == STORED_BYTES) {
        const uint32_t *restrict offsets = from->offsets + first;
        uint32_t *restrict moved = to->offsets + at;
        const uint32_t shift = (uint32_t)to->bytes.size - offsets[0];
        for (size_t i = 1; i <= count; i++)
            moved[i] = offsets[i] + shift;
        buffer_append(&to->bytes, from->bytes.data + offsets[0], offsets[count] - offsets[0]);
    } else if (from->stored == STORED_WIDE) {
        memcpy(to->wides + at, from->wides + first, count * sizeof(Int128));
    } else {
        memcpy(to->integers + at, from->integers + first, count * sizeof(int64_t));
    }
    for (size_t done = 0, size; from->null_count > 0 && done < count; done += size) {
        size = MIN(bitmap_piece(first + done, count - done), bitmap_piece(at + done, count - done));
        to->null_count += bitmap_keep(to->validity, at + done, size, bitmap_get(from->validity, first + done, size));
    }
}

void batch_append_range(Batch *to, const Batch *from, const size_t *columns, size_t first, size_t count)
{
    for (size_t i = 0; i < to->schema->count; i++)
        append_range(&to->columns[i], to->row_count, &from->columns[columns ? columns[i] : i], first, count);
    to->row_count += count;
}

static size_t count_ranges(const uint32_t *rows, size_t count)
{
    size_t ranges = 1;
    for (size_t i = 1; i < count; i++)
        ranges += rows[i] != rows[i - 1] + 1;
    return ranges;
}

static void append_ranges(Batch *to, const Batch *from, const size_t *columns, const uint32_t *rows, size_t count)
{
    for (size_t start = 0, end = 1; start < count; end++) {
        if (end < count && rows[end] == rows[end - 1] + 1)
            continue;
        batch_append_range(to, from, columns, rows[start], end - start);
        start = end;
    }
}

void batch_append_rows(Batch *to, const Batch *from, const size_t *columns, const uint32_t *rows, size_t count)
{
    if (count_ranges(rows, count) * LONG_RANGE <= count) {
        append_ranges(to, from, columns, rows, count);
        return;
    }
    const size_t first = to->row_count;
    for (size_t index = 0; index < to->schema->count; index++) {
        const Column *source = &from->columns[columns ? columns[index] : index];
        Column *column = &to->columns[index];
        append_values(column, first, source, rows, count);
        for (size_t i = 0; source->null_count > 0 && i < count; i++) {
            const unsigned is_null = !column_is_valid(source, rows[i]);
            column->validity[(first + i) / 8] &= (uint8_t) ~(is_null << ((first + i) % 8));
            column->null_count += is_null;
        }
    }
    to->row_count += count;
}

size_t batch_bytes(const Batch *self)
{
    size_t size = 0;
    for (size_t i = 0; i < self->schema->count; i++)
        size += self->columns[i].bytes.size;
    return size;
}

static inline UInt128 hash_value(const void *data, size_t size, uint64_t seed)
{
    const XXH128_hash_t hash = XXH3_128bits_withSeed(data, size, seed);
    return (UInt128)hash.high64 << 64 | hash.low64;
}

/* Returns the scale that is left. */
static inline unsigned drop_zeros(Int128 *unscaled, unsigned scale)
{
    for (; scale > 0 && *unscaled != (int64_t)*unscaled && *unscaled % 10 == 0; scale--)
        *unscaled /= 10;
    for (; scale > 0 && *unscaled == (int64_t)*unscaled && (int64_t)*unscaled % 10 == 0; scale--)
        *unscaled = (int64_t)*unscaled / 10;
    return scale;
}

/* Each value is hashed with its column's name, and the row's hash is the sum: so the columns' order does not count. */
static void add_column(const Column *column, uint64_t seed, size_t count, UInt128 *hashes)
{
    for (size_t row = 0; row < count; row++) {
        if (!column_is_valid(column, row))
            continue;
        if (column->stored == STORED_BYTES) {
            size_t size;
            const char *bytes = column_bytes(column, row, &size);
            hashes[row] += hash_value(bytes, size, seed);
        } else {
            Int128 value = column->stored == STORED_WIDE ? column->wides[row] : column->integers[row];
            const unsigned scale = column->type.id == TYPE_DECIMAL ? drop_zeros(&value, column->type.scale) : 0;
            const uint64_t halves[] = {GUINT64_TO_LE((uint64_t)value), GUINT64_TO_LE((uint64_t)(value >> 64))};
            hashes[row] += hash_value(halves, sizeof halves, seed + scale);
        }
    }
}

void batch_hash_rows(const Batch *self, const size_t *columns, size_t column_count, UInt128 *out_hashes)
{
    memset(out_hashes, 0, self->row_count * sizeof *out_hashes);
    for (size_t i = 0; i < column_count; i++) {
        const char *name = self->schema->fields[columns[i]].source_name;
        add_column(&self->columns[columns[i]], XXH3_64bits(name, strlen(name)), self->row_count, out_hashes);
    }
}
