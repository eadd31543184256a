/* Rows are written a tile at a time. First each column turns its values into cells, in a loop that knows its type;
 * then one loop, which knows no types, copies the cells out in row order. */
#include "formats/text/writer.h"

#include "formats/text/reader.h"
#include "formats/text/strip.h"

/* A tile's cells and slots should fit the processor's nearest caches. */
#define TILE_CELLS 1024
#define MIN_TILE_ROWS 24

/* This much is copied whatever a cell's size, as that is quicker than asking. */
#define SHORT_CELL 48
G_STATIC_ASSERT(SHORT_CELL <= MIN(MIN(PRINT_ROOM, BUFFER_SLACK), TEXT_MARKER_SIZE));

/* A longer value is streamed, so that the output need not grow to hold it. */
#define LONG_CELL 4096

typedef struct {
    Spelling spelling;
    ColumnPrinter print;
} TextColumn;

typedef struct {
    Writer base;
    Schema *schema;
    TextStyle style;
    TextOutput output;
    TextColumn *columns;
    uint64_t *ambiguous;
    uint64_t *row_end; /* If not NULL, where the end of the next row is noted. */
    bool at_start;
    size_t tile_rows;
    Cell *cells;    /* Row by row. */
    char *slots;    /* Column by column, each with one to spare, or a row's would all share a set of the cache. */
    uint8_t *sizes; /* Of one column's slots. */
} TextWriter;

static void fill_tile(TextWriter *self, const Batch *batch, size_t first_row, size_t row_count)
{
    const size_t count = self->schema->count;
    for (size_t i = 0; i < count; i++) {
        const Strip strip = {
            &batch->columns[i], &self->columns[i].spelling, first_row, row_count, self->cells + i, count};
        const Printing printing = {self->columns[i].print, self->slots + i * (self->tile_rows + 1) * PRINT_ROOM,
                                   self->sizes};
        strip_fill(&strip, &printing, (Placement){self->at_start, count == 1},
                   strip.column->null_count > batch->row_count / 2);
    }
}

static size_t row_room(const TextWriter *self)
{
    return self->schema->count * (SHORT_CELL + sizeof "'',");
}

/* Takes and returns the end of the output, and leaves room for a row after it. NULL on failure. */
G_GNUC_NO_INLINE static char *put_unusual_cell(TextWriter *self, char *out, const Cell *cell, size_t column,
                                               GError **error)
{
    const Spelling *spelling = &self->columns[column].spelling;
    const Placement placement = {self->at_start && cell == self->cells, self->schema->count == 1};
    Buffer *pending = &self->output.pending;
    buffer_end_at(pending, out);
    if (cell->text == spelling->null_text || (cell->size <= LONG_CELL && self->style.quoting != QUOTING_ALL))
        buffer_append(pending, cell->text, cell->size);
    else if (!spelling_write(spelling, cell->text, cell->size % NEEDS_CARE, placement, &self->output, error))
        return NULL;
    return output_flush_if_full(&self->output, error) ? buffer_reserve(pending, row_room(self)) : NULL;
}

G_ALWAYS_INLINE static inline bool put_tile(TextWriter *self, size_t row_count, bool quote_all, GError **error)
{
    const size_t column_count = self->schema->count;
    const TextStyle style = self->style;
    const Cell *cell = self->cells;
    for (size_t row = 0; row < row_count; row++) {
        char *out = buffer_reserve(&self->output.pending, row_room(self));
        for (size_t column = 0; column < column_count; column++, cell++) {
            const Cell value = *cell;
            if (G_LIKELY(value.size <= SHORT_CELL)) {
                const bool quoted = quote_all && value.text != self->columns[column].spelling.null_text;
                if (quoted)
                    *out++ = style.enclose;
                memcpy(out, value.text, SHORT_CELL);
                out += value.size;
                if (quoted)
                    *out++ = style.enclose;
            } else {
                out = put_unusual_cell(self, out, cell, column, error);
                if (!out)
                    return false;
            }
            *out++ = style.field_delimiter;
        }
        out[-1] = style.line_delimiter;
        buffer_end_at(&self->output.pending, out);
        if (G_UNLIKELY(self->row_end))
            *self->row_end++ = self->output.flushed + self->output.pending.size;
    }
    return output_flush_if_full(&self->output, error);
}

static bool text_write(Writer *writer, const Batch *batch, GError **error)
{
    TextWriter *self = (TextWriter *)writer;
    for (size_t first = 0; first < batch->row_count; first += self->tile_rows) {
        const size_t count = MIN(batch->row_count - first, self->tile_rows);
        fill_tile(self, batch, first, count);
        if (!(self->style.quoting == QUOTING_ALL ? put_tile(self, count, true, error)
                                                 : put_tile(self, count, false, error)))
            return false;
        self->at_start = false;
    }
    return true;
}

bool text_write_rows(Writer *writer, const Batch *batch, uint64_t *out_ends, GError **error)
{
    TextWriter *self = (TextWriter *)writer;
    self->output.flushed = 0;
    self->row_end = out_ends;
    const bool is_written = writer_write(writer, batch, error);
    self->row_end = NULL;
    return is_written && output_flush(&self->output, error);
}

static bool text_commit(Writer *writer, GError **error)
{
    TextWriter *self = (TextWriter *)writer;
    if (self->ambiguous)
        *self->ambiguous += self->output.ambiguous;
    return output_flush(&self->output, error) && sink_commit(self->output.sink, error);
}

static void text_destroy(Writer *writer)
{
    TextWriter *self = (TextWriter *)writer;
    sink_free(self->output.sink);
    buffer_release(&self->output.pending);
    schema_unref(self->schema);
    g_free(self->columns);
    g_free(self->cells);
    g_free(self->slots);
    g_free(self->sizes);
    g_free(self);
}

static bool write_header(TextWriter *self, GError **error)
{
    /* A name is never read as NULL, so it gets a marker that none can be spelled as. */
    TextStyle style = self->style;
    g_strlcpy(style.null_string, "\n", sizeof style.null_string);
    for (size_t i = 0; i < self->schema->count; i++) {
        Field field = self->schema->fields[i];
        field.type = (Type){.id = TYPE_STRING};
        Spelling spelling;
        spelling_init(&spelling, &style, &field);
        const Placement placement = {i == 0, self->schema->count == 1};
        if (!spelling_write(&spelling, field.name, strlen(field.name), placement, &self->output, error))
            return false;
        const bool last = i + 1 == self->schema->count;
        buffer_append(&self->output.pending, last ? &style.line_delimiter : &style.field_delimiter, 1);
    }
    self->at_start = false;
    return true;
}

static Writer *text_open_writer(Sink *sink, Schema *schema, const WriterOptions *options, GError **error)
{
    static const WriterDriver driver = {.write = text_write, .commit = text_commit, .destroy = text_destroy};
    const size_t tile_rows = MAX(TILE_CELLS / MAX(schema->count, 1) / 8 * 8, MIN_TILE_ROWS);
    TextWriter *self = g_new(TextWriter, 1);
    *self = (TextWriter){
        .base.driver = &driver,
        .schema = schema_ref(schema),
        .style = options->layout.text,
        .output.sink = compressing_sink_new(sink, options->layout.codec),
        .columns = g_new(TextColumn, schema->count),
        .ambiguous = options->ambiguous,
        .at_start = true,
        .tile_rows = tile_rows,
        .cells = g_new(Cell, tile_rows * schema->count),
        .slots = g_malloc0_n((tile_rows + 1) * schema->count, PRINT_ROOM),
        .sizes = g_malloc(tile_rows),
    };
    g_autoptr(Writer) writer = &self->base;
    for (size_t i = 0; i < schema->count; i++) {
        spelling_init(&self->columns[i].spelling, &self->style, &schema->fields[i]);
        self->columns[i].print = column_printer(schema->fields[i].type);
    }
    if (schema->count == 0) {
        g_set_error(error, AGENT_ERROR, ERROR_FATAL, "a text file needs at least one column");
        return NULL;
    }
    if (!text_style_check(&self->style, error) || (self->style.header && !write_header(self, error)))
        return NULL;
    return g_steal_pointer(&writer);
}

static const char *text_extension(Codec codec)
{
    switch (codec) {
    case CODEC_GZIP:
        return ".gz";
    case CODEC_ZSTD:
        return ".zst";
    case CODEC_SNAPPY:
        return ".snappy";
    case CODEC_LZ4:
        return ".lz4";
    case CODEC_DEFLATE:
        return ".deflate";
    case CODEC_BZIP2:
        return ".bz2";
    default:
        return "";
    }
}

const Format text_format = {
    .name = "text",
    .hive = {"TEXTFILE", "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe",
             "org.apache.hadoop.mapred.TextInputFormat"},
    .codecs = (const Codec[]){CODEC_NONE, CODEC_GZIP, CODEC_ZSTD, CODEC_BZIP2, CODEC_SNAPPY, CODEC_DEFLATE, CODEC_LZ4,
                              CODEC_UNSET},
    .extension = text_extension,
    .open_writer = text_open_writer,
    .open_reader = text_open_reader,
};
