#include "formats/avro/reader.h"

#include "formats/avro/fields.h"
#include "formats/avro/habits.h"
#include "formats/batch_rows.h"
#include "formats/decompress.h"
#include "formats/input.h"
#include "formats/value/parse.h"

#include <inttypes.h>
#include <isa-l/crc.h>

#define SYNC_SIZE 16
#define MAX_LONG_SIZE 10
#define MAX_HEADER_VALUE_SIZE ((size_t)16 << 20)
#define MAX_BLOCK_SIZE ((size_t)INT32_MAX)
/* Only a record of nothing but nulls takes no bytes, and then nothing else bounds a block's count. */
#define MAX_EMPTY_ROWS (1 << 20)

typedef struct {
    Reader base;
    Input *input;
    uint64_t file_size;
    GArray *fields; /* Of AvroField. */
    Codec codec;
    Decompressor *decompressor;
    char sync_marker[SYNC_SIZE];
    AvroHabits habits;

    uint64_t block_number;
    uint64_t block_offset;
    Buffer expanded;
    AvroBytes rows;
    int64_t row_count, rows_done;
} AvroReader;

static bool take_long(AvroReader *self, int64_t *out_value, GError **error)
{
    Window window;
    if (!input_peek(self->input, MAX_LONG_SIZE, &window, error))
        return false;
    AvroBytes bytes = {window.data, window.data + window.size};
    if (!avro_take_long(&bytes, out_value))
        return fail(error, ERROR_FATAL, "the file is cut, or a number in it is damaged");
    input_skip(self->input, (size_t)(bytes.at - window.data));
    return true;
}

/* The bytes are valid until more are taken. */
static bool take_bytes(AvroReader *self, size_t size, AvroBytes *out_bytes, GError **error)
{
    const uint64_t left = self->file_size - input_offset(self->input);
    if (size > left)
        return fail(error, ERROR_FATAL, "the file is cut: %zu more bytes are needed, and it has %" PRIu64, size, left);
    Window window;
    if (!input_peek(self->input, size, &window, error))
        return false;
    input_skip(self->input, size);
    *out_bytes = (AvroBytes){window.data, window.data + size};
    return true;
}

static bool take_size(AvroReader *self, size_t limit, size_t *out_size, GError **error)
{
    int64_t size;
    if (!take_long(self, &size, error))
        return false;
    *out_size = (size_t)size;
    return *out_size <= limit ||
           fail(error, ERROR_FATAL, "a size of %" PRId64 " bytes is damaged, or over the limit of %zu MB", size,
                (limit + 1) >> 20);
}

static bool expand_block(AvroReader *self, GError **error)
{
    const size_t size = (size_t)(self->rows.end - self->rows.at);
    uint32_t checksum = 0;
    const size_t checksum_size = self->codec == CODEC_SNAPPY ? MIN(sizeof checksum, size) : 0;
    memcpy(&checksum, self->rows.end - checksum_size, checksum_size);

    Buffer *expanded = &self->expanded;
    if (expanded->capacity > 4 * BATCH_BYTES)
        buffer_release(expanded);
    expanded->size = 0;
    if (!decompressor_append(self->decompressor, self->rows.at, size - checksum_size, MAX_BLOCK_SIZE, expanded, error))
        return false;
    self->rows = (AvroBytes){expanded->data, expanded->data + expanded->size};
    if (self->codec == CODEC_SNAPPY &&
        GUINT32_FROM_BE(checksum) != crc32_gzip_refl(0, (const uint8_t *)expanded->data, expanded->size))
        return fail(error, ERROR_FATAL, "its checksum does not match, so the file is damaged");
    return true;
}

static bool read_block(AvroReader *self, GError **error)
{
    self->block_number++;
    self->block_offset = input_offset(self->input);
    self->rows_done = 0;
    size_t size;
    if (!take_long(self, &self->row_count, error) || !take_size(self, MAX_BLOCK_SIZE, &size, error) ||
        !take_bytes(self, size + SYNC_SIZE, &self->rows, error))
        return false;
    self->rows.end -= SYNC_SIZE;
    if (memcmp(self->rows.end, self->sync_marker, SYNC_SIZE) != 0)
        return fail(error, ERROR_FATAL, "it does not end in the sync marker, so the file is damaged");
    if (self->codec != CODEC_NONE && size > 0 && !expand_block(self, error))
        return false;
    if (self->row_count < 0 || self->row_count > MAX(self->rows.end - self->rows.at, MAX_EMPTY_ROWS))
        return fail(error, ERROR_FATAL, "its count of %" PRId64 " rows is damaged", self->row_count);
    return true;
}

static bool decode_rows(AvroReader *self, Batch *batch, GError **error)
{
    const size_t before = batch->row_count;
    const size_t count = MIN((size_t)(self->row_count - self->rows_done), batch->row_capacity - before);
    size_t column;
    const bool decoded = avro_decode_rows(&self->rows, (const AvroField *)self->fields->data, count, batch, &column);
    self->rows_done += (int64_t)(batch->row_count - before);
    return decoded || fail(error, ERROR_FATAL, "row %" PRId64 ", column '%s': the value is cut or damaged",
                           self->rows_done + 1, batch->schema->fields[column].name);
}

static bool fill_batch(AvroReader *self, Batch *batch, GError **error)
{
    while (batch->row_count < batch->row_capacity && batch_bytes(batch) < BATCH_BYTES) {
        if (self->rows_done < self->row_count) {
            if (!decode_rows(self, batch, error))
                return false;
        } else if (self->rows.at != self->rows.end) {
            return fail(error, ERROR_FATAL, "it holds more than its %" PRId64 " rows, so the file is damaged",
                        self->row_count);
        } else if (input_offset(self->input) == self->file_size) {
            break;
        } else if (!read_block(self, error)) {
            return false;
        }
    }
    return true;
}

static bool avro_read(Reader *reader, Batch *batch, GError **error)
{
    AvroReader *self = (AvroReader *)reader;
    if (!fill_batch(self, batch, error)) {
        g_prefix_error(error, "block %" PRIu64 " at byte %" PRIu64 ": ", self->block_number, self->block_offset);
        return false;
    }
    for (size_t i = 0; i < batch->schema->count; i++) {
        if (batch->columns[i].type.id == TYPE_STRING)
            batch_reject_invalid_utf8(batch, i);
        avro_habits_undo(&self->habits, batch, i);
    }
    return true;
}

static void avro_reader_destroy(Reader *reader)
{
    AvroReader *self = (AvroReader *)reader;
    input_free(self->input);
    g_clear_pointer(&self->fields, g_array_unref);
    g_clear_pointer(&self->decompressor, decompressor_free);
    buffer_release(&self->expanded);
    avro_habits_release(&self->habits);
    g_free(self);
}

static bool take_string(AvroReader *self, GString *out, GError **error)
{
    size_t size;
    AvroBytes bytes;
    if (!take_size(self, MAX_HEADER_VALUE_SIZE, &size, error) || !take_bytes(self, size, &bytes, error))
        return false;
    g_string_append_len(g_string_truncate(out, 0), bytes.at, (gssize)size);
    return true;
}

/* A map is runs of entries. A run whose count is negative also states its size. */
static bool read_metadata(AvroReader *self, GString *schema, GString *codec, GError **error)
{
    g_autoptr(GString) key = g_string_new(NULL);
    g_autoptr(GString) other = g_string_new(NULL);
    int64_t count, size;
    do {
        if (!take_long(self, &count, error) || (count < 0 && !take_long(self, &size, error)))
            return false;
        for (int64_t left = count; left != 0; left += left < 0 ? 1 : -1) {
            if (!take_string(self, key, error))
                return false;
            GString *value = g_str_equal(key->str, "avro.schema") ? schema : other;
            if (!take_string(self, g_str_equal(key->str, "avro.codec") ? codec : value, error) ||
                !avro_habits_note(&self->habits, key->str, value->str, error))
                return false;
        }
    } while (count != 0);
    return true;
}

static bool choose_codec(AvroReader *self, const char *name, GError **error)
{
    static const char *const names[] = {
        [CODEC_NONE] = "null",      [CODEC_SNAPPY] = "snappy", [CODEC_DEFLATE] = "deflate",
        [CODEC_ZSTD] = "zstandard", [CODEC_BZIP2] = "bzip2",   [CODEC_XZ] = "xz",
    };
    for (self->codec = CODEC_NONE; self->codec < G_N_ELEMENTS(names); self->codec++) {
        if (g_strcmp0(name, names[self->codec]) == 0) {
            self->decompressor = decompressor_new(self->codec);
            return true;
        }
    }
    g_autofree char *shown = g_strescape(name, NULL);
    return fail(
        error, ERROR_FATAL,
        "the codec '%.40s' cannot be read\nhint: write the file with null, deflate, snappy, zstandard, bzip2 or xz",
        shown);
}

static bool read_header(AvroReader *self, GString *schema, GError **error)
{
    AvroBytes bytes;
    if (!take_bytes(self, strlen(AVRO_MAGIC), &bytes, error))
        return false;
    if (memcmp(bytes.at, AVRO_MAGIC, strlen(AVRO_MAGIC)) != 0)
        return fail(error, ERROR_FATAL, "this is not an Avro container file");
    g_autoptr(GString) codec = g_string_new("null");
    if (!read_metadata(self, schema, codec, error) || !take_bytes(self, SYNC_SIZE, &bytes, error))
        return false;
    memcpy(self->sync_marker, bytes.at, SYNC_SIZE);
    return choose_codec(self, codec->str, error);
}

Reader *avro_open_reader(Source *source, const ReaderOptions *options, Schema **out_schema, GError **error)
{
    static const ReaderDriver driver = {.read = avro_read, .destroy = avro_reader_destroy};
    AvroReader *self = g_new(AvroReader, 1);
    *self = (AvroReader){.base.driver = &driver, .input = input_new(source, CODEC_NONE), .file_size = source->size};
    g_autoptr(Reader) reader = &self->base;
    g_autoptr(GString) json = g_string_new(NULL);
    if (!read_header(self, json, error)) {
        g_prefix_error(error, "header: ");
        return NULL;
    }
    g_autoptr(Schema) schema = schema_new();
    self->fields = avro_parse_fields(json->str, json->len, options->schema, schema, error);
    if (!self->fields)
        return NULL;
    avro_habits_set_types(&self->habits, schema);
    if (options->out_record_name && !*options->out_record_name)
        *options->out_record_name = avro_record_name(json->str, json->len);
    *out_schema = g_steal_pointer(&schema);
    return g_steal_pointer(&reader);
}
