#include "formats/parquet/read/decoder.h"

#include "formats/parquet/read/damage.h"

#define MAX_INDEX_BITS 32

static bool read_plain_numbers(Decoder *self, int64_t *out, size_t count)
{
    const size_t width = self->column->width;
    if (self->column->physical == PHYSICAL_BOOLEAN) {
        if (self->booleans.bit + count > 8 * self->input.left)
            return false;
        bits_read(&self->booleans, out, count);
        return true;
    }
    Cursor values;
    if (!cursor_take(&self->input, count * width, &values))
        return false;
    if (width == sizeof(int64_t)) {
        memcpy(out, values.at, values.left);
        return true;
    }
    for (size_t i = 0; i < count; i++) {
        int32_t value;
        memcpy(&value, values.at + i * sizeof value, sizeof value);
        out[i] = value;
    }
    return true;
}

static bool read_plain_slices(Decoder *self, Cursor *out, size_t count)
{
    const size_t width = self->column->width;
    Cursor input = self->input;
    for (size_t i = 0; i < count; i++) {
        if (!(width > 0 ? cursor_take(&input, width, &out[i]) : cursor_take_sized(&input, &out[i])))
            return false;
    }
    self->input = input;
    return true;
}

static bool read_plain(Decoder *self, RawValues *out, size_t count)
{
    return physical_is_sliced(self->column->physical) ? read_plain_slices(self, out->slices, count)
                                                      : read_plain_numbers(self, out->numbers, count);
}

static bool start_plain(Decoder *self, Cursor input)
{
    self->read = read_plain;
    self->input = input;
    self->booleans = (Bits){.start = input.at, .width = 1};
    size_t longest = self->column->width;
    if (self->column->physical == PHYSICAL_BYTE_ARRAY) {
        for (Cursor value; cursor_take_sized(&input, &value);)
            longest = MAX(longest, value.left);
    }
    self->longest = longest;
    return true;
}

bool decoder_set_dictionary(Decoder *self, Cursor input, size_t count)
{
    const FileColumn *column = self->column;
    const size_t least_width = column->physical == PHYSICAL_BYTE_ARRAY ? sizeof(uint32_t) : column->width;
    if (count > (least_width > 0 ? input.left / least_width : 8 * input.left))
        return false;
    start_plain(self, input);
    self->dictionary_count = count;
    self->dictionary_longest = self->longest;
    if (physical_is_sliced(column->physical))
        return read_plain_slices(self, (Cursor *)buffer_reserve(&self->dictionary, count * sizeof(Cursor)), count);
    return read_plain_numbers(self, (int64_t *)buffer_reserve(&self->dictionary, count * sizeof(int64_t)), count);
}

G_ALWAYS_INLINE static inline bool look_up(Decoder *self, const void *entries, size_t size, void *out, size_t count)
{
    int64_t indexes[STEP_ROWS];
    if (!runs_read(&self->runs, indexes, count))
        return false;
    const size_t limit = self->dictionary_count;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        if (G_UNLIKELY((size_t)indexes[i] >= limit))
            return false;
        memcpy((char *)out + i * size, (const char *)entries + (size_t)indexes[i] * size, size);
    }
    return true;
}

bool decoder_look_up(Decoder *self, const int64_t *entries, int64_t *out, size_t count)
{
    return look_up(self, entries, sizeof *out, out, count);
}

static bool read_indexed(Decoder *self, RawValues *out, size_t count)
{
    return physical_is_sliced(self->column->physical)
               ? look_up(self, self->dictionary.data, sizeof(Cursor), out->slices, count)
               : decoder_look_up(self, (const int64_t *)self->dictionary.data, out->numbers, count);
}

bool decoder_is_indexed(const Decoder *self)
{
    return self->read == read_indexed;
}

static bool start_indexed(Decoder *self, Cursor input)
{
    Cursor width;
    if (!cursor_take(&input, 1, &width))
        return false;
    self->read = read_indexed;
    self->runs = (Runs){.input = input, .bits.width = (uint8_t)*width.at};
    self->longest = self->dictionary_longest;
    return self->runs.bits.width <= MAX_INDEX_BITS;
}

static bool read_boolean_runs(Decoder *self, RawValues *out, size_t count)
{
    return runs_read(&self->runs, out->numbers, count);
}

static bool start_boolean_runs(Decoder *self, Cursor input)
{
    self->read = read_boolean_runs;
    self->runs = (Runs){.bits.width = 1};
    return self->column->physical == PHYSICAL_BOOLEAN && cursor_take_sized(&input, &self->runs.input);
}

static bool read_delta_integers(Decoder *self, RawValues *out, size_t count)
{
    if (!deltas_read(&self->deltas, out->numbers, count))
        return false;
    for (size_t i = 0; self->column->physical == PHYSICAL_INT32 && i < count; i++)
        out->numbers[i] = (int32_t)out->numbers[i];
    return true;
}

static bool start_delta_integers(Decoder *self, Cursor input)
{
    self->read = read_delta_integers;
    return (self->column->physical == PHYSICAL_INT32 || self->column->physical == PHYSICAL_INT64) &&
           deltas_start(&self->deltas, input);
}

/* Runs through a list of lengths, to move `input` past it and add the greatest to `longest`. */
static bool start_lengths(Decoder *self, Deltas *lengths, Cursor *input, size_t max_count)
{
    if (!deltas_start(lengths, *input) || lengths->left > max_count)
        return false;
    Deltas ahead = *lengths;
    uint32_t longest = 0;
    while (ahead.left > 0) {
        int64_t some[STEP_ROWS];
        const size_t count = MIN(ahead.left, STEP_ROWS);
        if (!deltas_read(&ahead, some, count))
            return false;
        for (size_t i = 0; i < count; i++)
            longest = MAX(longest, (uint32_t)some[i]);
    }
    self->longest += longest;
    *input = ahead.input;
    return true;
}

static bool read_delta_lengths(Decoder *self, RawValues *out, size_t count)
{
    int64_t lengths[STEP_ROWS];
    if (!deltas_read(&self->deltas, lengths, count))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!cursor_take(&self->input, (uint32_t)lengths[i], &out->slices[i]))
            return false;
    }
    return true;
}

static bool start_delta_lengths(Decoder *self, Cursor input, size_t max_count)
{
    self->read = read_delta_lengths;
    self->input = input;
    return start_lengths(self, &self->deltas, &self->input, max_count);
}

/* Each value is the start of the one before it, then a suffix. */
static bool read_prefixed(Decoder *self, RawValues *out, size_t count)
{
    int64_t prefixes[STEP_ROWS];
    if (!deltas_read(&self->prefixes, prefixes, count) || !read_delta_lengths(self, out, count))
        return false;
    size_t total = 0;
    for (size_t i = 0, size = self->previous_size; i < count; i++) {
        if ((uint32_t)prefixes[i] > size)
            return false;
        size = (uint32_t)prefixes[i] + out->slices[i].left;
        if (self->column->width > 0 && size != self->column->width)
            return false;
        total += size;
    }

    Buffer *rebuilt = &self->rebuilt;
    char *end = buffer_reserve(rebuilt, 0);
    memmove(rebuilt->data, end - self->previous_size, self->previous_size);
    rebuilt->size = self->previous_size;
    end = buffer_reserve(rebuilt, total);
    for (size_t i = 0; i < count; i++) {
        char *value = end;
        end = mempcpy(value, value - self->previous_size, (uint32_t)prefixes[i]);
        end = mempcpy(end, out->slices[i].at, out->slices[i].left);
        self->previous_size = (size_t)(end - value);
        out->slices[i] = (Cursor){value, self->previous_size};
    }
    buffer_end_at(rebuilt, end);
    return true;
}

static bool start_prefixed(Decoder *self, Cursor input, size_t max_count)
{
    if (self->column->physical < PHYSICAL_BYTE_ARRAY || !start_lengths(self, &self->prefixes, &input, max_count) ||
        !start_delta_lengths(self, input, max_count))
        return false;
    self->read = read_prefixed;
    return true;
}

/* The page has every value's first byte, then every second byte, and so on. */
static bool start_split(Decoder *self, Cursor input)
{
    const size_t width = self->column->width;
    if (width == 0 || input.left % width != 0)
        return false;
    const size_t count = input.left / width;
    char *plain = buffer_reserve(&self->rebuilt, input.left);
    for (size_t byte = 0; byte < width; byte++) {
        for (size_t i = 0; i < count; i++)
            plain[i * width + byte] = input.at[byte * count + i];
    }
    return start_plain(self, (Cursor){plain, input.left});
}

bool decoder_start_page(Decoder *self, int64_t encoding, Cursor input, size_t max_count, GError **error)
{
    self->longest = self->rebuilt.size = self->previous_size = 0;
    bool started;
    /* A page of NULLs may lack even its encoding's header. */
    switch (input.left == 0 ? ENCODING_PLAIN : encoding) {
    case ENCODING_PLAIN:
        started = start_plain(self, input);
        break;
    case ENCODING_PLAIN_DICTIONARY:
    case ENCODING_RLE_DICTIONARY:
        started = start_indexed(self, input);
        break;
    case ENCODING_RLE:
        started = start_boolean_runs(self, input);
        break;
    case ENCODING_DELTA_BINARY_PACKED:
        started = start_delta_integers(self, input);
        break;
    case ENCODING_DELTA_LENGTH_BYTE_ARRAY:
        started = self->column->physical == PHYSICAL_BYTE_ARRAY && start_delta_lengths(self, input, max_count);
        break;
    case ENCODING_DELTA_BYTE_ARRAY:
        started = start_prefixed(self, input, max_count);
        break;
    case ENCODING_BYTE_STREAM_SPLIT:
        started = start_split(self, input);
        break;
    default:
        return fail(error, ERROR_FATAL,
                    "Parquet's encoding number %" G_GINT64_FORMAT " is not supported" REWRITE_HINT
                    "with the writer's default encodings",
                    encoding);
    }
    return started || fail_damaged(error, "a page does not follow its encoding");
}

void decoder_release(Decoder *self)
{
    buffer_release(&self->rebuilt);
    buffer_release(&self->dictionary);
}
