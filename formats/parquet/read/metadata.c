#include "formats/parquet/read/metadata.h"

#include "formats/parquet/read/damage.h"

/* One read takes in most footers, and the whole of a small file. */
#define TAIL_BYTES ((size_t)1 << 20)
#define MAX_FOOTER_BYTES ((size_t)64 << 20)
#define TRAILER_BYTES (sizeof(uint32_t) + PARQUET_MAGIC_SIZE)

static bool refuse_encrypted(GError **error)
{
    return fail(error, ERROR_FATAL, "the Parquet file is encrypted" REWRITE_HINT "without encryption");
}

static bool read_footer(Source *source, Window *window, ThriftTree *tree, uint64_t *out_start, GError **error)
{
    const size_t tail_size = MIN(source->size, TAIL_BYTES);
    const char *tail = window_show(window, source, source->size - tail_size, tail_size, 0, error);
    if (!tail)
        return false;
    const char *magic = tail_size >= PARQUET_MAGIC_SIZE + TRAILER_BYTES ? tail + tail_size - PARQUET_MAGIC_SIZE : NULL;
    if (magic && memcmp(magic, PARQUET_ENCRYPTED_MAGIC, PARQUET_MAGIC_SIZE) == 0)
        return refuse_encrypted(error);
    if (!magic || memcmp(magic, PARQUET_MAGIC, PARQUET_MAGIC_SIZE) != 0)
        return fail(error, ERROR_FATAL, "the file is cut short, or is not Parquet: it does not end in a footer");

    uint32_t size;
    memcpy(&size, magic - sizeof size, sizeof size);
    if (size > source->size - TRAILER_BYTES - PARQUET_MAGIC_SIZE)
        return fail_damaged(error, "its footer is longer than the file");
    if (size > MAX_FOOTER_BYTES)
        return fail(error, ERROR_FATAL,
                    "the Parquet footer is over the limit of %zu MB" REWRITE_HINT "with larger row groups",
                    MAX_FOOTER_BYTES >> 20);
    *out_start = source->size - TRAILER_BYTES - size;
    const char *footer = window_show(window, source, *out_start, size, 0, error);
    if (!footer)
        return false;
    const ThriftStatus status = thrift_read_struct(tree, THRIFT_COMPACT, footer, size);
    if (status == THRIFT_TOO_LARGE)
        return fail(error, ERROR_FATAL,
                    "the Parquet footer has more than %d values" REWRITE_HINT "with larger row groups",
                    THRIFT_MAX_VALUES);
    if (status != THRIFT_OK)
        return fail_damaged(error, "its footer is malformed");
    if (thrift_field(tree->root, 8, THRIFT_STRUCT)) /* encryption_algorithm */
        return refuse_encrypted(error);
    return tree->used == size || fail_damaged(error, "its footer ends early");
}

static bool read_columns(Metadata *self, const ThriftValue *root, GError **error)
{
    size_t count;
    const ThriftValue *elements = thrift_list(root, 2, THRIFT_STRUCT, &count);
    self->schema = schema_new();
    for (size_t i = 1; i < count; i++) {
        FileColumn column;
        if (!file_column_init(&column, &elements[i], &self->habits, self->schema, error))
            return false;
        self->columns = g_renew(FileColumn, self->columns, i);
        self->columns[i - 1] = column;
    }
    if (count == 0 || thrift_integer(elements, 5, 0) != (int64_t)count - 1) /* num_children */
        return fail_damaged(error, "its schema is malformed");
    return count > 1 || fail(error, ERROR_FATAL, "the Parquet file has no columns");
}

static bool read_codec(int64_t compression, Codec *out_codec, GError **error)
{
    static const Codec codecs[] = {
        [COMPRESSION_NONE] = CODEC_NONE,     [COMPRESSION_SNAPPY] = CODEC_SNAPPY,
        [COMPRESSION_GZIP] = CODEC_GZIP,     [COMPRESSION_LZ4_HADOOP] = CODEC_LZ4_HADOOP,
        [COMPRESSION_ZSTD] = CODEC_ZSTD,     [COMPRESSION_LZ4_RAW] = CODEC_LZ4,
        [COMPRESSION_BROTLI] = CODEC_BROTLI,
    };
    *out_codec = (uint64_t)compression < G_N_ELEMENTS(codecs) ? codecs[compression] : CODEC_UNSET;
    if (*out_codec != CODEC_UNSET)
        return true;
    return fail(error, ERROR_FATAL,
                "the Parquet file is compressed with %s, which is not supported" REWRITE_HINT
                "with snappy, gzip, zstd or lz4",
                compression == COMPRESSION_LZO ? "LZO" : "an unknown codec");
}

/* What the row groups may still claim. */
typedef struct {
    uint64_t data_end;
    uint64_t bytes_left;
    uint64_t rows_left;
} Allowance;

static bool read_chunk(ChunkPlace *place, const ThriftValue *chunk, const FileColumn *column, uint64_t row_count,
                       Allowance *allowance, GError **error)
{
    if (thrift_field(chunk, 1, THRIFT_STRING) && thrift_field(chunk, 1, THRIFT_STRING)->size > 0) /* file_path */
        return fail(error, ERROR_FATAL, "the Parquet file only lists data that is in other files\nhint: read those");
    const ThriftValue *details = thrift_field(chunk, 3, THRIFT_STRUCT);
    if (thrift_integer(details, 1, -1) != column->physical || thrift_integer(details, 5, -1) != (int64_t)row_count)
        return fail_damaged(error, "a column's type or count of values differs between parts of the footer");

    /* Writers without a dictionary leave its offset out, or at zero. */
    const uint64_t data_start = (uint64_t)thrift_integer(details, 9, -1);
    const uint64_t dictionary_start = (uint64_t)thrift_integer(details, 11, 0);
    const uint64_t size = (uint64_t)thrift_integer(details, 7, -1);
    place->start = dictionary_start > 0 ? MIN(dictionary_start, data_start) : data_start;
    place->end = place->start + size;
    if (place->start < PARQUET_MAGIC_SIZE || place->start > allowance->data_end || size == 0 ||
        size > MIN(allowance->data_end - place->start, allowance->bytes_left))
        return fail_damaged(error, "a column lies outside its data");
    allowance->bytes_left -= size;
    return read_codec(thrift_integer(details, 4, -1), &place->codec, error);
}

static bool add_group(Metadata *self, const ThriftValue *group, Allowance *allowance, GError **error)
{
    size_t count;
    const ThriftValue *chunks = thrift_list(group, 1, THRIFT_STRUCT, &count);
    const uint64_t row_count = (uint64_t)thrift_integer(group, 3, -1);
    if (count != self->schema->count || row_count > allowance->rows_left)
        return fail_damaged(error, "a row group's count of rows or columns does not fit the file's");
    if (row_count == 0)
        return true;
    allowance->rows_left -= row_count;

    RowGroup *added = &self->groups[self->group_count++];
    *added = (RowGroup){.row_count = row_count, .start = UINT64_MAX, .chunks = g_new(ChunkPlace, count)};
    uint64_t expanded = 0;
    for (size_t i = 0; i < count; i++) {
        expanded += (uint64_t)thrift_integer(thrift_field(&chunks[i], 3, THRIFT_STRUCT), 6, 0);
        if (!read_chunk(&added->chunks[i], &chunks[i], &self->columns[i], row_count, allowance, error))
            return false;
        added->start = MIN(added->start, added->chunks[i].start);
        added->end = MAX(added->end, added->chunks[i].end);
    }
    self->largest_group = MAX(self->largest_group, expanded);
    return true;
}

bool metadata_read(Metadata *self, Source *source, Window *window, GError **error)
{
    g_auto(ThriftTree) tree = {0};
    uint64_t data_end;
    if (!read_footer(source, window, &tree, &data_end, error))
        return false;
    writer_habits_init(&self->habits, tree.root);
    if (!read_columns(self, tree.root, error))
        return false;

    const int64_t row_count = thrift_integer(tree.root, 3, -1);
    if (row_count < 0)
        return fail_damaged(error, "its footer has no count of rows");
    Allowance allowance = {.data_end = data_end, .bytes_left = data_end, .rows_left = (uint64_t)row_count};
    size_t count;
    const ThriftValue *groups = thrift_list(tree.root, 4, THRIFT_STRUCT, &count);
    self->groups = g_new(RowGroup, count);
    for (size_t i = 0; i < count; i++) {
        if (!add_group(self, &groups[i], &allowance, error))
            return false;
    }
    return allowance.rows_left == 0 || fail_damaged(error, "its row groups have fewer rows than it declares");
}

bool metadata_keep_columns(Metadata *self, const Schema *wanted)
{
    g_autoptr(Schema) all = self->schema;
    Schema *kept = self->schema = schema_new();
    for (size_t i = 0; i < all->count; i++) {
        if (!schema_has_name(wanted, all->fields[i].name))
            continue;
        self->columns[kept->count] = self->columns[i];
        for (size_t group = 0; group < self->group_count; group++)
            self->groups[group].chunks[kept->count] = self->groups[group].chunks[i];
        schema_add_copy(kept, &all->fields[i]);
    }
    if (kept->count == 0) {
        schema_unref(kept);
        self->schema = schema_ref(all);
    }
    return self->schema->count < all->count;
}

void metadata_release(Metadata *self)
{
    for (size_t i = 0; i < self->group_count; i++)
        g_free(self->groups[i].chunks);
    g_free(self->groups);
    g_free(self->columns);
    writer_habits_release(&self->habits);
    g_clear_pointer(&self->schema, schema_unref);
}
