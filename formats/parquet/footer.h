#pragma once
#include "formats/parquet/chunk.h"

/* The file's metadata, encoded as its chunks are written. Zero it, then set the first three members. */
typedef struct {
    const Schema *schema;
    bool int96_timestamps;
    Codec codec;

    size_t row_count;
    size_t group_count;
    size_t data_size; /* Of the chunks so far, which follow the magic with no gaps. */
    Buffer groups;

    /* The open row group. */
    ThriftWriter thrift;
    size_t group_start;
    size_t group_rows;
    size_t group_uncompressed_size;
} Footer;

void footer_begin_group(Footer *self, size_t row_count);
/* Once for each column, in order. */
void footer_add_chunk(Footer *self, const Leaf *leaf, const Chunk *chunk);
void footer_end_group(Footer *self);

/* Writes all that follows the last row group. */
bool footer_send(const Footer *self, Sink *sink, GError **error);
void footer_release(Footer *self);
