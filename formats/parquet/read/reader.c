#include "formats/parquet/read/reader.h"

#include "formats/batch_rows.h"
#include "formats/parquet/read/column_reader.h"
#include "formats/value/parse.h"

/* Row groups that fit in this, as the writer's own do, take one read. The columns of a larger one share it. */
#define READ_AHEAD_BYTES ((size_t)24 << 20)
#define MIN_COLUMN_READ_AHEAD ((size_t)16 << 10)

typedef struct {
    Reader base;
    Metadata metadata;
    PageTools tools;
    Window window;
    ColumnReader *columns;
    size_t column_count;
    bool by_column; /* Each one is fetched by itself. */
    size_t read_ahead;
    size_t next_group, end_group;
    uint64_t group_rows; /* Left to read. */
} ParquetReader;

/* Reads the next row group, with those after it that fit too; or nothing, if it is too large. */
static bool fetch_groups(ParquetReader *self, GError **error)
{
    const RowGroup *group = &self->metadata.groups[self->next_group];
    const uint64_t size = group->end - group->start;
    if (size > self->read_ahead) {
        window_release(&self->window);
        return true;
    }
    if (window_held(&self->window, group->start) >= size)
        return true;
    const RowGroup *last = &self->metadata.groups[self->end_group - 1];
    uint64_t end = group->end;
    for (const RowGroup *later = group + 1; later <= last; later++) {
        if (later->start < end || later->end - group->start > self->read_ahead)
            break;
        end = later->end;
    }
    return window_show(&self->window, self->tools.source, group->start, size, end - group->end, error) != NULL;
}

static bool start_group(ParquetReader *self, GError **error)
{
    for (size_t i = 0; i < self->column_count; i++)
        window_release(&self->columns[i].pages.window);
    if (!self->by_column && !fetch_groups(self, error))
        return false;
    const RowGroup *group = &self->metadata.groups[self->next_group++];
    const uint64_t turns = (group->end - group->start) / self->read_ahead + 1;
    for (size_t i = 0; i < self->column_count; i++) {
        const ChunkPlace *chunk = &group->chunks[i];
        const size_t share = self->tools.source->is_near ? 0 : (chunk->end - chunk->start) / turns;
        const size_t read_ahead = MAX(share, MIN_COLUMN_READ_AHEAD);
        column_reader_start_chunk(&self->columns[i], chunk, group->row_count, &self->window, read_ahead);
    }
    self->group_rows = group->row_count;
    return true;
}

static bool blame_column(const ParquetReader *self, size_t column, GError **error)
{
    g_prefix_error(error, "column '%s': ", self->metadata.schema->fields[column].name);
    return false;
}

/* Adds rows that every column has in its open page, and that pass `room` bytes by at most one row. */
static bool read_step(ParquetReader *self, Batch *batch, size_t room, GError **error)
{
    size_t count = MIN(batch->row_capacity - batch->row_count, STEP_ROWS);
    size_t row_size = 0;
    for (size_t i = 0; i < self->column_count; i++) {
        if (!column_reader_open_page(&self->columns[i], error))
            return blame_column(self, i, error);
        count = MIN(count, self->columns[i].page_rows);
        row_size += column_reader_row_size(&self->columns[i]);
    }
    count = MIN(count, room / MAX(row_size, 1) + 1);

    for (size_t i = 0; i < self->column_count; i++) {
        const Rows rows = {.batch = batch, .column = &batch->columns[i], .first = batch->row_count, .count = count};
        if (!column_reader_read(&self->columns[i], &rows, error))
            return blame_column(self, i, error);
    }
    batch->row_count += count;
    self->group_rows -= count;
    return true;
}

static bool parquet_read(Reader *base, Batch *batch, GError **error)
{
    ParquetReader *self = (ParquetReader *)base;
    for (size_t size = 0; size < BATCH_BYTES && batch->row_count < batch->row_capacity;) {
        if (self->group_rows == 0 && self->next_group == self->end_group)
            break;
        if ((self->group_rows == 0 && !start_group(self, error)) || !read_step(self, batch, BATCH_BYTES - size, error))
            return false;
        size = batch_bytes(batch);
    }
    for (size_t i = 0; i < self->column_count; i++) {
        if (batch->columns[i].type.id == TYPE_STRING)
            batch_reject_invalid_utf8(batch, i);
    }
    return true;
}

static void parquet_destroy(Reader *base)
{
    ParquetReader *self = (ParquetReader *)base;
    for (size_t i = 0; i < self->column_count; i++)
        column_reader_release(&self->columns[i]);
    g_free(self->columns);
    window_release(&self->window);
    page_tools_release(&self->tools);
    metadata_release(&self->metadata);
    source_free(self->tools.source);
    g_free(self);
}

static void keep_groups(ParquetReader *self, FilePart part)
{
    /* A footer may list them in any order, so a group counts as starting no earlier than those before it. */
    const Metadata *metadata = &self->metadata;
    while (self->next_group < metadata->group_count && metadata->groups[self->next_group].start < part.start)
        self->next_group++;
    self->end_group = self->next_group;
    while (self->end_group < metadata->group_count && (!part.end || metadata->groups[self->end_group].start < part.end))
        self->end_group++;
}

Reader *parquet_open_reader(Source *source, const ReaderOptions *options, Schema **out_schema, GError **error)
{
    static const ReaderDriver driver = {.read = parquet_read, .destroy = parquet_destroy};
    ParquetReader *self = g_new(ParquetReader, 1);
    *self = (ParquetReader){.base = {&driver}, .tools.source = source};
    if (!metadata_read(&self->metadata, source, &self->window, error)) {
        parquet_destroy(&self->base);
        return NULL;
    }
    keep_groups(self, options->part);
    if (options->out_page_bytes && self->metadata.habits.has_page_per_chunk)
        *options->out_page_bytes = self->metadata.largest_group;
    self->read_ahead = options->memory ? options->memory : READ_AHEAD_BYTES;
    self->by_column = (options->wanted && metadata_keep_columns(&self->metadata, options->wanted)) || source->is_near;
    self->column_count = self->metadata.schema->count;
    self->columns = g_new(ColumnReader, self->column_count);
    for (size_t i = 0; i < self->column_count; i++)
        column_reader_init(&self->columns[i], &self->metadata.columns[i], &self->tools);
    *out_schema = schema_ref(self->metadata.schema);
    return &self->base;
}
