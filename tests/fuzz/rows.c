#include "tests/fuzz/rows.h"

#include "formats/value/parse.h"
#include "formats/value/print.h"
#include "tests/unit/helpers.h"
#include "tests/unit/row_reading/reading.h"
#include "tests/unit/rows.h"

/* A small file may rightly hold billions of equal rows. */
#define CHECKED_BATCHES 3
#define CHECKED_ROWS 24
#define OPTION_BYTES 7

static void check_value(const Column *column, size_t row)
{
    if (column->stored == STORED_BYTES) {
        size_t size;
        const char *text = column_bytes(column, row, &size);
        for (const char *end = text + size; column->type.id != TYPE_BINARY && text < end; text++) /* NUL is UTF-8. */
            g_assert(g_utf8_validate_len(text, (size_t)(end - text), &text) || *text == '\0');
        if (column->type.id != TYPE_TIME)
            return;
    }
    Int128 slots[1];
    Column scratch = {.type = column->type, .stored = column->stored, .wides = memset(slots, 0, sizeof slots)};
    if (type_is_timestamp(scratch.type) || scratch.type.id == TYPE_TIME)
        scratch.type.scale = 6; /* Their declared digits come from outside the file or row. */
    g_autofree char *text = column_value_to_string(column, row);
    if (!value_parser(scratch.type)(&scratch, 0, text, strlen(text)))
        g_error("'%s' is no %s", text, type_to_string(column->type));
    buffer_release(&scratch.bytes);
}

void check_batch(const Batch *batch)
{
    g_assert(batch->row_count <= batch->row_capacity);
    for (size_t i = 0; i < batch->schema->count; i++) {
        const Column *column = &batch->columns[i];
        for (size_t row = 0; row < batch->row_count; row += batch->row_count / CHECKED_ROWS + 1) {
            if (column->stored == STORED_BYTES)
                g_assert(column->offsets[row] <= column->offsets[row + 1] &&
                         column->offsets[row + 1] <= column->bytes.size);
            if (column_is_valid(column, row))
                check_value(column, row);
        }
    }
}

void check_file(const Format *format, Sample file, const ReaderOptions *options)
{
    GError *error = NULL;
    g_autoptr(Schema) schema = NULL;
    g_autoptr(Reader) reader = format->open_reader(memory_source_new(file.data, file.size), options, &schema, &error);
    if (check_outcome(reader != NULL, &error))
        check_reader(reader, schema);
}

void check_reader(Reader *reader, Schema *schema)
{
    GError *error = NULL;
    g_autoptr(Batch) batch = batch_new(schema);
    for (int i = 0; i < CHECKED_BATCHES; i++) {
        if (!check_outcome(reader_read(reader, batch, &error), &error) || batch->row_count == 0)
            return;
        check_batch(batch);
    }
}

static TextStyle sample_style(Sample *sample)
{
    static const char fields[] = {',', '\t', '\1', ' ', '-', '\r', '\n'}, lines[] = {'\n', '\n', '\n', '\r', '\2'};
    static const char *const markers[] = {"null", "\\N", "", "0"};
    const unsigned flags = sample_byte(sample);
    TextStyle style = text_style_default(flags & 1);
    style.header = flags & 2;
    style.escape = "\0\\\\\""[flags >> 2 & 3];
    style.field_delimiter = SAMPLE_PICK(sample, fields);
    g_strlcpy(style.null_string, SAMPLE_PICK(sample, markers), TEXT_MARKER_SIZE);
    g_strlcpy(style.null_non_string, style.null_string, TEXT_MARKER_SIZE);
    const char line_delimiter = SAMPLE_PICK(sample, lines);
    if (!style.for_hive) {
        style.line_delimiter = line_delimiter;
        style.quoting = (Quoting)(QUOTING_MINIMAL + (flags >> 4 & 3) % 3);
        style.as_sqoop = flags & 64;
    }
    return style;
}

Schema *sample_schema(Sample *sample)
{
    g_autofree char *line = sample_text(sample, '\n');
    g_auto(GStrv) names = g_strsplit(line, " ", 16);
    g_autoptr(Schema) schema = schema_new();
    Type type;
    for (size_t i = 0; names[i] && type_from_string(names[i], &type, NULL); i++)
        schema_add(schema, (char[]){'c', (char)('0' + i), '\0'}, type, names[i]);
    return schema->count ? g_steal_pointer(&schema) : NULL;
}

ReaderOptions sample_reader_options(Sample *sample)
{
    ReaderOptions options = {.text = sample_style(sample)};
    const unsigned codec = sample_byte(sample), flags = sample_byte(sample), foreign = sample_byte(sample);
    options.text_codec = codec >= CODEC_NONE && codec <= CODEC_LZ4 ? (Codec)codec : CODEC_NONE;
    options.schema = sample_schema(sample);
    options.may_lack_columns = options.schema && flags & 1;
    options.may_be_escaped = !options.text.escape && flags & 2;
    if (options.schema && foreign & 1)
        options.foreign = (ForeignText){true,         foreign & 2,  foreign & 4,  foreign & 8,
                                        foreign & 16, foreign & 32, foreign & 64, foreign & 128};
    return options;
}

void seed_files(FormatId format, const char *record_class)
{
    const Codec *codecs = format_get(format)->codecs;
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    for (unsigned i = 0; i < 60; i++) {
        g_autoptr(Batch) batch = random_batch(rand, 5);
        g_autoptr(GString) head = g_string_new(NULL);
        for (size_t at = 0; at < OPTION_BYTES; at++)
            g_string_append_c(head, (char)g_rand_int(rand));
        /* Most are not compressed, since a changed byte would seldom get past the codec. */
        const Codec codec = *codecs ? *codecs++ : CODEC_NONE;
        head->str[4] = (char)codec;
        for (size_t column = 0; column < batch->schema->count; column++)
            g_string_append_printf(head, "%s ", batch->schema->fields[column].source_type_name);
        g_string_append_c(head, '\n');

        WriterOptions options = {.layout = {format, codec, sample_style(&(Sample){head->str, head->len})},
                                 .memory = BATCH_BYTES};
        options.layout.int96_timestamps = options.layout.avro_micros = i % 2;
        if (!text_style_check(&options.layout.text, NULL))
            options.layout.text = sample_style(&(Sample){memset(head->str, 0, 4), 4});
        g_strlcpy(options.layout.record_class, record_class, RECORD_CLASS_SIZE);
        g_autoptr(GString) file = file_of_batch(batch, 1 + i % 2, &options, NULL);
        if (file)
            seed_add(head->str, head->len, file->str, file->len);
    }
}
