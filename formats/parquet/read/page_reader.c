#include "formats/parquet/read/page_reader.h"

#include "formats/parquet/read/damage.h"

#include <isa-l/crc.h>

/* Statistics can make a header long. */
#define USUAL_HEADER_BYTES 256
#define MAX_HEADER_BYTES ((size_t)16 << 20)

void page_tools_release(PageTools *self)
{
    thrift_tree_release(&self->header);
    for (size_t i = 0; i < G_N_ELEMENTS(self->decompressors); i++)
        g_clear_pointer(&self->decompressors[i], decompressor_free);
}

static uint64_t bytes_left(const PageReader *self)
{
    return self->unread.end - self->unread.start;
}

static const char *peek(PageReader *self, size_t size, GError **error)
{
    const size_t ahead = MIN(self->read_ahead, bytes_left(self) - size);
    return window_show(&self->window, self->tools->source, self->unread.start, size, ahead, error);
}

/* Only the header's numbers may be used, as the window moves on. */
static const ThriftValue *read_header(PageReader *self, GError **error)
{
    ThriftTree *tree = &self->tools->header;
    const size_t limit = MIN(bytes_left(self), MAX_HEADER_BYTES);
    for (size_t wanted = USUAL_HEADER_BYTES;; wanted *= 4) {
        const size_t size = MIN(wanted, limit);
        const char *data = peek(self, size, error);
        if (!data)
            return NULL;
        const ThriftStatus status = thrift_read_struct(tree, THRIFT_COMPACT, data, size);
        if (status == THRIFT_OK) {
            self->unread.start += tree->used;
            return tree->root;
        }
        if (status != THRIFT_TRUNCATED || size == limit) {
            (void)fail_damaged(error, size == 0 ? "its pages hold too few values" : "a page's header is malformed");
            return NULL;
        }
    }
}

static bool read_stored(PageReader *self, const ThriftValue *header, Cursor *out_stored, GError **error)
{
    const uint64_t size = (uint64_t)thrift_integer(header, 3, -1);
    if (size > MIN(bytes_left(self), INT32_MAX))
        return fail_damaged(error, "a page is longer than its column");
    *out_stored = (Cursor){peek(self, size, error), size};
    if (!out_stored->at)
        return false;
    self->unread.start += size;
    const ThriftValue *crc = thrift_field(header, 4, THRIFT_I32);
    return !crc || (uint32_t)crc->integer == crc32_gzip_refl(0, (const unsigned char *)out_stored->at, size) ||
           fail_damaged(error, "a page does not match its checksum");
}

/* Appends to `body` until it has the size that the header gives. */
static bool expand(PageReader *self, Codec codec, const ThriftValue *header, Cursor stored, Buffer *body,
                   GError **error)
{
    const int64_t size = thrift_integer(header, 2, -1);
    Decompressor **decompressor = &self->tools->decompressors[codec];
    if (!*decompressor)
        *decompressor = decompressor_new(codec);
    if (stored.left > 0 && size >= (int64_t)body->size &&
        !decompressor_append(*decompressor, stored.at, stored.left, (size_t)size - body->size, body, error)) {
        g_prefix_error(error, DAMAGED);
        return false;
    }
    buffer_reserve(body, 0);
    return (int64_t)body->size == size || fail_damaged(error, "a page does not have the size that it declares");
}

/* Its levels come first, and are never compressed. */
static bool open_v2(PageReader *self, const ThriftValue *header, Cursor stored, Buffer *body, Page *page,
                    GError **error)
{
    const ThriftValue *details = thrift_field(header, 8, THRIFT_STRUCT);
    Cursor repetitions, levels;
    page->count = (size_t)thrift_integer(details, 1, -1);
    page->null_count = thrift_integer(details, 2, -1);
    page->encoding = thrift_integer(details, 4, -1);
    if (!cursor_take(&stored, (size_t)thrift_integer(details, 6, -1), &repetitions) ||
        !cursor_take(&stored, (size_t)thrift_integer(details, 5, -1), &levels))
        return fail_damaged(error, "a page's levels are longer than the page");
    const size_t values_start = repetitions.left + levels.left;
    buffer_append(body, repetitions.at, values_start);
    if (!expand(self, thrift_integer(details, 7, true) ? self->unread.codec : CODEC_NONE, header, stored, body, error))
        return false;
    page->levels = (Cursor){body->data + repetitions.left, levels.left};
    page->values = (Cursor){body->data + values_start, body->size - values_start};
    return true;
}

bool page_reader_next(PageReader *self, bool optional, Buffer *body, Page *out_page, GError **error)
{
    const ThriftValue *header;
    Cursor stored;
    int64_t type;
    do {
        header = read_header(self, error);
        if (!header || !read_stored(self, header, &stored, error))
            return false;
        type = thrift_integer(header, 1, -1);
    } while (type == PAGE_INDEX);
    if (type < PAGE_DATA || type > PAGE_DATA_V2)
        return fail_damaged(error, "a page is of no known kind");

    *out_page = (Page){.type = (PageType)type, .null_count = -1};
    body->size = 0;
    if (type == PAGE_DATA_V2)
        return open_v2(self, header, stored, body, out_page, error);
    if (!expand(self, self->unread.codec, header, stored, body, error))
        return false;
    const ThriftValue *details = thrift_field(header, type == PAGE_DATA ? 5 : 7, THRIFT_STRUCT);
    out_page->count = (size_t)thrift_integer(details, 1, -1);
    out_page->encoding = thrift_integer(details, 2, -1);
    out_page->values = (Cursor){body->data, body->size};
    if (type == PAGE_DICTIONARY || !optional)
        return true;
    if (thrift_integer(details, 3, -1) != ENCODING_RLE)
        return fail(error, ERROR_FATAL, "a page marks its NULLs in an encoding that is not supported");
    return cursor_take_sized(&out_page->values, &out_page->levels) ||
           fail_damaged(error, "a page's levels are longer than the page");
}
