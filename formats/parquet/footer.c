#include "formats/parquet/footer.h"

/* parquet-mr ignores the statistics of byte arrays unless the text has this shape. */
#define CREATED_BY "agent version " AGENT_VERSION " (build " AGENT_VERSION ")"

/* Without these Hive 3 shifts timestamps by its zone, and Hive 4 shifts dates before 1582. */
static const char *const hive_keys[][2] = {
    {"writer.time.zone", "UTC"},
    {"writer.date.proleptic", "true"},
    {"writer.zone.conversion.legacy", "false"},
};

static const Compression compressions[] = {
    [CODEC_NONE] = COMPRESSION_NONE,
    [CODEC_SNAPPY] = COMPRESSION_SNAPPY,
    [CODEC_GZIP] = COMPRESSION_GZIP,
    [CODEC_ZSTD] = COMPRESSION_ZSTD,
};

void footer_begin_group(Footer *self, size_t row_count)
{
    self->thrift = (ThriftWriter){.protocol = THRIFT_COMPACT, .out = &self->groups};
    self->group_start = self->data_size;
    self->group_rows = row_count;
    self->group_uncompressed_size = 0;
    thrift_begin_struct(&self->thrift, THRIFT_ITEM);                         /* RowGroup */
    thrift_begin_list(&self->thrift, 1, THRIFT_STRUCT, self->schema->count); /* columns */
}

/* Readers filter by the dictionary alone when PLAIN is not listed. */
static void write_encodings(ThriftWriter *thrift, int id, const Chunk *chunk)
{
    thrift_begin_list(thrift, id, THRIFT_I32, 1 + chunk->dictionary_page.count + chunk->has_plain_pages);
    thrift_write_i32(thrift, THRIFT_ITEM, ENCODING_RLE);
    if (chunk->dictionary_page.count > 0)
        thrift_write_i32(thrift, THRIFT_ITEM, ENCODING_PLAIN_DICTIONARY);
    if (chunk->has_plain_pages)
        thrift_write_i32(thrift, THRIFT_ITEM, ENCODING_PLAIN);
}

void footer_add_chunk(Footer *self, const Leaf *leaf, const Chunk *chunk)
{
    const PageList *dictionary = &chunk->dictionary_page, *data = &chunk->data_pages;
    const size_t start = PARQUET_MAGIC_SIZE + self->data_size;
    const size_t stored_size = dictionary->stored_size + data->stored_size;
    const size_t uncompressed_size = dictionary->uncompressed_size + data->uncompressed_size;
    self->data_size += stored_size;
    self->group_uncompressed_size += uncompressed_size;

    ThriftWriter *thrift = &self->thrift;
    thrift_begin_struct(thrift, THRIFT_ITEM); /* ColumnChunk */
    thrift_write_i64(thrift, 2, 0);           /* file_offset: required, but no longer used */
    thrift_begin_struct(thrift, 3);           /* ColumnMetaData */
    thrift_write_i32(thrift, 1, leaf->physical);
    write_encodings(thrift, 2, chunk);
    thrift_begin_list(thrift, 3, THRIFT_STRING, 1); /* path_in_schema */
    thrift_write_string(thrift, THRIFT_ITEM, leaf->name);
    thrift_write_i32(thrift, 4, compressions[self->codec]);
    thrift_write_i64(thrift, 5, (int64_t)self->group_rows);
    thrift_write_i64(thrift, 6, (int64_t)uncompressed_size);
    thrift_write_i64(thrift, 7, (int64_t)stored_size);
    thrift_write_i64(thrift, 9, (int64_t)(start + dictionary->stored_size)); /* data_page_offset */
    if (dictionary->count > 0)
        thrift_write_i64(thrift, 11, (int64_t)start); /* dictionary_page_offset */
    statistics_write(&chunk->statistics, leaf, thrift, 12);
    thrift_end_struct(thrift);
    thrift_end_struct(thrift);
}

void footer_end_group(Footer *self)
{
    ThriftWriter *thrift = &self->thrift;
    thrift_write_i64(thrift, 2, (int64_t)self->group_uncompressed_size);
    thrift_write_i64(thrift, 3, (int64_t)self->group_rows);
    thrift_write_i64(thrift, 5, (int64_t)(PARQUET_MAGIC_SIZE + self->group_start)); /* file_offset */
    thrift_write_i64(thrift, 6, (int64_t)(self->data_size - self->group_start));    /* total_compressed_size */
    thrift_end_struct(thrift);
    self->row_count += self->group_rows;
    self->group_count++;
}

/* A union whose member is an empty struct. */
static void write_choice(ThriftWriter *thrift, int id, int member)
{
    thrift_begin_struct(thrift, id);
    thrift_begin_struct(thrift, member);
    thrift_end_struct(thrift);
    thrift_end_struct(thrift);
}

static void write_logical_type(ThriftWriter *thrift, int id, const Leaf *leaf)
{
    thrift_begin_struct(thrift, id);
    thrift_begin_struct(thrift, leaf->logical);
    if (leaf->logical == LOGICAL_DECIMAL) {
        thrift_write_i32(thrift, 1, leaf->type.scale);
        thrift_write_i32(thrift, 2, leaf->type.precision);
    } else if (leaf->logical == LOGICAL_TIMESTAMP) {
        thrift_write_bool(thrift, 1, false); /* isAdjustedToUTC: true makes readers shift it by their zone */
        write_choice(thrift, 2, TIME_UNIT_MICROS);
    } else if (leaf->logical == LOGICAL_INTEGER) {
        thrift_write_byte(thrift, 1, leaf->converted == CONVERTED_INT_8 ? 8 : 16); /* bitWidth */
        thrift_write_bool(thrift, 2, true);                                        /* isSigned */
    }
    thrift_end_struct(thrift);
    thrift_end_struct(thrift);
}

static void write_schema_element(ThriftWriter *thrift, const Leaf *leaf)
{
    thrift_begin_struct(thrift, THRIFT_ITEM);
    thrift_write_i32(thrift, 1, leaf->physical);
    if (leaf->physical == PHYSICAL_FIXED_LEN_BYTE_ARRAY)
        thrift_write_i32(thrift, 2, (int32_t)leaf->width);
    thrift_write_i32(thrift, 3, REPETITION_OPTIONAL);
    thrift_write_string(thrift, 4, leaf->name);
    if (leaf->logical != LOGICAL_NONE) {
        thrift_write_i32(thrift, 6, leaf->converted);
        if (leaf->logical == LOGICAL_DECIMAL) {
            thrift_write_i32(thrift, 7, leaf->type.scale);
            thrift_write_i32(thrift, 8, leaf->type.precision);
        }
        write_logical_type(thrift, 10, leaf);
    }
    thrift_end_struct(thrift);
}

static void write_schema(const Footer *self, ThriftWriter *thrift, int id)
{
    thrift_begin_list(thrift, id, THRIFT_STRUCT, 1 + self->schema->count);
    thrift_begin_struct(thrift, THRIFT_ITEM);
    thrift_write_string(thrift, 4, "schema");
    thrift_write_i32(thrift, 5, (int32_t)self->schema->count); /* num_children */
    thrift_end_struct(thrift);
    for (size_t i = 0; i < self->schema->count; i++) {
        const Leaf leaf = leaf_of_field(&self->schema->fields[i], self->int96_timestamps);
        write_schema_element(thrift, &leaf);
    }
}

static void write_hive_keys(ThriftWriter *thrift, int id)
{
    thrift_begin_list(thrift, id, THRIFT_STRUCT, G_N_ELEMENTS(hive_keys));
    for (size_t i = 0; i < G_N_ELEMENTS(hive_keys); i++) {
        thrift_begin_struct(thrift, THRIFT_ITEM);
        thrift_write_string(thrift, 1, hive_keys[i][0]);
        thrift_write_string(thrift, 2, hive_keys[i][1]);
        thrift_end_struct(thrift);
    }
}

bool footer_send(const Footer *self, Sink *sink, GError **error)
{
    g_auto(Buffer) head = {0};
    ThriftWriter thrift = {.protocol = THRIFT_COMPACT, .out = &head};
    thrift_begin_struct(&thrift, THRIFT_ITEM); /* FileMetaData */
    thrift_write_i32(&thrift, 1, 1);           /* version */
    write_schema(self, &thrift, 2);
    thrift_write_i64(&thrift, 3, (int64_t)self->row_count);
    thrift_begin_list(&thrift, 4, THRIFT_STRUCT, self->group_count);

    g_auto(Buffer) tail = {0};
    thrift.out = &tail;
    write_hive_keys(&thrift, 5);
    thrift_write_string(&thrift, 6, CREATED_BY);
    thrift_begin_list(&thrift, 7, THRIFT_STRUCT, self->schema->count); /* column_orders */
    for (size_t i = 0; i < self->schema->count; i++)
        write_choice(&thrift, THRIFT_ITEM, 1); /* TYPE_ORDER */
    thrift_end_struct(&thrift);

    const uint32_t size = (uint32_t)(head.size + self->groups.size + tail.size);
    buffer_append(&tail, &size, sizeof size);
    buffer_append(&tail, PARQUET_MAGIC, PARQUET_MAGIC_SIZE);
    return sink_write(sink, head.data, head.size, error) &&
           (self->group_count == 0 || sink_write(sink, self->groups.data, self->groups.size, error)) &&
           sink_write(sink, tail.data, tail.size, error);
}

void footer_release(Footer *self)
{
    buffer_release(&self->groups);
}
