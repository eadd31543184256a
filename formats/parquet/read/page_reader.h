#pragma once
#include "formats/decompress.h"
#include "formats/parquet/read/metadata.h"

/* What the columns of a file share, as only one reads a page at a time. Start with `source` alone set. */
typedef struct {
    Source *source;
    ThriftTree header;
    Decompressor *decompressors[CODEC_BROTLI + 1];
} PageTools;

void page_tools_release(PageTools *self);

/* Goes through the pages of a column chunk. */
typedef struct {
    PageTools *tools;
    ChunkPlace unread;
    Window window;
    size_t read_ahead;
} PageReader;

typedef struct {
    PageType type;
    size_t count; /* Of rows, or of a dictionary's values. */
    int64_t encoding;
    int64_t null_count; /* Negative if the header does not say. */
    Cursor levels;      /* Runs of 1 for a value and 0 for a NULL, in an optional column. */
    Cursor values;
} Page;

/* Checks and expands the next data or dictionary page. The page points into `body`, which is overwritten. */
bool page_reader_next(PageReader *self, bool optional, Buffer *body, Page *out_page, GError **error);
