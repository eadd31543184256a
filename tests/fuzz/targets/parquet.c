/* A whole Parquet file; or one column's type and pages, around which a valid footer is built. The second form has no
 * checksums or offsets to break, and reaches the encodings and types that our writer never uses. */
#include "formats/parquet/spec.h"
#include "formats/thrift/thrift.h"
#include "tests/fuzz/rows.h"
#include "tests/unit/row_reading/reading.h"
#include "tests/unit/rows.h"

#define PAGES_MARK 0xff

/* Gives each page's CRC another Thrift type, which makes it absent and moves nothing. */
static void seed_without_checksums(const Batch *batch)
{
    const WriterOptions options = {.layout = {FORMAT_PARQUET, CODEC_NONE}, .memory = BATCH_BYTES};
    g_autoptr(GString) file = file_of_batch(batch, 2, &options, NULL);
    g_auto(ThriftTree) header = {0};
    for (size_t at = PARQUET_MAGIC_SIZE;; at += header.used + (size_t)thrift_integer(header.root, 3, 0)) {
        g_assert(thrift_read_struct(&header, THRIFT_COMPACT, file->str + at, file->len - at) == THRIFT_OK);
        if (!thrift_field(header.root, 4, THRIFT_I32))
            break;
        char *byte = file->str + at;
        for (int ends = 0; ends < 6; byte++) /* Three fields, each a type and a varint. */
            ends += !(*byte & 0x80);
        (*byte)++;
    }
    seed_add(BYTES("0000000\n"), file->str, file->len);
}

void fuzz_seed(void)
{
    seed_files(FORMAT_PARQUET, "");
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    for (size_t rows = 1; rows < 30; rows++) {
        g_autoptr(Batch) batch = random_batch(rand, rows);
        seed_without_checksums(batch);
    }
    seed_from_tree("0000000\n", "tests/e2e/fixtures/{sqoop-files,record-1/target}/*.parquet", NULL);

    /* Each page is its kind, encoding, count, length of levels, length and body. */
    static const Sample pages[] = {
        {BYTES("\0\0\1\0\x10\x0c\0\0\0abcdefghijkl")},
        {BYTES("\0\3\4\0\x08\4\0\0\0\4\1\3\2")},
        {BYTES("\2\0\1\0\x10\x0c\0\0\0abcdefghijkl\0\x08\2\0\3\1\4\0")},
        {BYTES("\0\5\x08\0\x08\x08\1\x08\x0e\3\2\xc0\x3f")},
        {BYTES("\0\6\2\0\x09\x08\1\2\2\2\0xyz")},
        {BYTES("\0\7\3\0\x12\x08\1\3\0\2\0\x08\1\3\4\0\0uvwxyz")},
        {BYTES("\3\x09\2\2\x0a\4\1abcdefgh")},
    };
    for (int physical = 0; physical <= PHYSICAL_FIXED_LEN_BYTE_ARRAY; physical++) {
        for (size_t i = 0; i < G_N_ELEMENTS(pages); i++) {
            const uint8_t head[] = {PAGES_MARK, physical, 4, pages[i].data[0] == PAGE_DATA_V2, 0xff, 0, 0, 0, 0, 0};
            seed_add(head, sizeof head, pages[i].data, pages[i].size);
        }
    }
    static const uint8_t fixed_types[][2] = {{12, CONVERTED_INTERVAL}, {16, LOGICAL_UUID}, {2, LOGICAL_FLOAT16}};
    for (size_t i = 0; i < G_N_ELEMENTS(fixed_types); i++) {
        const uint8_t width = fixed_types[i][0], code = fixed_types[i][1];
        const uint8_t head[] = {PAGES_MARK, PHYSICAL_FIXED_LEN_BYTE_ARRAY, width, 0, code, 0, 0, i ? code : 0, 0, 0};
        seed_add(head, sizeof head, pages[0].data, pages[0].size);
    }
}

/* Returns its count of rows. */
static int32_t add_page(Sample *sample, Buffer *file)
{
    const uint8_t type = sample_byte(sample) % 4, encoding = sample_byte(sample), count_code = sample_byte(sample);
    const int32_t count = count_code < 232 ? count_code : 256 << (count_code - 232) % 22;
    const uint8_t levels_size = sample_byte(sample);
    const Sample body = sample_take(sample, sample_byte(sample));
    ThriftWriter thrift = {.protocol = THRIFT_COMPACT, .out = file};
    thrift_begin_struct(&thrift, THRIFT_ITEM);
    thrift_write_i32(&thrift, 1, type);
    thrift_write_i32(&thrift, 2, (int32_t)body.size);
    thrift_write_i32(&thrift, 3, (int32_t)body.size);
    thrift_begin_struct(&thrift, 5 + type);
    thrift_write_i32(&thrift, 1, count);
    thrift_write_i32(&thrift, 2, type == PAGE_DATA_V2 ? levels_size / 16 : encoding); /* Or the count of NULLs. */
    thrift_write_i32(&thrift, 3, ENCODING_RLE);
    thrift_write_i32(&thrift, 4, encoding);
    thrift_write_i32(&thrift, 5, levels_size % 16);
    thrift_write_i32(&thrift, 6, 0);
    thrift_end_struct(&thrift);
    thrift_end_struct(&thrift);
    buffer_append(file, body.data, body.size);
    return type == PAGE_DATA || type == PAGE_DATA_V2 ? count : 0;
}

static void write_schema(ThriftWriter *thrift, int physical, Sample *type)
{
    thrift_begin_list(thrift, 2, THRIFT_STRUCT, 2);
    thrift_begin_struct(thrift, THRIFT_ITEM);
    thrift_write_string(thrift, 4, "hive_schema");
    thrift_write_i32(thrift, 5, 1);
    thrift_end_struct(thrift);

    thrift_begin_struct(thrift, THRIFT_ITEM);
    thrift_write_i32(thrift, 1, physical);
    thrift_write_i32(thrift, 2, sample_byte(type));     /* Width. */
    thrift_write_i32(thrift, 3, sample_byte(type) % 2); /* Optional. */
    thrift_write_string(thrift, 4, "c");
    thrift_write_i32(thrift, 6, sample_byte(type)); /* Converted type. */
    const uint8_t scale = sample_byte(type), precision = sample_byte(type), logical = sample_byte(type) % 16;
    thrift_write_i32(thrift, 7, scale);
    thrift_write_i32(thrift, 8, precision);
    if (logical != LOGICAL_NONE) {
        thrift_begin_struct(thrift, 10);
        thrift_begin_struct(thrift, logical);
        thrift_write_i32(thrift, 1, scale);
        if (logical == LOGICAL_TIME || logical == LOGICAL_TIMESTAMP) {
            thrift_begin_struct(thrift, 2);
            thrift_write_i32(thrift, precision % 3 + 1, 0);
            thrift_end_struct(thrift);
        } else {
            thrift_write_i32(thrift, 2, precision);
        }
        thrift_end_struct(thrift);
        thrift_end_struct(thrift);
    }
    thrift_end_struct(thrift);
}

static void write_group(ThriftWriter *thrift, int physical, int64_t rows, size_t size)
{
    thrift_begin_list(thrift, 4, THRIFT_STRUCT, 1);
    thrift_begin_struct(thrift, THRIFT_ITEM);
    thrift_begin_list(thrift, 1, THRIFT_STRUCT, 1);
    thrift_begin_struct(thrift, THRIFT_ITEM);
    thrift_begin_struct(thrift, 3);
    thrift_write_i32(thrift, 1, physical);
    thrift_write_i32(thrift, 4, COMPRESSION_NONE);
    thrift_write_i64(thrift, 5, rows);
    thrift_write_i64(thrift, 7, (int64_t)size);
    thrift_write_i64(thrift, 9, PARQUET_MAGIC_SIZE);
    thrift_end_struct(thrift);
    thrift_end_struct(thrift);
    thrift_write_i64(thrift, 3, rows);
    thrift_end_struct(thrift);
}

/* The keys by which Hive and Spark tell of their calendars and zones. */
static void write_habits(ThriftWriter *thrift, Sample *type)
{
    static const char *const pairs[][2] = {
        {"", ""},
        {"writer.time.zone", "America/Los_Angeles"},
        {"writer.date.proleptic", "false"},
        {"writer.zone.conversion.legacy", "true"},
        {"org.apache.spark.version", "2.4.0"},
        {"org.apache.spark.legacyDateTime", ""},
        {"org.apache.spark.timeZone", "Asia/Tokyo"},
    };
    thrift_begin_list(thrift, 5, THRIFT_STRUCT, 2);
    for (int i = 0; i < 2; i++) {
        const char *const *pair = SAMPLE_PICK(type, pairs);
        thrift_begin_struct(thrift, THRIFT_ITEM);
        thrift_write_string(thrift, 1, pair[0]);
        thrift_write_string(thrift, 2, pair[1]);
        thrift_end_struct(thrift);
    }
}

static void build_file(Sample sample, Buffer *file)
{
    const int physical = sample_byte(&sample) % 8;
    Sample type = sample_take(&sample, 8);
    int64_t rows = 0;
    buffer_append(file, PARQUET_MAGIC, PARQUET_MAGIC_SIZE);
    while (sample.size > 0)
        rows += add_page(&sample, file);

    const size_t footer_start = file->size;
    ThriftWriter thrift = {.protocol = THRIFT_COMPACT, .out = file};
    thrift_begin_struct(&thrift, THRIFT_ITEM);
    write_schema(&thrift, physical, &type);
    thrift_write_i64(&thrift, 3, rows);
    write_group(&thrift, physical, rows, footer_start - PARQUET_MAGIC_SIZE);
    write_habits(&thrift, &type);
    thrift_end_struct(&thrift);
    const uint32_t footer_size = (uint32_t)(file->size - footer_start);
    buffer_append(file, &footer_size, sizeof footer_size);
    buffer_append(file, PARQUET_MAGIC, PARQUET_MAGIC_SIZE);
}

void fuzz_one(Sample sample)
{
    Sample pages = sample;
    if (sample_byte(&pages) == PAGES_MARK) {
        g_auto(Buffer) file = {0};
        build_file(pages, &file);
        check_file(&parquet_format, (Sample){file.data, file.size}, &(ReaderOptions){0});
        return;
    }
    const ReaderOptions given = sample_reader_options(&sample);
    g_autoptr(Schema) wanted = given.schema;
    check_file(&parquet_format, sample, &(ReaderOptions){.wanted = wanted, .memory = given.text.header ? 64 : 0});
}
