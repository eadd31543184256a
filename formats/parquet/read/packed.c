#include "formats/parquet/read/packed.h"

#include "formats/bitmap.h"
#include "formats/types.h"

/* A value may start at any bit of its first byte. */
#define MAX_WIDTH_IN_ONE_WORD 57
#define MAX_WIDTH 64

static bool take_varint(Cursor *input, uint64_t *out_value)
{
    *out_value = 0;
    Cursor byte;
    for (unsigned shift = 0; shift < 64 && cursor_take(input, 1, &byte); shift += 7) {
        *out_value |= (uint64_t)(*byte.at & 0x7f) << shift;
        if (!(*byte.at & 0x80))
            return true;
    }
    return false;
}

static bool take_zigzag(Cursor *input, uint64_t *out_value)
{
    const bool taken = take_varint(input, out_value);
    *out_value = (*out_value >> 1) ^ -(*out_value & 1);
    return taken;
}

static void read_one_by_one(Bits *self, int64_t *out, size_t count)
{
    const char *start = self->start;
    const unsigned width = self->width;
    const uint64_t mask = (uint64_t)(((UInt128)1 << width) - 1);
    size_t bit = self->bit;
    if (width <= MAX_WIDTH_IN_ONE_WORD) {
        for (size_t i = 0; i < count; i++, bit += width) {
            uint64_t word;
            memcpy(&word, start + bit / 8, sizeof word);
            out[i] = (int64_t)(word >> bit % 8 & mask);
        }
    } else {
        for (size_t i = 0; i < count; i++, bit += width) {
            UInt128 words;
            memcpy(&words, start + bit / 8, sizeof words);
            out[i] = (int64_t)((uint64_t)(words >> bit % 8) & mask);
        }
    }
    self->bit = bit;
}

/* Eight values take a whole number of bytes, so with a constant width every shift is a constant. */
G_ALWAYS_INLINE static inline void unpack_groups(const char *at, unsigned width, int64_t *restrict out, size_t groups)
{
    for (; groups > 0; groups--, at += width, out += 8) {
#pragma GCC unroll 8
        for (unsigned i = 0; i < 8; i++)
            out[i] = (int64_t)(load_word(at + i * width / 8) >> i * width % 8 & bitmap_mask(width));
    }
}

#define UNPACK(width)                                                                                                  \
    case width:                                                                                                        \
        unpack_groups(at, width, out, groups);                                                                         \
        break;
#define UNPACK_FOUR(first) UNPACK(first) UNPACK((first) + 1) UNPACK((first) + 2) UNPACK((first) + 3)

/* Returns how many it has read: none for a width that dictionaries hardly reach. */
static size_t read_groups(Bits *self, int64_t *out, size_t groups)
{
    const char *at = self->start + self->bit / 8;
    switch (self->width) {
        UNPACK_FOUR(1)
        UNPACK_FOUR(5)
        UNPACK_FOUR(9)
        UNPACK_FOUR(13)
        UNPACK_FOUR(17)
    default:
        return 0;
    }
    self->bit += groups * 8 * self->width;
    return groups * 8;
}

void bits_read(Bits *self, int64_t *out, size_t count)
{
    size_t done = 0;
    for (; done < count && self->bit % 8 != 0; done++)
        read_one_by_one(self, out + done, 1);
    done += read_groups(self, out + done, (count - done) / 8);
    read_one_by_one(self, out + done, count - done);
}

static bool start_run(Runs *self)
{
    uint64_t header;
    if (!take_varint(&self->input, &header) || header > UINT32_MAX)
        return false;
    const unsigned width = self->bits.width;
    const size_t length = header >> 1;
    self->repeats = !(header & 1);
    /* Some writers leave out the padding of the last group of eight. */
    const size_t size = self->repeats ? (width + 7) / 8 : MIN(length * width, self->input.left);
    Cursor run;
    if (!cursor_take(&self->input, size, &run))
        return false;
    if (self->repeats) {
        self->run_left = length;
        self->repeated = 0;
        memcpy(&self->repeated, run.at, size);
    } else {
        self->run_left = size == length * width ? length * 8 : size * 8 / width;
        self->bits = (Bits){.start = run.at, .width = width};
    }
    return true;
}

bool runs_read(Runs *self, int64_t *out, size_t count)
{
    while (count > 0) {
        if (self->run_left == 0 && !start_run(self))
            return false;
        const size_t taken = MIN(count, self->run_left);
        if (self->repeats) {
            const int64_t value = self->repeated;
            for (size_t i = 0; i < taken; i++)
                out[i] = value;
        } else {
            bits_read(&self->bits, out, taken);
        }
        self->run_left -= taken;
        out += taken;
        count -= taken;
    }
    return true;
}

bool runs_read_validity(Runs *self, uint8_t *validity, size_t first, size_t count, size_t *out_nulls)
{
    size_t nulls = 0;
    for (size_t at = first, end = first + count, taken; at < end; at += taken, self->run_left -= taken) {
        if (self->run_left == 0 && (!start_run(self) || (self->repeats && self->repeated > 1)))
            return false;
        taken = MIN(end - at, self->run_left);
        if (taken == 0 || (self->repeats && self->repeated))
            continue;
        taken = bitmap_piece(at, MIN(taken, MAX_WIDTH_IN_ONE_WORD));
        const uint64_t bits =
            self->repeats ? 0 : load_word(self->bits.start + self->bits.bit / 8) >> self->bits.bit % 8;
        self->bits.bit += taken;
        nulls += bitmap_keep(validity, at, taken, bits);
    }
    *out_nulls = nulls;
    return true;
}

bool deltas_start(Deltas *self, Cursor input)
{
    *self = (Deltas){.input = input};
    uint64_t block_size;
    if (!take_varint(&self->input, &block_size) || !take_varint(&self->input, &self->miniblock_count) ||
        !take_varint(&self->input, &self->left) || !take_zigzag(&self->input, &self->last) ||
        self->miniblock_count == 0 || block_size == 0 || block_size > UINT32_MAX)
        return false;
    self->miniblock_size = block_size / self->miniblock_count;
    return block_size % self->miniblock_count == 0 && self->miniblock_size % 8 == 0;
}

static bool start_miniblock(Deltas *self)
{
    if (self->widths.left == 0 && !(take_zigzag(&self->input, &self->min_delta) &&
                                    cursor_take(&self->input, self->miniblock_count, &self->widths)))
        return false;
    Cursor byte, packed;
    if (!cursor_take(&self->widths, 1, &byte))
        return false;
    const unsigned width = (uint8_t)*byte.at;
    if (width > MAX_WIDTH || !cursor_take(&self->input, self->miniblock_size / 8 * width, &packed))
        return false;
    self->bits = (Bits){.start = packed.at, .width = width};
    self->miniblock_left = self->miniblock_size;
    return true;
}

bool deltas_read(Deltas *self, int64_t *out, size_t count)
{
    if (count > self->left)
        return false;
    self->left -= count;
    if (count > 0 && !self->gave_first) {
        self->gave_first = true;
        *out++ = (int64_t)self->last;
        count--;
    }
    while (count > 0) {
        if (self->miniblock_left == 0 && !start_miniblock(self))
            return false;
        const size_t taken = MIN(count, self->miniblock_left);
        bits_read(&self->bits, out, taken);
        const uint64_t min_delta = self->min_delta;
        uint64_t value = self->last;
        for (size_t i = 0; i < taken; i++) {
            value += min_delta + (uint64_t)out[i];
            out[i] = (int64_t)value;
        }
        self->last = value;
        self->miniblock_left -= taken;
        out += taken;
        count -= taken;
    }
    return true;
}
