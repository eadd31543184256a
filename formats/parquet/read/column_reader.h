#pragma once
#include "formats/parquet/read/decoder.h"
#include "formats/parquet/read/page_reader.h"

/* Fills one column of batches from its chunks, holding a page and a dictionary. */
typedef struct {
    PageReader pages;
    Decoder decoder;
    Buffer body, dictionary_body;
    int64_t *converted; /* The dictionary as a batch holds it, or NULL. */
    bool past_first_page;
    uint64_t unopened_rows; /* Of the chunk, in later pages. */
    size_t page_rows;       /* Left in the open page. */
    int64_t page_nulls;     /* Likewise, or negative if not known. */
    Runs levels;
} ColumnReader;

void column_reader_init(ColumnReader *self, const FileColumn *column, PageTools *tools);
void column_reader_release(ColumnReader *self);

/* Takes what it can from `window`, and otherwise reads `read_ahead` bytes more than it needs. */
void column_reader_start_chunk(ColumnReader *self, const ChunkPlace *chunk, uint64_t row_count, const Window *window,
                               size_t read_ahead);

/* Makes `page_rows` positive. The chunk must have rows left. */
bool column_reader_open_page(ColumnReader *self, GError **error);

/* The most bytes that a row of the open page takes while it is read. */
size_t column_reader_row_size(const ColumnReader *self);

/* Reads at most `page_rows`, and at most STEP_ROWS. */
bool column_reader_read(ColumnReader *self, const Rows *rows, GError **error);
