#include "formats/parquet/rle.h"

#include "formats/parquet/values.h"
#include "formats/thrift/varint.h"

#define GROUP 8       /* Values that are packed together. */
#define MAX_GROUPS 63 /* In a packed run whose header is one byte. */
/* A repeat shorter than this saves less than the headers around it cost. */
#define MIN_REPEAT_BYTES 4
#define EACH_LANE UINT64_C(0x0001000100010001)

static char *reserve(Buffer *out, size_t count, unsigned bit_width)
{
    return buffer_reserve(out, (count / GROUP + 1) * (bit_width + 2) + VARINT_MAX_BYTES);
}

static char *put_repeat(char *out, uint16_t value, size_t count, unsigned bit_width)
{
    out = varint_put(out, count << 1);
    memcpy(out, &value, sizeof value);
    return out + (bit_width + 7) / 8;
}

static char packed_header(size_t groups)
{
    return (char)(groups << 1 | 1);
}

/* Closes the gaps between four 16-bit lanes. */
static inline uint64_t squeeze(uint64_t lanes, unsigned bit_width)
{
    const uint64_t even = UINT64_C(0x0000ffff0000ffff);
    const uint64_t pairs = (lanes & even) | (lanes & ~even) >> (16 - bit_width);
    return (pairs & UINT32_MAX) | (pairs >> 32) << (2 * bit_width);
}

static inline char *put_group(char *out, const uint16_t *group, unsigned bit_width)
{
    const uint64_t low = squeeze(load_word(group), bit_width), high = squeeze(load_word(group + 4), bit_width);
    const uint64_t first = low | high << (4 * bit_width - 1) << 1, second = high >> (64 - 4 * bit_width);
    memcpy(mempcpy(out, &first, sizeof first), &second, sizeof second);
    return out + bit_width;
}

static inline bool group_is_all(const uint16_t *group, uint16_t value)
{
    return ((load_word(group) ^ value * EACH_LANE) | (load_word(group + 4) ^ value * EACH_LANE)) == 0;
}

/* How often the first index repeats, or 0 if it is better packed. */
static inline size_t repeated_indices(const uint16_t *indices, size_t count, unsigned bit_width)
{
    size_t length = 0;
    while (length + GROUP <= count && group_is_all(indices + length, *indices))
        length += GROUP;
    if (length / GROUP * bit_width < MIN_REPEAT_BYTES)
        return 0;
    while (length < count && indices[length] == *indices)
        length++;
    return length;
}

void rle_append_indices(const uint16_t *indices, size_t count, unsigned bit_width, Buffer *out)
{
    char *at = reserve(out, count, bit_width);
    for (size_t done = 0; done < count;) {
        char *header = at++;
        size_t groups = 0, repeat = 0;
        for (; groups < MAX_GROUPS && done < count; groups++, done += GROUP) {
            if (G_UNLIKELY(count - done < GROUP)) {
                uint16_t last[GROUP] = {0};
                at = put_group(at, memcpy(last, indices + done, (count - done) * sizeof *last), bit_width);
                continue;
            }
            repeat = repeated_indices(indices + done, count - done, bit_width);
            if (repeat > 0)
                break;
            at = put_group(at, indices + done, bit_width);
        }
        *header = packed_header(groups);
        at -= groups == 0;
        if (repeat > 0)
            at = put_repeat(at, indices[done], repeat, bit_width);
        done += repeat;
    }
    buffer_end_at(out, at);
}

/* The bytes, of `size` whole ones, that repeat the first bit, or 0 if they are better packed. */
static inline size_t repeated_bytes(const uint8_t *bytes, size_t size)
{
    const uint64_t repeated = -(uint64_t)(*bytes & 1);
    size_t length = 0;
    while (length < size && load_word(bytes + length) == repeated)
        length += sizeof repeated;
    if (length < size)
        length += (size_t)__builtin_ctzll(load_word(bytes + length) ^ repeated) / 8;
    length = MIN(length, size);
    return length < MIN_REPEAT_BYTES ? 0 : length;
}

void rle_append_bits(const uint8_t *bits, size_t count, Buffer *out)
{
    char *at = reserve(out, count, 1);
    const size_t whole_bytes = count / GROUP;
    for (size_t done = 0; done * GROUP < count;) {
        char *header = at++;
        size_t groups = 0, repeat = 0;
        for (; groups < MAX_GROUPS && done * GROUP < count; groups++, done++) {
            repeat = repeated_bytes(bits + done, whole_bytes - done);
            if (repeat > 0)
                break;
            *at++ = (char)bits[done];
        }
        *header = packed_header(groups);
        at -= groups == 0;
        if (repeat > 0)
            at = put_repeat(at, bits[done] & 1, repeat * GROUP, 1);
        done += repeat;
    }
    buffer_end_at(out, at);
}
