#include "formats/parquet/chunk.h"

#include "formats/parquet/plain.h"
#include "formats/parquet/rle.h"

#define PLAIN_CHUNKS_AFTER_GIVING_UP 8
#define LEAST_VALUES_TO_RECODE 256 /* With fewer, a few hundred bytes are at stake. */

void chunk_writer_init(ChunkWriter *self, Leaf leaf, Workspace *workspace)
{
    *self = (ChunkWriter){
        .leaf = leaf,
        .workspace = workspace,
        .dictionary = {.stored = type_stored(leaf.type), .budget = &workspace->dictionaries},
    };
    buffer_grow(&self->pending, workspace->page_size);
}

void chunk_writer_release(ChunkWriter *self)
{
    dictionary_clear(&self->dictionary);
    buffer_release(&self->validity);
    buffer_release(&self->pending);
}

static bool uses_dictionary(const ChunkWriter *self)
{
    return self->plain_chunks_left == 0 && self->leaf.physical != PHYSICAL_BOOLEAN;
}

static void add_validity(ChunkWriter *self, const uint8_t *validity, size_t row_count)
{
    const size_t size = (row_count + 7) / 8, shift = self->row_count % 8;
    self->validity.size = self->row_count / 8;
    uint8_t *out = (uint8_t *)buffer_reserve(&self->validity, size + 1);
    if (shift == 0) {
        memcpy(out, validity, size);
    } else {
        unsigned carry = *out & ((1U << shift) - 1);
        for (size_t i = 0; i < size; i++, carry >>= 8) {
            carry |= (unsigned)validity[i] << shift;
            out[i] = (uint8_t)carry;
        }
        out[size] = (uint8_t)carry;
    }
    self->row_count += row_count;
}

/* In a flat schema of optional columns, the definition levels are the validity bits. */
static void append_levels(const ChunkWriter *self, Buffer *body)
{
    uint32_t size = 0;
    buffer_append(body, &size, sizeof size);
    rle_append_bits((const uint8_t *)self->validity.data, self->row_count, body);
    size = (uint32_t)(body->size - sizeof size);
    memcpy(body->data, &size, sizeof size);
}

static void append_indices(const ChunkWriter *self, Buffer *body)
{
    const uint8_t bit_width = (uint8_t)dictionary_bit_width(&self->dictionary);
    buffer_append(body, &bit_width, sizeof bit_width);
    rle_append_indices((const uint16_t *)self->pending.data, self->pending.size / sizeof(uint16_t), bit_width, body);
}

static void append_plain(const ChunkWriter *self, const Values *last_values, Buffer *body)
{
    const size_t start = body->size;
    buffer_append(body, self->pending.data, self->pending.size);
    if (last_values)
        plain_append(&self->leaf, last_values, body);
    if (self->leaf.physical == PHYSICAL_BOOLEAN)
        buffer_end_at(body, plain_pack_booleans(body->data + start, body->size - start));
}

static bool store_page(ChunkWriter *self, Encoding encoding, GError **error)
{
    const size_t row_count = self->row_count;
    self->row_count = self->pending.size = 0;
    self->chunk.has_plain_pages |= encoding == ENCODING_PLAIN;
    return page_store_add(&self->workspace->pages, &self->chunk.data_pages, PAGE_DATA, encoding, row_count, error);
}

/* `last_values`, if any, go straight into the page: they may be far larger than `pending`. */
static bool close_page(ChunkWriter *self, const Values *last_values, GError **error)
{
    if (self->row_count == 0)
        return true;
    Buffer *body = &self->workspace->pages.body;
    const bool indexed = uses_dictionary(self);
    append_levels(self, body);
    if (indexed)
        append_indices(self, body);
    else
        append_plain(self, last_values, body);
    return store_page(self, indexed ? ENCODING_PLAIN_DICTIONARY : ENCODING_PLAIN, error);
}

/* Whether the open page is the chunk's first, and would be smaller without the dictionary, as in many small files. */
static bool is_better_plain(const ChunkWriter *self, const Values *entries)
{
    const size_t count = self->pending.size / sizeof(uint16_t);
    if (self->chunk.data_pages.count > 0 || count < LEAST_VALUES_TO_RECODE)
        return false;
    const size_t indexed_size = plain_size(&self->leaf, entries) + count * dictionary_bit_width(&self->dictionary) / 8;
    return count * self->leaf.width < indexed_size &&
           plain_picked_size(&self->leaf, entries, (const uint16_t *)self->pending.data, count) < indexed_size;
}

static bool close_page_as_plain(ChunkWriter *self, const Values *entries, GError **error)
{
    Buffer *body = &self->workspace->pages.body;
    append_levels(self, body);
    plain_append_picked(&self->leaf, entries, (const uint16_t *)self->pending.data,
                        self->pending.size / sizeof(uint16_t), body);
    return store_page(self, ENCODING_PLAIN, error);
}

static bool close_indexed_pages(ChunkWriter *self, const Values *entries, GError **error)
{
    if (!close_page(self, NULL, error))
        return false;
    if (self->chunk.data_pages.count == 0)
        return true;
    /* Hive 3's vectorised reader looks up an entry even for a NULL, so a dictionary is never empty. */
    static const Int128 zeros[1 + BUFFER_SLACK / sizeof(Int128)];
    const Values written = entries->count > 0 ? *entries : (Values){entries->stored, 1, {zeros}, (const char *)zeros};
    PageStore *pages = &self->workspace->pages;
    plain_append(&self->leaf, &written, &pages->body);
    return page_store_add(pages, &self->chunk.dictionary_page, PAGE_DICTIONARY, ENCODING_PLAIN_DICTIONARY,
                          written.count, error);
}

/* Ends the chunk's indexed pages, which are all that it has so far. */
static bool close_dictionary(ChunkWriter *self, GError **error)
{
    const Values entries = dictionary_entries(&self->dictionary);
    const bool is_closed =
        (is_better_plain(self, &entries) ? close_page_as_plain : close_indexed_pages)(self, &entries, error);
    statistics_add(&self->chunk.statistics, &entries);
    dictionary_clear(&self->dictionary);
    return is_closed;
}

static bool page_has_room(const ChunkWriter *self, size_t size)
{
    return MAX(self->pending.size + size, self->row_count) <= self->workspace->page_size;
}

static bool add_plain(ChunkWriter *self, const Values *values, GError **error)
{
    statistics_add(&self->chunk.statistics, values);
    if (!page_has_room(self, plain_size(&self->leaf, values)))
        return close_page(self, values, error);
    plain_append(&self->leaf, values, &self->pending);
    return true;
}

static bool add_indices(ChunkWriter *self, const Values *values)
{
    const size_t size = values->count * sizeof(uint16_t);
    if (!dictionary_encode(&self->dictionary, values, (uint16_t *)buffer_reserve(&self->pending, size)))
        return false;
    self->pending.size += size;
    return true;
}

bool chunk_writer_add(ChunkWriter *self, const Column *column, size_t row_count, GError **error)
{
    const Values values = values_of_column(column, row_count, &self->workspace->gathered);
    self->chunk.statistics.null_count += column->null_count;
    if (uses_dictionary(self)) {
        if (!page_has_room(self, values.count * sizeof(uint16_t)) && !close_page(self, NULL, error))
            return false;
        if (!add_indices(self, &values)) {
            if (!close_dictionary(self, error))
                return false;
            self->plain_chunks_left = PLAIN_CHUNKS_AFTER_GIVING_UP;
        }
    }
    add_validity(self, column->validity, row_count);
    return uses_dictionary(self) || add_plain(self, &values, error);
}

bool chunk_writer_finish(ChunkWriter *self, Chunk *out_chunk, GError **error)
{
    if (!(uses_dictionary(self) ? close_dictionary(self, error) : close_page(self, NULL, error)))
        return false;
    if (self->plain_chunks_left > 0)
        self->plain_chunks_left--;
    *out_chunk = self->chunk;
    memset(&self->chunk, 0, sizeof self->chunk);
    return true;
}
