#pragma once
#include "formats/codec.h"
#include "formats/parquet/spec.h"

/* The finished pages of a row group. Those of all columns lie in one buffer in the order made, so no column keeps
 * room of its own and nothing fragments. */
typedef struct {
    Compressor *compressor;
    size_t expected_size;
    Buffer held;
    Buffer body; /* The next page, before compression. */
    Buffer header;
} PageStore;

/* Pages in a PageStore that follow each other in the file. Zeroed is empty. */
typedef struct {
    size_t count;
    size_t first, last; /* Offsets in the store. */
    size_t stored_size; /* Both sizes include the headers. */
    size_t uncompressed_size;
} PageList;

void page_store_init(PageStore *self, Codec codec, size_t expected_size);
void page_store_release(PageStore *self);

/* Makes a page of `body`, and empties that. */
bool page_store_add(PageStore *self, PageList *list, PageType type, Encoding encoding, size_t value_count,
                    GError **error);
bool page_store_send(const PageStore *self, const PageList *list, Sink *sink, GError **error);

/* Drops every page, and gives back the memory of an unusually large one, and the last `yielded` bytes of the
 * expected size. */
void page_store_reset(PageStore *self, size_t yielded);
