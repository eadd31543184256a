#include "formats/codec.h"

#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <lz4.h>
#include <snappy-c.h>
#include <zstd.h>

/* The quickest levels that still search for matches. */
#define ZSTD_LEVEL 1
#define DEFLATE_LEVEL 1
/* In units of 100 kB, each of which takes 800 kB of memory. */
#define BZIP2_BLOCK_SIZE 4

/* ISA-L and bzip2 count bytes in 32 bits, and a stream's output should not pile up. */
#define PIECE_SIZE ((size_t)256 << 10)
/* Hadoop unpacks Snappy and LZ4 in buffers of 256 kB, which must also hold a piece that grew. */
#define FRAME_SIZE ((size_t)192 << 10)

struct Compressor {
    Codec codec;
    bool for_hadoop;
    bool in_stream;    /* Some input has been taken, and not yet the last. */
    size_t block_size; /* Of a block that comes in several calls; otherwise zero. */
    ZSTD_CCtx *zstd;
    struct isal_zstream *deflate;
    uint8_t *deflate_memory;
    bz_stream bzip2;
};

/* Takes all of `data`, and appends whatever output is ready. `last` ends the stream, after which another may begin. */
typedef bool (*Compress)(Compressor *self, const char *data, size_t size, bool last, Buffer *out);

static bool copy(G_GNUC_UNUSED Compressor *self, const char *data, size_t size, G_GNUC_UNUSED bool last, Buffer *out)
{
    buffer_append(out, data, size);
    return true;
}

/* A raw Snappy block is its size as a varint, then elements that refer only backwards. So the elements of several
 * blocks join into one. */
static void join_snappy(const Compressor *self, Buffer *out, size_t start)
{
    char size[10], *size_end = size;
    for (size_t rest = self->in_stream ? 0 : self->block_size; rest > 0; rest >>= 7)
        *size_end++ = (char)((rest & 0x7f) | (rest >= 0x80 ? 0x80 : 0));
    const size_t new_length = (size_t)(size_end - size);
    buffer_reserve(out, new_length);
    char *block = out->data + start;
    size_t old_length = 1;
    while (block[old_length - 1] & 0x80)
        old_length++;
    memmove(block + new_length, block + old_length, out->size - start - old_length);
    memcpy(block, size, new_length);
    out->size = out->size - old_length + new_length;
}

static bool compress_snappy(Compressor *self, const char *data, size_t size, G_GNUC_UNUSED bool last, Buffer *out)
{
    size_t room = snappy_max_compressed_length(size);
    if (MAX(size, self->block_size) > UINT32_MAX ||
        snappy_compress(data, size, buffer_reserve(out, room), &room) != SNAPPY_OK)
        return false;
    out->size += room;
    if (self->block_size > 0)
        join_snappy(self, out, out->size - room);
    return true;
}

static bool compress_lz4(G_GNUC_UNUSED Compressor *self, const char *data, size_t size, G_GNUC_UNUSED bool last,
                         Buffer *out)
{
    const int room = LZ4_compressBound((int)size);
    const int packed = LZ4_compress_default(data, buffer_reserve(out, (size_t)room), (int)size, room);
    out->size += (size_t)packed;
    return packed > 0;
}

static bool compress_zstd(Compressor *self, const char *data, size_t size, bool last, Buffer *out)
{
    if (!self->zstd) {
        self->zstd = ZSTD_createCCtx();
        if (!self->zstd)
            return false;
        ZSTD_CCtx_setParameter(self->zstd, ZSTD_c_compressionLevel, ZSTD_LEVEL);
        ZSTD_CCtx_setParameter(self->zstd, ZSTD_c_checksumFlag, 1);
    }
    if (self->block_size > 0 && !self->in_stream)
        ZSTD_CCtx_setPledgedSrcSize(self->zstd, self->block_size);
    ZSTD_inBuffer input = {data, size, 0};
    size_t unwritten;
    do {
        const size_t room = ZSTD_compressBound(size) + ZSTD_CStreamOutSize();
        ZSTD_outBuffer output = {buffer_reserve(out, room), room, 0};
        unwritten = ZSTD_compressStream2(self->zstd, &output, &input, last ? ZSTD_e_end : ZSTD_e_continue);
        if (ZSTD_isError(unwritten))
            return false;
        out->size += output.pos;
    } while (last ? unwritten > 0 : input.pos < size);
    return true;
}

static void start_deflate(Compressor *self)
{
    if (!self->deflate) {
        self->deflate = g_new0(struct isal_zstream, 1);
        self->deflate_memory = g_malloc0(ISAL_DEF_LVL1_DEFAULT);
    }
    isal_deflate_init(self->deflate);
    self->deflate->level = DEFLATE_LEVEL;
    self->deflate->level_buf = self->deflate_memory;
    self->deflate->level_buf_size = ISAL_DEF_LVL1_DEFAULT;
    self->deflate->gzip_flag = self->codec == CODEC_GZIP ? IGZIP_GZIP : self->for_hadoop ? IGZIP_ZLIB : IGZIP_DEFLATE;
}

static bool compress_deflate(Compressor *self, const char *data, size_t size, bool last, Buffer *out)
{
    if (!self->in_stream)
        start_deflate(self);
    struct isal_zstream *stream = self->deflate;
    const uint8_t *end = (const uint8_t *)data + size;
    stream->next_in = (uint8_t *)data;
    do {
        stream->avail_in = (uint32_t)MIN((size_t)(end - stream->next_in), PIECE_SIZE);
        stream->end_of_stream = last && stream->next_in + stream->avail_in == end;
        stream->next_out = (uint8_t *)buffer_reserve(out, PIECE_SIZE);
        stream->avail_out = PIECE_SIZE;
        if (isal_deflate(stream) != COMP_OK)
            return false;
        buffer_end_at(out, (char *)stream->next_out);
    } while (last ? stream->internal_state.state != ZSTATE_END : stream->next_in < end);
    return true;
}

static bool compress_bzip2(Compressor *self, const char *data, size_t size, bool last, Buffer *out)
{
    bz_stream *stream = &self->bzip2;
    if (!self->in_stream && BZ2_bzCompressInit(stream, BZIP2_BLOCK_SIZE, 0, 0) != BZ_OK)
        return false;
    const char *end = data + size;
    stream->next_in = (char *)data;
    while (last || stream->next_in < end) {
        stream->avail_in = (unsigned)MIN((size_t)(end - stream->next_in), PIECE_SIZE);
        stream->next_out = buffer_reserve(out, PIECE_SIZE);
        stream->avail_out = PIECE_SIZE;
        const int status = BZ2_bzCompress(stream, stream->avail_in > 0 ? BZ_RUN : BZ_FINISH);
        buffer_end_at(out, stream->next_out);
        if (status == BZ_STREAM_END)
            return BZ2_bzCompressEnd(stream) == BZ_OK;
        if (status < 0)
            return false;
    }
    return true;
}

static const struct {
    const char *name;
    Compress compress;
} codecs[] = {
    [CODEC_UNSET] = {"unset", copy},
    [CODEC_NONE] = {"none", copy},
    [CODEC_SNAPPY] = {"snappy", compress_snappy},
    [CODEC_GZIP] = {"gzip", compress_deflate},
    [CODEC_DEFLATE] = {"deflate", compress_deflate},
    [CODEC_ZSTD] = {"zstd", compress_zstd},
    [CODEC_BZIP2] = {"bzip2", compress_bzip2},
    [CODEC_LZ4] = {"lz4", compress_lz4},
    [CODEC_LZ4_HADOOP] = {"hadoop-lz4", NULL},
    [CODEC_XZ] = {"xz", NULL},
    [CODEC_BROTLI] = {"Brotli", NULL},
};

const char *codec_name(Codec codec)
{
    return codecs[codec].name;
}

Codec codec_from_name(const char *name)
{
    for (Codec codec = CODEC_NONE; codec < G_N_ELEMENTS(codecs); codec++) {
        if (codecs[codec].compress && g_ascii_strcasecmp(name, codecs[codec].name) == 0)
            return codec;
    }
    return CODEC_UNSET;
}

Compressor *compressor_new(Codec codec)
{
    Compressor *self = g_new0(Compressor, 1);
    self->codec = codec;
    return self;
}

Compressor *compressor_new_for_hadoop(Codec codec)
{
    Compressor *self = compressor_new(codec);
    self->for_hadoop = true;
    return self;
}

static bool compressor_feed(Compressor *self, const char *data, size_t size, bool last, Buffer *out, GError **error)
{
    if (!codecs[self->codec].compress(self, size > 0 ? data : "", size, last, out))
        return fail(error, ERROR_FATAL, "cannot compress %zu bytes with %s", size, codec_name(self->codec));
    self->in_stream = !last;
    return true;
}

bool compressor_append(Compressor *self, const void *data, size_t size, Buffer *out, GError **error)
{
    return compressor_feed(self, data, size, true, out, error);
}

bool compressor_drain(Compressor *self, Buffer *block, Buffer *out, GError **error)
{
    if (block->size <= LARGE_BYTES)
        return compressor_append(self, block->data, block->size, out, error);
    self->block_size = block->size;
    for (size_t done = 0; done < block->size; done += BATCH_BYTES) {
        const size_t size = MIN(block->size - done, BATCH_BYTES);
        if (!compressor_feed(self, block->data + done, size, done + size == block->size, out, error))
            return false;
        discard_pages(block->data + done, size);
    }
    self->block_size = 0;
    return true;
}

void compressor_free(Compressor *self)
{
    ZSTD_freeCCtx(self->zstd);
    g_free(self->deflate);
    g_free(self->deflate_memory);
    if (self->bzip2.state)
        BZ2_bzCompressEnd(&self->bzip2);
    g_free(self);
}

typedef struct {
    Sink base;
    Sink *sink;
    Compressor *compressor;
    Buffer output;
} CompressingSink;

/* As Hadoop's codec writes it: the piece's size, its packed size, and a raw block. */
static bool pass_on_frame(CompressingSink *self, const char *data, size_t size, GError **error)
{
    uint32_t sizes[] = {GUINT32_TO_BE(size), 0};
    self->output.size = 0;
    buffer_append(&self->output, sizes, sizeof sizes);
    if (!compressor_append(self->compressor, data, size, &self->output, error))
        return false;
    sizes[1] = GUINT32_TO_BE(self->output.size - sizeof sizes);
    memcpy(self->output.data, sizes, sizeof sizes);
    return size == 0 || sink_write(self->sink, self->output.data, self->output.size, error);
}

static bool pass_on(CompressingSink *self, const char *data, size_t size, bool last, GError **error)
{
    if (self->compressor->codec == CODEC_SNAPPY || self->compressor->codec == CODEC_LZ4)
        return pass_on_frame(self, data, size, error);
    self->output.size = 0;
    return compressor_feed(self->compressor, data, size, last, &self->output, error) &&
           (self->output.size == 0 || sink_write(self->sink, self->output.data, self->output.size, error));
}

static bool compressing_write(Sink *sink, const void *data, size_t size, GError **error)
{
    for (size_t done = 0; done < size; done += FRAME_SIZE) {
        if (!pass_on((CompressingSink *)sink, (const char *)data + done, MIN(size - done, FRAME_SIZE), false, error))
            return false;
    }
    return true;
}

static bool compressing_commit(Sink *sink, GError **error)
{
    CompressingSink *self = (CompressingSink *)sink;
    return pass_on(self, NULL, 0, true, error) && sink_commit(self->sink, error);
}

static void compressing_destroy(Sink *sink)
{
    CompressingSink *self = (CompressingSink *)sink;
    sink_free(self->sink);
    compressor_free(self->compressor);
    buffer_release(&self->output);
    g_free(self);
}

Sink *compressing_sink_new(Sink *sink, Codec codec)
{
    static const SinkDriver driver = {
        .write = compressing_write, .commit = compressing_commit, .destroy = compressing_destroy};
    if (codecs[codec].compress == copy)
        return sink;
    CompressingSink *self = g_new(CompressingSink, 1);
    *self = (CompressingSink){.base.driver = &driver, .sink = sink, .compressor = compressor_new_for_hadoop(codec)};
    return &self->base;
}
