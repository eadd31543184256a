#include "formats/format.h"
#include "formats/parquet/footer.h"
#include "formats/parquet/read/reader.h"

/* Shares of the writer's memory. What is left covers the pages that one batch adds to a full group. */
#define ROW_GROUP_PERCENT 68 /* With the footer, which grows with each group. */
#define FOOTER_PERCENT_OF_THAT 30
#define OPEN_PAGES_PERCENT 8
#define DICTIONARIES_PERCENT 12

#define MAX_GROUP_BYTES ((size_t)128 << 20) /* An HDFS block. */
#define MAX_GROUP_ROWS ((size_t)1 << 26)    /* Some readers count a group's rows in 32 bits. */
#define MIN_PAGE_BYTES 512
#define MAX_PAGE_BYTES ((size_t)128 << 10) /* Larger pages compress little better, and fall out of the cache. */

typedef struct {
    Writer base;
    Sink *sink;
    Schema *schema;
    Workspace workspace;
    ChunkWriter *columns;
    Footer footer;
    size_t group_rows;
} ParquetWriter;

static bool write_chunk(ParquetWriter *self, ChunkWriter *column, GError **error)
{
    PageStore *pages = &self->workspace.pages;
    const size_t held = pages->held.size;
    Chunk chunk;
    if (!chunk_writer_finish(column, &chunk, error) ||
        !page_store_send(pages, &chunk.dictionary_page, self->sink, error) ||
        !page_store_send(pages, &chunk.data_pages, self->sink, error))
        return false;
    pages->held.size = held; /* The next column's last pages reuse the room. */
    footer_add_chunk(&self->footer, &column->leaf, &chunk);
    return true;
}

/* What the footer takes from the next group. */
static size_t footer_share(const ParquetWriter *self)
{
    return MIN(self->footer.groups.size, self->workspace.pages.expected_size / 2);
}

static bool write_row_group(ParquetWriter *self, GError **error)
{
    if (self->group_rows == 0)
        return true;
    footer_begin_group(&self->footer, self->group_rows);
    for (size_t i = 0; i < self->schema->count; i++) {
        if (!write_chunk(self, &self->columns[i], error))
            return false;
    }
    footer_end_group(&self->footer);
    page_store_reset(&self->workspace.pages, footer_share(self));
    self->base.is_full = self->footer.groups.size > self->workspace.pages.expected_size / 100 * FOOTER_PERCENT_OF_THAT;
    self->group_rows = 0;
    return true;
}

static bool parquet_write(Writer *base, const Batch *batch, GError **error)
{
    ParquetWriter *self = (ParquetWriter *)base;
    for (size_t i = 0; i < self->schema->count; i++) {
        if (!chunk_writer_add(&self->columns[i], &batch->columns[i], batch->row_count, error)) {
            g_prefix_error(error, "column '%s': ", self->columns[i].leaf.name);
            return false;
        }
    }
    self->group_rows += batch->row_count;
    const PageStore *pages = &self->workspace.pages;
    const bool is_full =
        pages->held.size + footer_share(self) >= pages->expected_size || self->group_rows >= MAX_GROUP_ROWS;
    return !is_full || write_row_group(self, error);
}

static bool parquet_commit(Writer *base, GError **error)
{
    ParquetWriter *self = (ParquetWriter *)base;
    return write_row_group(self, error) && footer_send(&self->footer, self->sink, error) &&
           sink_commit(self->sink, error);
}

static void parquet_destroy(Writer *base)
{
    ParquetWriter *self = (ParquetWriter *)base;
    for (size_t i = 0; i < self->schema->count; i++)
        chunk_writer_release(&self->columns[i]);
    g_free(self->columns);
    page_store_release(&self->workspace.pages);
    buffer_release(&self->workspace.gathered);
    footer_release(&self->footer);
    schema_unref(self->schema);
    sink_free(self->sink);
    g_free(self);
}

static void share_memory(Workspace *workspace, Codec codec, size_t memory, size_t column_count)
{
    const size_t percent = memory / 100;
    page_store_init(&workspace->pages, codec, MIN(ROW_GROUP_PERCENT * percent, MAX_GROUP_BYTES));
    workspace->page_size = CLAMP(OPEN_PAGES_PERCENT * percent / column_count, MIN_PAGE_BYTES, MAX_PAGE_BYTES);
    workspace->dictionaries = dictionary_budget(DICTIONARIES_PERCENT * percent, column_count);
}

static Writer *parquet_open_writer(Sink *sink, Schema *schema, const WriterOptions *options, GError **error)
{
    static const WriterDriver driver = {parquet_write, parquet_commit, parquet_destroy};
    const FileLayout *layout = &options->layout;
    const Codec codec = layout->codec == CODEC_UNSET ? parquet_format.codecs[0] : layout->codec;
    g_autoptr(Sink) owned = sink;
    if (!format_check_codec(FORMAT_PARQUET, codec, error) ||
        !sink_write(sink, PARQUET_MAGIC, PARQUET_MAGIC_SIZE, error))
        return NULL;

    ParquetWriter *self = g_new(ParquetWriter, 1);
    *self = (ParquetWriter){
        .base.driver = &driver,
        .sink = g_steal_pointer(&owned),
        .schema = schema_ref(schema),
        .columns = g_new(ChunkWriter, schema->count),
        .footer = {.schema = schema, .int96_timestamps = layout->int96_timestamps, .codec = codec},
    };
    share_memory(&self->workspace, codec, options->memory, MAX(schema->count, 1));
    for (size_t i = 0; i < schema->count; i++)
        chunk_writer_init(&self->columns[i], leaf_of_field(&schema->fields[i], layout->int96_timestamps),
                          &self->workspace);
    return &self->base;
}

static const char *parquet_extension(G_GNUC_UNUSED Codec codec)
{
    return ".parquet";
}

static Type parquet_type_in_file(Type type)
{
    if (type.id == TYPE_TIME)
        return (Type){.id = TYPE_STRING};
    if (type.id == TYPE_TIMESTAMPTZ)
        type.id = TYPE_TIMESTAMP;
    return type;
}

const Format parquet_format = {
    .name = "parquet",
    .magic = PARQUET_MAGIC,
    .hive = {"PARQUET", "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe",
             "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat"},
    .codecs = (const Codec[]){CODEC_SNAPPY, CODEC_NONE, CODEC_GZIP, CODEC_ZSTD, CODEC_UNSET},
    .extension = parquet_extension,
    .type_in_file = parquet_type_in_file,
    .open_writer = parquet_open_writer,
    .open_reader = parquet_open_reader,
};
