/* Avro's object container file: a header, then blocks of rows, each followed by the file's sync marker. */
#include "formats/avro/encode.h"
#include "formats/avro/reader.h"
#include "formats/avro/schema.h"
#include "formats/format.h"

#include <isa-l/crc.h>

/* A block ends with the row that takes it past this size. */
#define BLOCK_SIZE ((size_t)256 << 10)

/* The branches of ["null", TYPE], as encoded. */
enum { BRANCH_NULL = 0, BRANCH_VALUE = 2 };

typedef struct {
    Writer base;
    Sink *sink;
    Codec codec;
    Compressor *compressor;
    AvroEncoder *encoders;
    uint32_t sync_marker[4];
    Buffer block;
    size_t block_rows;
    Buffer compressed;
} AvroWriter;

static bool compress_block(AvroWriter *self, GError **error)
{
    self->compressed.size = 0;
    const bool has_checksum = self->codec == CODEC_SNAPPY;
    const uint32_t checksum =
        has_checksum ? crc32_gzip_refl(0, (const uint8_t *)self->block.data, self->block.size) : 0;
    if (!compressor_drain(self->compressor, &self->block, &self->compressed, error))
        return false;
    if (has_checksum)
        buffer_append(&self->compressed, &(uint32_t){GUINT32_TO_BE(checksum)}, sizeof checksum);
    return true;
}

static bool flush_block(AvroWriter *self, GError **error)
{
    /* Avro C takes an empty block for the end of the file. */
    if (self->block_rows == 0)
        return true;
    if (self->codec != CODEC_NONE && !compress_block(self, error))
        return false;
    Buffer *body = self->codec == CODEC_NONE ? &self->block : &self->compressed;
    char counts[2 * AVRO_VALUE_ROOM];
    const char *end = avro_put_long(avro_put_long(counts, (int64_t)self->block_rows), (int64_t)body->size);
    buffer_append(body, self->sync_marker, sizeof self->sync_marker);
    if (!sink_write(self->sink, counts, (size_t)(end - counts), error) ||
        !sink_write(self->sink, body->data, body->size, error))
        return false;

    if (self->block.size > LARGE_BYTES) {
        buffer_release(&self->block);
        buffer_release(&self->compressed);
    }
    self->block.size = self->block_rows = 0;
    return true;
}

/* The most that `count` rows from `first` on can take. */
static size_t room_for_rows(const Batch *batch, size_t first, size_t count)
{
    size_t room = count * batch->schema->count * (1 + AVRO_VALUE_ROOM);
    for (size_t i = 0; i < batch->schema->count; i++) {
        const Column *column = &batch->columns[i];
        if (column->stored == STORED_BYTES)
            room += column->offsets[first + count] - column->offsets[first];
    }
    return room;
}

/* Adds rows from `first` on until the block is full, but no more than `count`. Returns how many. */
static size_t add_rows(AvroWriter *self, const Batch *batch, size_t first, size_t count)
{
    const AvroEncoder *encoders = self->encoders;
    const Column *columns = batch->columns;
    const size_t column_count = batch->schema->count;
    char *out = buffer_reserve(&self->block, room_for_rows(batch, first, count));
    size_t row = first;
    for (; row < first + count && self->block.size < BLOCK_SIZE; row++) {
        for (size_t i = 0; i < column_count; i++) {
            if (columns[i].null_count == 0 || column_is_valid(&columns[i], row)) {
                *out = BRANCH_VALUE;
                out = encoders[i](out + 1, &columns[i], row);
            } else {
                *out++ = BRANCH_NULL;
            }
        }
        buffer_end_at(&self->block, out);
    }
    self->block_rows += row - first;
    return row - first;
}

static bool avro_writer_write(Writer *writer, const Batch *batch, GError **error)
{
    enum { ROWS_PER_RESERVE = 32 };
    AvroWriter *self = (AvroWriter *)writer;
    for (size_t row = 0; row < batch->row_count;) {
        row += add_rows(self, batch, row, MIN(batch->row_count - row, ROWS_PER_RESERVE));
        if (self->block.size >= BLOCK_SIZE && !flush_block(self, error))
            return false;
    }
    return true;
}

static bool avro_writer_commit(Writer *writer, GError **error)
{
    AvroWriter *self = (AvroWriter *)writer;
    return flush_block(self, error) && sink_commit(self->sink, error);
}

static void avro_writer_destroy(Writer *writer)
{
    AvroWriter *self = (AvroWriter *)writer;
    sink_free(self->sink);
    compressor_free(self->compressor);
    g_free(self->encoders);
    buffer_release(&self->block);
    buffer_release(&self->compressed);
    g_free(self);
}

static bool write_header(AvroWriter *self, const char *schema_text, GError **error)
{
    static const char *const codec_names[] = {
        [CODEC_NONE] = "null", [CODEC_SNAPPY] = "snappy", [CODEC_DEFLATE] = "deflate", [CODEC_ZSTD] = "zstandard"};
    /* Without the last two, Hive shifts timestamps by its own zone, and dates before 1582 by some days. */
    const char *const metadata[] = {
        "avro.schema",      schema_text, "avro.codec",       codec_names[self->codec],
        "writer.time.zone", "UTC",       "writer.proleptic", "true",
    };
    g_auto(Buffer) header = {0};
    buffer_append(&header, AVRO_MAGIC, strlen(AVRO_MAGIC));
    buffer_end_at(&header, avro_put_long(buffer_reserve(&header, AVRO_VALUE_ROOM), G_N_ELEMENTS(metadata) / 2));
    for (size_t i = 0; i < G_N_ELEMENTS(metadata); i++) {
        const size_t size = strlen(metadata[i]);
        buffer_end_at(&header, avro_put_bytes(buffer_reserve(&header, AVRO_VALUE_ROOM + size), metadata[i], size));
    }
    buffer_end_at(&header, avro_put_long(buffer_reserve(&header, AVRO_VALUE_ROOM), 0));
    buffer_append(&header, self->sync_marker, sizeof self->sync_marker);
    return sink_write(self->sink, header.data, header.size, error);
}

static Writer *avro_open_writer(Sink *sink, Schema *schema, const WriterOptions *options, GError **error)
{
    static const WriterDriver driver = {
        .write = avro_writer_write, .commit = avro_writer_commit, .destroy = avro_writer_destroy};
    Codec codec = options->layout.codec == CODEC_UNSET ? avro_format.codecs[0] : options->layout.codec;
    if (codec == CODEC_GZIP)
        codec = CODEC_DEFLATE;
    AvroWriter *self = g_new(AvroWriter, 1);
    *self = (AvroWriter){
        .base.driver = &driver,
        .sink = sink,
        .codec = codec,
        .compressor = compressor_new(codec),
        .encoders = g_new(AvroEncoder, schema->count),
        .sync_marker = {g_random_int(), g_random_int(), g_random_int(), g_random_int()},
    };
    g_autoptr(Writer) writer = &self->base;
    for (size_t i = 0; i < schema->count; i++)
        self->encoders[i] = avro_encoder(schema->fields[i].type, options->layout.avro_micros);
    g_autofree char *schema_text = avro_schema_text(schema, options, error);
    return schema_text && write_header(self, schema_text, error) ? g_steal_pointer(&writer) : NULL;
}

static const char *avro_extension(G_GNUC_UNUSED Codec codec)
{
    return ".avro";
}

const Format avro_format = {
    .name = "avro",
    .magic = AVRO_MAGIC,
    .hive = {"AVRO", "org.apache.hadoop.hive.serde2.avro.AvroSerDe",
             "org.apache.hadoop.hive.ql.io.avro.AvroContainerInputFormat"},
    .codecs = (const Codec[]){CODEC_SNAPPY, CODEC_NONE, CODEC_DEFLATE, CODEC_GZIP, CODEC_ZSTD, CODEC_UNSET},
    .extension = avro_extension,
    .needs_plain_names = true,
    .type_in_file = avro_type_in_file,
    .open_writer = avro_open_writer,
    .open_reader = avro_open_reader,
};
