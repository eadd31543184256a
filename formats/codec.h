#pragma once
#include "formats/stream.h"

/* The zero value of each enum that a job file can set means "not given". */
typedef enum {
    CODEC_UNSET,
    CODEC_NONE,
    CODEC_SNAPPY,
    CODEC_GZIP,
    CODEC_DEFLATE,
    CODEC_ZSTD,
    CODEC_BZIP2,
    CODEC_LZ4,        /* Written only through compressing_sink_new. */
    CODEC_LZ4_HADOOP, /* This and the rest are only read. */
    CODEC_XZ,
    CODEC_BROTLI,
} Codec;

const char *codec_name(Codec codec);
Codec codec_from_name(const char *name); /* CODEC_UNSET if unknown. */

/* Compresses independent blocks, such as Parquet's pages and Avro's, and keeps its working memory between them.
 * Snappy and deflate blocks are raw; a gzip block is a whole member. */
typedef struct Compressor Compressor;
Compressor *compressor_new(Codec codec);
/* Its deflate blocks are zlib streams. */
Compressor *compressor_new_for_hadoop(Codec codec);
/* Appends the compressed block to `out`. */
bool compressor_append(Compressor *self, const void *data, size_t size, Buffer *out, GError **error);
/* The same, but the content of a large `block` is lost: its memory goes back as fast as `out` grows. */
bool compressor_drain(Compressor *self, Buffer *block, Buffer *out, GError **error);
void compressor_free(Compressor *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Compressor, compressor_free)

/* Compresses all that is written as Hadoop's codec would. Owns `sink`, and is `sink` for CODEC_NONE. */
Sink *compressing_sink_new(Sink *sink, Codec codec);
