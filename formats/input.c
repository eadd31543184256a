#include "formats/input.h"

#include "formats/checksum.h"
#include "formats/decompress.h"

#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <zstd.h>

#define FETCH_SIZE ((size_t)4 << 20)
/* What is added at a time, so that it is still in the processor's cache when it is parsed. */
#define STEP_SIZE ((size_t)256 << 10)
/* Skipped bytes that stay in the buffer, as ISA-L can take this many past the end of a stream. */
#define HISTORY 8
/* Hadoop's pieces are as large as a buffer of 256 kB by default. */
#define MAX_PIECE_SIZE ((size_t)64 << 20)

struct Input {
    Buffer buffer;
    size_t at; /* In `buffer`. */
    uint64_t offset;
    bool ended;
    Input *scout;
    bool is_scout; /* Its source is borrowed. */

    /* Without a codec. */
    Source *source;
    uint64_t fetched;
    uint64_t end;
    size_t fetch_size;
    GBytes *chunk;
    size_t chunk_left;

    /* With one. */
    Input *packed;
    Codec codec;
    bool in_stream;
    ZSTD_DCtx *zstd;
    struct inflate_state *inflate;
    bz_stream bzip2;
    Decompressor *pieces;
    size_t frame_left;
};

static size_t largest_fetch(const Source *source)
{
    return source->is_near ? STEP_SIZE : FETCH_SIZE;
}

static bool copy_more(Input *self, GError **error)
{
    if (self->chunk_left == 0 && self->fetched < self->end) {
        const size_t size = MIN(self->end - self->fetched, self->fetch_size);
        self->fetch_size = MIN(2 * self->fetch_size, largest_fetch(self->source));
        g_clear_pointer(&self->chunk, g_bytes_unref);
        self->chunk = source_read(self->source, self->fetched, size, error);
        if (!self->chunk)
            return false;
        self->fetched += size;
        self->chunk_left = size;
    }
    if (self->chunk_left > 0) {
        size_t size;
        const char *data = g_bytes_get_data(self->chunk, &size);
        const size_t step = MIN(self->chunk_left, STEP_SIZE);
        buffer_append(&self->buffer, data + size - self->chunk_left, step);
        self->chunk_left -= step;
    }
    self->ended = self->chunk_left == 0 && self->fetched == self->end;
    return true;
}

/* Each of these takes some of `packed`, fills some of the room in the buffer, and says if the stream goes on. */

static bool expand_zstd(Input *self, Window packed)
{
    if (!self->zstd)
        self->zstd = ZSTD_createDCtx();
    if (!self->zstd)
        return false;
    ZSTD_inBuffer input = {packed.data, packed.size, 0};
    ZSTD_outBuffer output = {buffer_reserve(&self->buffer, STEP_SIZE), STEP_SIZE, 0};
    const size_t wanted = ZSTD_decompressStream(self->zstd, &output, &input);
    self->buffer.size += output.pos;
    input_skip(self->packed, input.pos);
    self->in_stream = wanted > 0;
    return !ZSTD_isError(wanted);
}

static bool expand_deflate(Input *self, Window packed)
{
    if (!self->inflate)
        self->inflate = g_new0(struct inflate_state, 1);
    struct inflate_state *state = self->inflate;
    if (!self->in_stream) {
        isal_inflate_init(state);
        state->crc_flag = self->codec == CODEC_GZIP ? ISAL_GZIP : ISAL_ZLIB;
    }
    state->next_in = (uint8_t *)packed.data;
    state->avail_in = (uint32_t)packed.size;
    state->next_out = (uint8_t *)buffer_reserve(&self->buffer, STEP_SIZE);
    state->avail_out = STEP_SIZE;
    if (isal_inflate(state) != ISAL_DECOMP_OK)
        return false;
    buffer_end_at(&self->buffer, (char *)state->next_out);
    input_skip(self->packed, packed.size - state->avail_in);
    self->in_stream = state->block_state != ISAL_BLOCK_FINISH;
    if (!self->in_stream) {
        self->packed->at -= (size_t)state->read_in_length / 8;
        self->packed->offset -= (size_t)state->read_in_length / 8;
    }
    return true;
}

static bool expand_bzip2(Input *self, Window packed)
{
    bz_stream *stream = &self->bzip2;
    if (!self->in_stream && BZ2_bzDecompressInit(stream, 0, 0) != BZ_OK)
        return false;
    stream->next_in = packed.data;
    stream->avail_in = (unsigned)packed.size;
    stream->next_out = buffer_reserve(&self->buffer, STEP_SIZE);
    stream->avail_out = STEP_SIZE;
    const int status = BZ2_bzDecompress(stream);
    buffer_end_at(&self->buffer, stream->next_out);
    input_skip(self->packed, packed.size - stream->avail_in);
    self->in_stream = status != BZ_STREAM_END;
    return (self->in_stream ? status : BZ2_bzDecompressEnd(stream)) == BZ_OK;
}

static size_t leading_length(Window packed)
{
    uint32_t length = UINT32_MAX;
    if (packed.size >= sizeof length)
        memcpy(&length, packed.data, sizeof length);
    return GUINT32_FROM_BE(length);
}

/* A frame is the size of its content, then pieces that each start with their own compressed size. */
static bool expand_hadoop_frame(Input *self, Window packed)
{
    const size_t length = leading_length(packed), start = self->buffer.size;
    if (packed.size < 4 + (self->in_stream ? length : 0))
        return false;
    input_skip(self->packed, 4);
    if (self->in_stream) {
        if (!decompressor_append(self->pieces, packed.data + 4, length, MIN(self->frame_left, MAX_PIECE_SIZE),
                                 &self->buffer, NULL))
            return false;
        input_skip(self->packed, length);
        self->frame_left -= self->buffer.size - start;
    } else {
        self->frame_left = length;
    }
    self->in_stream = self->frame_left > 0;
    return true;
}

static const struct {
    const char *extension;
    bool (*expand)(Input *self, Window packed);
} codecs[] = {
    [CODEC_SNAPPY] = {".snappy", expand_hadoop_frame},
    [CODEC_GZIP] = {".gz", expand_deflate},
    [CODEC_DEFLATE] = {".deflate", expand_deflate},
    [CODEC_ZSTD] = {".zst", expand_zstd},
    [CODEC_BZIP2] = {".bz2", expand_bzip2},
    [CODEC_LZ4] = {".lz4", expand_hadoop_frame},
    [CODEC_LZ4_HADOOP] = {".lz4", expand_hadoop_frame},
};

Codec codec_of_text_file(const char *name)
{
    const char *dot = strrchr(name, '.');
    for (Codec codec = CODEC_NONE; dot && codec < G_N_ELEMENTS(codecs); codec++) {
        if (codecs[codec].extension && g_ascii_strcasecmp(dot, codecs[codec].extension) == 0)
            return codec;
    }
    return CODEC_NONE;
}

static bool expand_more(Input *self, GError **error)
{
    Window packed;
    if (!input_peek(self->packed, STEP_SIZE / 2, &packed, error))
        return false;
    if (self->pieces && self->in_stream &&
        !input_peek(self->packed, 4 + MIN(leading_length(packed), MAX_PIECE_SIZE), &packed, error))
        return false;
    const uint64_t taken = self->packed->offset;
    self->ended = packed.size == 0 && !self->in_stream && taken > 0;
    if (self->ended)
        return true;

    const size_t start = self->buffer.size;
    if (!codecs[self->codec].expand(self, packed) ||
        (self->in_stream && self->buffer.size == start && self->packed->offset == taken))
        return fail(error, ERROR_FATAL, "the file is cut or damaged, or is not compressed with %s%s",
                    codec_name(self->codec), self->pieces ? " in Hadoop's frames" : "");
    return true;
}

static void drop_skipped(Input *self)
{
    Buffer *buffer = &self->buffer;
    const size_t dropped = self->at - MIN(self->at, HISTORY);
    buffer->size -= dropped;
    self->at -= dropped;
    memmove(buffer->data, buffer->data + dropped, buffer->size);
    if (buffer->capacity > FETCH_SIZE && buffer->size < buffer->capacity / 4) {
        buffer->capacity = 0;
        buffer_grow(buffer, STEP_SIZE);
    }
}

bool input_peek(Input *self, size_t size, Window *out_window, GError **error)
{
    if (self->buffer.size - self->at < size && !self->ended)
        drop_skipped(self);
    while (self->buffer.size - self->at < size && !self->ended) {
        if (!(self->packed ? expand_more(self, error) : copy_more(self, error)))
            return false;
    }
    *out_window = (Window){self->buffer.data + self->at, self->buffer.size - self->at, self->ended};
    return true;
}

void input_skip(Input *self, size_t size)
{
    self->at += size;
    self->offset += size;
}

uint64_t input_offset(const Input *self)
{
    return self->offset;
}

Input *input_new(Source *source, Codec codec)
{
    Input *self = g_new0(Input, 1);
    buffer_grow(&self->buffer, 0);
    self->codec = codec;
    self->end = source->size;
    self->fetch_size = largest_fetch(source);
    if (codecs[codec].expand)
        self->packed = input_new(source, CODEC_NONE);
    else
        self->source = source;
    if (codecs[codec].expand == expand_hadoop_frame)
        self->pieces = decompressor_new(codec == CODEC_SNAPPY ? CODEC_SNAPPY : CODEC_LZ4);
    return self;
}

void input_narrow(Input *self, uint64_t start, uint64_t end)
{
    self->fetched = start;
    self->end = end;
}

void input_sip(Input *self)
{
    (self->packed ? self->packed : self)->fetch_size = STEP_SIZE / 4;
}

/* A compressed file cannot be entered in the middle, so its scout is kept, and catches up. */
Input *input_scout(Input *self, GError **error)
{
    if (!self->packed || (self->scout && self->scout->offset > self->offset))
        g_clear_pointer(&self->scout, input_free);
    if (!self->scout) {
        self->scout = input_new(checksum_bypass((self->packed ? self->packed : self)->source), self->codec);
        (self->packed ? self->scout->packed : self->scout)->is_scout = true;
    }
    Input *scout = self->scout;
    if (!self->packed) {
        input_narrow(scout, self->fetched - self->chunk_left - (self->buffer.size - self->at), self->end);
        scout->offset = self->offset;
    }
    for (Window window = {0}; scout->offset < self->offset && !window.is_last;) {
        if (!input_peek(scout, 1, &window, error))
            return NULL;
        input_skip(scout, MIN(window.size, self->offset - scout->offset));
    }
    return scout;
}

void input_free(Input *self)
{
    buffer_release(&self->buffer);
    g_clear_pointer(&self->scout, input_free);
    if (!self->is_scout)
        g_clear_pointer(&self->source, source_free);
    g_clear_pointer(&self->chunk, g_bytes_unref);
    g_clear_pointer(&self->packed, input_free);
    g_clear_pointer(&self->pieces, decompressor_free);
    ZSTD_freeDCtx(self->zstd);
    g_free(self->inflate);
    if (self->bzip2.state)
        BZ2_bzDecompressEnd(&self->bzip2);
    g_free(self);
}
