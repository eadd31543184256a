#include "formats/parquet/pages.h"

#include "formats/thrift/thrift.h"

#include <isa-l/crc.h>

/* From this size glibc always maps a block by itself: only the part in use is resident, it grows without a copy,
 * and freeing it leaves no hole in the heap. */
#define OWN_MAPPING_BYTES ((size_t)32 << 20)
/* Sizes are 32-bit, and Snappy can add a sixth. */
#define MAX_BODY ((size_t)1750 << 20)

/* A page's header is made after its content, and fills the end of this much room before it. */
#define HEADER_ROOM 40

/* Precedes that room in the store. */
typedef struct {
    size_t start; /* Of the header. */
    size_t size;
    size_t next;
} Link;

void page_store_init(PageStore *self, Codec codec, size_t expected_size)
{
    *self = (PageStore){.compressor = compressor_new(codec), .expected_size = expected_size};
    page_store_reset(self, 0);
}

void page_store_release(PageStore *self)
{
    compressor_free(self->compressor);
    buffer_release(&self->held);
    buffer_release(&self->body);
    buffer_release(&self->header);
}

void page_store_reset(PageStore *self, size_t yielded)
{
    const size_t usual_size = self->expected_size + LARGE_BYTES;
    if (self->held.size > usual_size)
        buffer_release(&self->held);
    const size_t kept = self->expected_size - yielded;
    if (yielded > BATCH_BYTES && self->held.size > kept)
        discard_pages(self->held.data + kept, self->held.size - kept);
    self->held.size = 0;
    buffer_reserve(&self->held, MAX(usual_size, OWN_MAPPING_BYTES));
}

static void encode_header(PageStore *self, PageType type, Encoding encoding, size_t value_count, const char *stored,
                          size_t stored_size)
{
    self->header.size = 0;
    ThriftWriter thrift = {.protocol = THRIFT_COMPACT, .out = &self->header};
    thrift_begin_struct(&thrift, THRIFT_ITEM);
    thrift_write_i32(&thrift, 1, type);
    thrift_write_i32(&thrift, 2, (int32_t)self->body.size);
    thrift_write_i32(&thrift, 3, (int32_t)stored_size);
    thrift_write_i32(&thrift, 4, (int32_t)crc32_gzip_refl(0, (const unsigned char *)stored, stored_size));
    thrift_begin_struct(&thrift, type == PAGE_DATA ? 5 : 7); /* DataPageHeader or DictionaryPageHeader */
    thrift_write_i32(&thrift, 1, (int32_t)value_count);
    thrift_write_i32(&thrift, 2, encoding);
    if (type == PAGE_DATA) {
        thrift_write_i32(&thrift, 3, ENCODING_RLE); /* Of definition levels. */
        thrift_write_i32(&thrift, 4, ENCODING_RLE); /* Of repetition levels. */
    }
    thrift_end_struct(&thrift);
    thrift_end_struct(&thrift);
}

static void link_page(PageStore *self, PageList *list, size_t offset)
{
    if (list->count++ == 0)
        list->first = offset;
    else
        memcpy(self->held.data + list->last + offsetof(Link, next), &offset, sizeof offset);
    list->last = offset;
}

bool page_store_add(PageStore *self, PageList *list, PageType type, Encoding encoding, size_t value_count,
                    GError **error)
{
    if (self->body.size > MAX_BODY)
        return fail(error, ERROR_FATAL,
                    "a value is too large for Parquet, whose limit is %zu MB\n"
                    "hint: leave the column out, or choose another format",
                    MAX_BODY >> 20);
    const size_t start = self->held.size, content = start + sizeof(Link) + HEADER_ROOM;
    buffer_reserve(&self->held, content - start);
    self->held.size = content;
    if (!compressor_drain(self->compressor, &self->body, &self->held, error))
        return false;

    const size_t stored_size = self->held.size - content;
    encode_header(self, type, encoding, value_count, self->held.data + content, stored_size);
    g_assert(self->header.size <= HEADER_ROOM);
    const Link link = {.start = content - self->header.size, .size = self->header.size + stored_size};
    memcpy(self->held.data + start, &link, sizeof link);
    memcpy(self->held.data + link.start, self->header.data, self->header.size);

    link_page(self, list, start);
    list->stored_size += link.size;
    list->uncompressed_size += self->header.size + self->body.size;
    if (self->body.size > LARGE_BYTES)
        buffer_release(&self->body);
    self->body.size = 0;
    return true;
}

bool page_store_send(const PageStore *self, const PageList *list, Sink *sink, GError **error)
{
    Link link = {.next = list->first};
    for (size_t i = 0; i < list->count; i++) {
        memcpy(&link, self->held.data + link.next, sizeof link);
        if (!sink_write(sink, self->held.data + link.start, link.size, error))
            return false;
    }
    return true;
}
