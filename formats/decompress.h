#pragma once
#include "formats/codec.h"

/* Expands independent blocks, such as Parquet's pages and Avro's, and keeps its working memory between them.
 * Snappy and deflate blocks are raw; a gzip, zstd, bzip2 or xz block is one or more whole streams. */
typedef struct Decompressor Decompressor;
Decompressor *decompressor_new(Codec codec);
/* Its deflate blocks are zlib streams, and its Snappy blocks are in Hadoop's frames. */
Decompressor *decompressor_new_for_hadoop(Codec codec);
/* Appends the block's content to `out`. Any input is safe: a block that is cut, damaged or holds more than `limit`
 * bytes is an error, and memory follows what the block can really hold, whatever it or `limit` declares. */
bool decompressor_append(Decompressor *self, const void *data, size_t size, size_t limit, Buffer *out, GError **error);
void decompressor_free(Decompressor *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Decompressor, decompressor_free)
