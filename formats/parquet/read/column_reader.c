#include "formats/parquet/read/column_reader.h"

#include "formats/bitmap.h"
#include "formats/parquet/read/damage.h"

/* A buffer that grew past this for one page is not kept for the next. */
#define USUAL_MAX_PAGE ((size_t)8 << 20)
/* The longest time, UUID or interval, as text. */
#define SPELLED_BYTES 40

void column_reader_init(ColumnReader *self, const FileColumn *column, PageTools *tools)
{
    *self = (ColumnReader){.pages.tools = tools, .decoder.column = column};
}

void column_reader_release(ColumnReader *self)
{
    window_release(&self->pages.window);
    decoder_release(&self->decoder);
    buffer_release(&self->body);
    buffer_release(&self->dictionary_body);
    g_clear_pointer(&self->converted, g_free);
}

void column_reader_start_chunk(ColumnReader *self, const ChunkPlace *chunk, uint64_t row_count, const Window *window,
                               size_t read_ahead)
{
    window_share(&self->pages.window, window);
    self->pages.unread = *chunk;
    self->pages.read_ahead = read_ahead;
    self->unopened_rows = row_count;
    self->past_first_page = false;
    self->decoder.dictionary_count = 0;
    buffer_release(&self->dictionary_body);
    g_clear_pointer(&self->converted, g_free);
}

/* Converts and checks each entry once, and not once for each row. NULL if any does not fit: only a row can show that.
 */
static int64_t *convert_dictionary(const Decoder *decoder)
{
    const FileColumn *column = decoder->column;
    g_autoptr(Schema) schema = schema_new();
    schema_add(schema, "", column->type, NULL);
    g_autoptr(Batch) batch = batch_new(schema);
    g_autofree int64_t *converted = g_new(int64_t, decoder->dictionary_count);
    const size_t size = physical_is_sliced(column->physical) ? sizeof(Cursor) : sizeof(int64_t);
    for (size_t first = 0; first < decoder->dictionary_count; first += STEP_ROWS) {
        const Rows rows = {batch, batch->columns, 0, MIN(decoder->dictionary_count - first, STEP_ROWS)};
        RawValues raw;
        memcpy(&raw, decoder->dictionary.data + first * size, rows.count * size);
        column->convert(column, &raw, &rows);
        if (batch->rejects->len > 0)
            return NULL;
        memcpy(converted + first, batch->columns->integers, rows.count * sizeof *converted);
    }
    return g_steal_pointer(&converted);
}

static bool use_dictionary(ColumnReader *self, const Page *page, GError **error)
{
    if (self->past_first_page || (page->encoding != ENCODING_PLAIN && page->encoding != ENCODING_PLAIN_DICTIONARY) ||
        !decoder_set_dictionary(&self->decoder, page->values, page->count))
        return fail_damaged(error, "a dictionary is malformed or out of place");
    self->dictionary_body = self->body;
    self->body = (Buffer){0};
    const Stored stored = type_stored(self->decoder.column->type);
    if ((stored == STORED_INTEGER || stored == STORED_REAL) && self->unopened_rows >= MAX(2 * page->count, STEP_ROWS))
        self->converted = convert_dictionary(&self->decoder);
    return true;
}

static bool use_data(ColumnReader *self, const Page *page, GError **error)
{
    if (page->count > MIN(self->unopened_rows, INT32_MAX))
        return fail_damaged(error, "its pages hold too many values");
    self->unopened_rows -= page->count;
    self->page_rows = page->count;
    self->page_nulls = page->null_count;
    self->levels = (Runs){.input = page->levels, .bits.width = 1};
    return decoder_start_page(&self->decoder, page->encoding, page->values, page->count, error);
}

bool column_reader_open_page(ColumnReader *self, GError **error)
{
    while (self->page_rows == 0) {
        if (self->body.capacity > USUAL_MAX_PAGE)
            buffer_release(&self->body);
        Page page;
        if (!page_reader_next(&self->pages, self->decoder.column->optional, &self->body, &page, error) ||
            !(page.type == PAGE_DICTIONARY ? use_dictionary : use_data)(self, &page, error))
            return false;
        self->past_first_page = true;
        if (self->pages.unread.start == self->pages.unread.end) /* The page has been copied, and may be large. */
            window_release(&self->pages.window);
    }
    return true;
}

size_t column_reader_row_size(const ColumnReader *self)
{
    return self->decoder.longest + self->decoder.column->precision + SPELLED_BYTES;
}

/* Copies each value of `size` bytes to the slot of its row, and leaves those of the NULLs. */
G_ALWAYS_INLINE static inline void spread(const Rows *rows, const void *values, void *slots, size_t size)
{
    const char *from = values;
    for (size_t i = 0, piece; i < rows->count; i += piece) {
        piece = bitmap_piece(rows->first + i, rows->count - i);
        for (uint64_t bits = bitmap_get(rows->column->validity, rows->first + i, piece); bits; bits &= bits - 1) {
            memcpy((char *)slots + (i + (size_t)__builtin_ctzll(bits)) * size, from, size);
            from += size;
        }
    }
}

static void spread_numbers(const Rows *rows, const int64_t *values, int64_t *slots)
{
    memset(slots, 0, rows->count * sizeof *slots);
    spread(rows, values, slots, sizeof *slots);
}

static void spread_slices(const Rows *rows, const Cursor *values, Cursor *slots)
{
    static const char zeros[BUFFER_SLACK];
    for (size_t i = 0; i < rows->count; i++)
        slots[i] = (Cursor){zeros, 0};
    spread(rows, values, slots, sizeof *slots);
}

/* `count` of the rows are not NULL. */
static bool read_converted(ColumnReader *self, const Rows *rows, size_t count)
{
    int64_t values[STEP_ROWS], *slots = rows->column->integers + rows->first;
    if (!decoder_look_up(&self->decoder, self->converted, count < rows->count ? values : slots, count))
        return false;
    if (count < rows->count)
        spread_numbers(rows, values, slots);
    return true;
}

static bool read_and_convert(ColumnReader *self, const Rows *rows, size_t count)
{
    const FileColumn *column = self->decoder.column;
    RawValues values, slots;
    if (!decoder_read(&self->decoder, count < rows->count ? &values : &slots, count))
        return false;
    if (count < rows->count && physical_is_sliced(column->physical))
        spread_slices(rows, values.slices, slots.slices);
    else if (count < rows->count)
        spread_numbers(rows, values.numbers, slots.numbers);
    column->convert(column, &slots, rows);
    return true;
}

bool column_reader_read(ColumnReader *self, const Rows *rows, GError **error)
{
    const bool is_converted = self->converted && decoder_is_indexed(&self->decoder);
    size_t nulls = 0;
    if ((self->decoder.column->optional &&
         !runs_read_validity(&self->levels, rows->column->validity, rows->first, rows->count, &nulls)) ||
        !(is_converted ? read_converted : read_and_convert)(self, rows, rows->count - nulls))
        return fail_damaged(error, "a page's values are cut or malformed");
    rows->column->null_count += nulls;
    self->page_rows -= rows->count;
    if (self->page_nulls < 0)
        return true;
    self->page_nulls -= (int64_t)nulls;
    return (self->page_nulls >= 0 && self->page_nulls <= (int64_t)self->page_rows) ||
           fail_damaged(error, "a page does not have the NULLs that it declares");
}
