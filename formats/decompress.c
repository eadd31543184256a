#include "formats/decompress.h"

#include <brotli/decode.h>
#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <lz4.h>
#include <lzma.h>
#include <snappy-c.h>
#include <zstd.h>

/* The most that one byte of input can stand for. */
#define SNAPPY_MAX_RATIO 22
#define LZ4_MAX_RATIO 255

/* What the highest level of xz needs. */
#define XZ_MAX_MEMORY ((uint64_t)65 << 20)

#define FIRST_ROOM ((size_t)2 << 20)
/* ISA-L, bzip2 and LZ4 count bytes in 32 bits. */
#define MAX_SIZE ((size_t)INT32_MAX)

struct Decompressor {
    Codec codec;
    bool for_hadoop;
    ZSTD_DCtx *zstd;
    struct inflate_state *inflate;
};

typedef struct {
    const char *data;
    size_t size;
    Buffer *out;
    size_t out_limit; /* Of out->size. */
} Block;

typedef enum { BLOCK_DONE, BLOCK_DAMAGED, BLOCK_TOO_LARGE } Outcome;

/* Room that doubles with the output. It reaches one byte past the limit, to show a block that is too large. */
static size_t reserve_more(const Block *block)
{
    const size_t room = MIN(MIN(MAX(block->out->size, FIRST_ROOM), MAX_SIZE), block->out_limit - block->out->size + 1);
    buffer_reserve(block->out, room);
    return room;
}

static Outcome copy(G_GNUC_UNUSED Decompressor *self, const Block *block)
{
    if (block->size > block->out_limit - block->out->size)
        return BLOCK_TOO_LARGE;
    buffer_append(block->out, block->data, block->size);
    return BLOCK_DONE;
}

static Outcome expand_snappy(G_GNUC_UNUSED Decompressor *self, const Block *block)
{
    size_t size;
    if (snappy_uncompressed_length(block->data, block->size, &size) != SNAPPY_OK ||
        size > block->size * SNAPPY_MAX_RATIO)
        return BLOCK_DAMAGED;
    if (size > block->out_limit - block->out->size)
        return BLOCK_TOO_LARGE;
    if (snappy_uncompress(block->data, block->size, buffer_reserve(block->out, size), &size) != SNAPPY_OK)
        return BLOCK_DAMAGED;
    block->out->size += size;
    return BLOCK_DONE;
}

static Outcome expand_zstd(Decompressor *self, const Block *block)
{
    if (!self->zstd)
        self->zstd = ZSTD_createDCtx();
    if (!self->zstd)
        return BLOCK_TOO_LARGE;
    ZSTD_DCtx_reset(self->zstd, ZSTD_reset_session_only);
    ZSTD_inBuffer input = {block->data, block->size, 0};
    while (block->out->size <= block->out_limit) {
        const size_t room = reserve_more(block);
        ZSTD_outBuffer output = {block->out->data + block->out->size, room, 0};
        const size_t wanted = ZSTD_decompressStream(self->zstd, &output, &input);
        if (ZSTD_isError(wanted))
            return BLOCK_DAMAGED;
        block->out->size += output.pos;
        if (input.pos == input.size && (wanted == 0 || output.pos < room))
            return wanted == 0 ? BLOCK_DONE : BLOCK_DAMAGED;
    }
    return BLOCK_TOO_LARGE;
}

static Outcome inflate_stream(struct inflate_state *state, const Block *block)
{
    while (block->out->size <= block->out_limit) {
        state->avail_out = (uint32_t)reserve_more(block);
        state->next_out = (uint8_t *)block->out->data + block->out->size;
        if (isal_inflate(state) != ISAL_DECOMP_OK)
            return BLOCK_DAMAGED;
        buffer_end_at(block->out, (char *)state->next_out);
        if (state->block_state == ISAL_BLOCK_FINISH)
            return BLOCK_DONE;
        if (state->avail_out > 0)
            return BLOCK_DAMAGED;
    }
    return BLOCK_TOO_LARGE;
}

/* Bytes after a raw stream are ignored: Python's Avro writers leave part of zlib's checksum there. */
static Outcome expand_deflate(Decompressor *self, const Block *block)
{
    if (!self->inflate)
        self->inflate = g_new0(struct inflate_state, 1);
    struct inflate_state *state = self->inflate;
    size_t left = block->size;
    Outcome outcome;
    do {
        isal_inflate_init(state);
        state->crc_flag = self->codec == CODEC_GZIP ? ISAL_GZIP : self->for_hadoop ? ISAL_ZLIB : ISAL_DEFLATE;
        state->next_in = (uint8_t *)block->data + block->size - left;
        state->avail_in = (uint32_t)left;
        outcome = inflate_stream(state, block);
        left = state->avail_in;
    } while (outcome == BLOCK_DONE && self->codec == CODEC_GZIP && left > 0);
    return outcome;
}

static Outcome expand_bzip2_stream(bz_stream *stream, const Block *block)
{
    while (block->out->size <= block->out_limit) {
        stream->avail_out = (unsigned)reserve_more(block);
        stream->next_out = block->out->data + block->out->size;
        const int status = BZ2_bzDecompress(stream);
        buffer_end_at(block->out, stream->next_out);
        if (status == BZ_STREAM_END)
            return BLOCK_DONE;
        if (status != BZ_OK || stream->avail_out > 0)
            return BLOCK_DAMAGED;
    }
    return BLOCK_TOO_LARGE;
}

static Outcome expand_bzip2(G_GNUC_UNUSED Decompressor *self, const Block *block)
{
    bz_stream stream = {.next_in = (char *)block->data, .avail_in = (unsigned)block->size};
    Outcome outcome;
    do {
        if (BZ2_bzDecompressInit(&stream, 0, 0) != BZ_OK)
            return BLOCK_TOO_LARGE;
        outcome = expand_bzip2_stream(&stream, block);
        BZ2_bzDecompressEnd(&stream);
    } while (outcome == BLOCK_DONE && stream.avail_in > 0);
    return outcome;
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lzma_stream, lzma_end)

static Outcome expand_xz(G_GNUC_UNUSED Decompressor *self, const Block *block)
{
    g_auto(lzma_stream) stream = {.next_in = (const uint8_t *)block->data, .avail_in = block->size};
    lzma_ret status = lzma_stream_decoder(&stream, XZ_MAX_MEMORY, LZMA_CONCATENATED);
    while (status == LZMA_OK && block->out->size <= block->out_limit) {
        stream.avail_out = reserve_more(block);
        stream.next_out = (uint8_t *)block->out->data + block->out->size;
        status = lzma_code(&stream, LZMA_FINISH);
        buffer_end_at(block->out, (char *)stream.next_out);
    }
    return status == LZMA_STREAM_END ? BLOCK_DONE : status == LZMA_OK ? BLOCK_TOO_LARGE : BLOCK_DAMAGED;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BrotliDecoderState, BrotliDecoderDestroyInstance)

static Outcome expand_brotli(G_GNUC_UNUSED Decompressor *self, const Block *block)
{
    g_autoptr(BrotliDecoderState) state = BrotliDecoderCreateInstance(NULL, NULL, NULL);
    const uint8_t *in = (const uint8_t *)block->data;
    size_t left = block->size;
    while (state && block->out->size <= block->out_limit) {
        size_t room = reserve_more(block);
        uint8_t *out = (uint8_t *)block->out->data + block->out->size;
        const BrotliDecoderResult result = BrotliDecoderDecompressStream(state, &left, &in, &room, &out, NULL);
        buffer_end_at(block->out, (char *)out);
        if (result != BROTLI_DECODER_RESULT_NEEDS_MORE_OUTPUT)
            return result == BROTLI_DECODER_RESULT_SUCCESS && left == 0 ? BLOCK_DONE : BLOCK_DAMAGED;
    }
    return BLOCK_TOO_LARGE;
}

static Outcome expand_lz4(G_GNUC_UNUSED Decompressor *self, const Block *block)
{
    const size_t room = MIN(MIN(block->out_limit - block->out->size, block->size * LZ4_MAX_RATIO), MAX_SIZE);
    const int size = LZ4_decompress_safe(block->data, buffer_reserve(block->out, room), (int)block->size, (int)room);
    if (size < 0)
        return BLOCK_DAMAGED;
    block->out->size += (size_t)size;
    return BLOCK_DONE;
}

static bool take_length(Block *rest, size_t *out_length)
{
    uint32_t length;
    if (rest->size < sizeof length)
        return false;
    memcpy(&length, rest->data, sizeof length);
    rest->data += sizeof length;
    rest->size -= sizeof length;
    *out_length = GUINT32_FROM_BE(length);
    return true;
}

/* A frame is the size of its content, then pieces that each start with their own compressed size. */
static bool expand_hadoop_frames(Decompressor *self, Block rest)
{
    while (rest.size > 0) {
        size_t content_size;
        if (!take_length(&rest, &content_size) || content_size > rest.out_limit - rest.out->size)
            return false;
        if (content_size == 0 && rest.size == 0)
            break;
        Block piece = {.out = rest.out, .out_limit = rest.out->size + content_size};
        do {
            if (!take_length(&rest, &piece.size) || piece.size > rest.size)
                return false;
            piece.data = rest.data;
            if ((self->codec == CODEC_SNAPPY ? expand_snappy : expand_lz4)(self, &piece) != BLOCK_DONE)
                return false;
            rest.data += piece.size;
            rest.size -= piece.size;
        } while (rest.out->size < piece.out_limit);
    }
    return true;
}

/* Arrow before version 2 wrote a bare block under this codec's name. */
static Outcome expand_lz4_hadoop(Decompressor *self, const Block *block)
{
    const size_t start = block->out->size;
    if (expand_hadoop_frames(self, *block))
        return BLOCK_DONE;
    block->out->size = start;
    return expand_lz4(self, block);
}

static Outcome expand_snappy_framed_or_raw(Decompressor *self, const Block *block)
{
    if (!self->for_hadoop)
        return expand_snappy(self, block);
    return expand_hadoop_frames(self, *block) ? BLOCK_DONE : BLOCK_DAMAGED;
}

static Outcome (*const expanders[])(Decompressor *self, const Block *block) = {
    [CODEC_UNSET] = copy,
    [CODEC_NONE] = copy,
    [CODEC_SNAPPY] = expand_snappy_framed_or_raw,
    [CODEC_GZIP] = expand_deflate,
    [CODEC_DEFLATE] = expand_deflate,
    [CODEC_ZSTD] = expand_zstd,
    [CODEC_BZIP2] = expand_bzip2,
    [CODEC_LZ4] = expand_lz4,
    [CODEC_LZ4_HADOOP] = expand_lz4_hadoop,
    [CODEC_XZ] = expand_xz,
    [CODEC_BROTLI] = expand_brotli,
};

Decompressor *decompressor_new(Codec codec)
{
    Decompressor *self = g_new0(Decompressor, 1);
    self->codec = codec;
    return self;
}

Decompressor *decompressor_new_for_hadoop(Codec codec)
{
    Decompressor *self = decompressor_new(codec);
    self->for_hadoop = true;
    return self;
}

bool decompressor_append(Decompressor *self, const void *data, size_t size, size_t limit, Buffer *out, GError **error)
{
    limit = MIN(limit, MAX_SIZE);
    const Block block = {.data = size > 0 ? data : "", .size = size, .out = out, .out_limit = out->size + limit};
    const Outcome outcome = size > MAX_SIZE ? BLOCK_TOO_LARGE : expanders[self->codec](self, &block);
    if (outcome == BLOCK_TOO_LARGE || out->size > block.out_limit)
        return fail(error, ERROR_FATAL, "a compressed block holds more than %zu bytes", limit);
    if (outcome == BLOCK_DAMAGED)
        return fail(error, ERROR_FATAL, "a %s block is cut or damaged", codec_name(self->codec));
    return true;
}

void decompressor_free(Decompressor *self)
{
    ZSTD_freeDCtx(self->zstd);
    g_free(self->inflate);
    g_free(self);
}
