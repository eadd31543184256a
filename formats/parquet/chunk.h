#pragma once
#include "formats/parquet/dictionary.h"
#include "formats/parquet/pages.h"
#include "formats/parquet/statistics.h"

/* What the columns of one file share. */
typedef struct {
    PageStore pages;
    DictionaryBudget dictionaries;
    size_t page_size; /* The most bytes, and rows, that a column holds back for its next page. */
    Buffer gathered;
} Workspace;

/* One column of one row group. */
typedef struct {
    PageList dictionary_page;
    PageList data_pages;
    bool has_plain_pages;
    Statistics statistics;
} Chunk;

/* Turns one column's batches into a chunk per row group. */
typedef struct {
    Leaf leaf;
    Workspace *workspace;
    Chunk chunk;

    Dictionary dictionary;
    unsigned plain_chunks_left; /* Before a dictionary gets another try. While 0, values go into it. */

    /* The open page. */
    size_t row_count;
    Buffer validity;
    Buffer pending; /* 16-bit indices, or PLAIN values. */
} ChunkWriter;

void chunk_writer_init(ChunkWriter *self, Leaf leaf, Workspace *workspace);
void chunk_writer_release(ChunkWriter *self);

bool chunk_writer_add(ChunkWriter *self, const Column *column, size_t row_count, GError **error);

/* Puts the rest of the chunk in the page store, and starts the next. */
bool chunk_writer_finish(ChunkWriter *self, Chunk *out_chunk, GError **error);
