#include "formats/parquet/read/packed.h"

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

void bits_read(Bits *self, int64_t *out, size_t count)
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

bool runs_skip_equal(Runs *self, int64_t value, size_t count)
{
    Runs ahead = *self;
    if ((ahead.run_left == 0 && !start_run(&ahead)) || !ahead.repeats || ahead.repeated != value ||
        ahead.run_left < count)
        return false;
    ahead.run_left -= count;
    *self = ahead;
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
