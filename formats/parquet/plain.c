#include "formats/parquet/plain.h"

#include "formats/value/calendar.h"

#define NANOS_PER_MICRO 1000

static void put_booleans(char *restrict out, Values values)
{
    for (size_t i = 0; i < values.count; i++)
        out[i] = (char)values.integers[i];
}

static void put_int32s(char *restrict out, Values values)
{
    for (size_t i = 0; i < values.count; i++) {
        const int32_t value = (int32_t)values.integers[i];
        memcpy(out + i * sizeof value, &value, sizeof value);
    }
}

static void put_floats(char *restrict out, Values values)
{
    for (size_t i = 0; i < values.count; i++) {
        const float value = (float)values.reals[i];
        memcpy(out + i * sizeof value, &value, sizeof value);
    }
}

static void put_int96s(char *restrict out, Values values)
{
    for (size_t i = 0; i < values.count; i++) {
        const int64_t day = timestamp_day(values.integers[i]);
        const int64_t nanos = (values.integers[i] - day * MICROS_PER_DAY) * NANOS_PER_MICRO;
        const int32_t julian_day = (int32_t)(day + JULIAN_DAY_OF_1970);
        out = mempcpy(mempcpy(out, &nanos, sizeof nanos), &julian_day, sizeof julian_day);
    }
}

/* Stores whole words: the next value overwrites the excess. */
static void put_decimals(char *restrict out, Values values, size_t width)
{
    for (size_t i = 0; i < values.count; i++) {
        const uint64_t word = __builtin_bswap64((uint64_t)values.integers[i] << (64 - 8 * width));
        memcpy(out + i * width, &word, sizeof word);
    }
}

static void put_wide_decimals(char *restrict out, Values values, size_t width)
{
    for (size_t i = 0; i < values.count; i++) {
        const UInt128 value = (UInt128)values.wides[i] << (128 - 8 * width);
        const uint64_t words[] = {__builtin_bswap64((uint64_t)(value >> 64)), __builtin_bswap64((uint64_t)value)};
        memcpy(out + i * width, words, sizeof words);
    }
}

static void put_byte_arrays(char *restrict out, Values values)
{
    for (size_t i = 0; i < values.count; i++) {
        const char *value = values.bytes + values.offsets[i];
        const uint32_t size = values.offsets[i + 1] - values.offsets[i];
        out = mempcpy(out, &size, sizeof size);
        if (size <= BUFFER_SLACK)
            memcpy(out, value, BUFFER_SLACK); /* A fixed size needs no call and no branch. */
        else
            memcpy(out, value, size);
        out += size;
    }
}

/* Where a value starts, once all are encoded. */
static inline size_t plain_offset(const Leaf *leaf, const Values *values, size_t index)
{
    return index * leaf->width + (values->stored == STORED_BYTES ? values->offsets[index] - values->offsets[0] : 0);
}

size_t plain_size(const Leaf *leaf, const Values *values)
{
    return plain_offset(leaf, values, values->count);
}

void plain_append(const Leaf *leaf, const Values *values, Buffer *out)
{
    const size_t size = plain_size(leaf, values);
    char *room = buffer_reserve(out, size);
    out->size += size;
    switch (leaf->physical) {
    case PHYSICAL_BOOLEAN:
        put_booleans(room, *values);
        break;
    case PHYSICAL_INT32:
        put_int32s(room, *values);
        break;
    case PHYSICAL_INT64:
    case PHYSICAL_DOUBLE:
        memcpy(room, values->slots, size);
        break;
    case PHYSICAL_INT96:
        put_int96s(room, *values);
        break;
    case PHYSICAL_FLOAT:
        put_floats(room, *values);
        break;
    case PHYSICAL_BYTE_ARRAY:
        put_byte_arrays(room, *values);
        break;
    case PHYSICAL_FIXED_LEN_BYTE_ARRAY:
        (values->stored == STORED_WIDE ? put_wide_decimals : put_decimals)(room, *values, leaf->width);
        break;
    }
}

size_t plain_picked_size(const Leaf *leaf, const Values *entries, const uint16_t *indices, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += plain_offset(leaf, entries, indices[i] + 1U) - plain_offset(leaf, entries, indices[i]);
    return size;
}

void plain_append_picked(const Leaf *leaf, const Values *entries, const uint16_t *indices, size_t count, Buffer *out)
{
    g_auto(Buffer) all = {0};
    plain_append(leaf, entries, &all);
    for (size_t i = 0; i < count; i++) {
        const size_t start = plain_offset(leaf, entries, indices[i]);
        buffer_append(out, all.data + start, plain_offset(leaf, entries, indices[i] + 1U) - start);
    }
}

char *plain_pack_booleans(char *booleans, size_t count)
{
    const uint64_t low_bits_to_top_byte = 0x0102040810204080;
    memset(booleans + count, 0, sizeof(uint64_t));
    char *out = booleans;
    for (size_t i = 0; i < count; i += 8)
        *out++ = (char)(load_word(booleans + i) * low_bits_to_top_byte >> 56);
    return out;
}
