#include "formats/parquet/read/writer_habits.h"
#include "formats/value/calendar.h"
#include "formats/value/print.h"
#include "tests/unit/helpers.h"
#include "tests/unit/rows.h"

#include <criterion/criterion.h>

#define TYPES                                                                                                          \
    "boolean tinyint smallint int bigint float double decimal(9,2) decimal(18,0) decimal(38,10) string binary date "   \
    "time timestamp"
#define COLUMNS 15
#define MEMORY ((size_t)24 << 20)

static const char *const edges[][COLUMNS] = {
    {"false", "-128", "-32768", "-2147483648", "-9223372036854775808", "-Infinity", "4.9e-324", "-9999999.99",
     "-999999999999999999", "-9999999999999999999999999999.9999999999", "", "", "0001-01-01", "-838:59:59",
     "0001-01-01 00:00:00"},
    {"true", "127", "32767", "2147483647", "9223372036854775807", "NaN", "-0.0", "9999999.99", "999999999999999999",
     "9999999999999999999999999999.9999999999", "naïve 雪, and longer than one short copy", "\xff\xfe", "9999-12-31",
     "23:59:59.999999", "9999-12-31 23:59:59.999999"},
    {NULL},
};

static Batch *random_batch(size_t rows, int distinct)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Batch *batch = batch_of_types(TYPES);
    for (size_t row = 0; row < rows; row++) {
        g_autofree char *number = g_strdup_printf("%d", g_rand_int_range(random, -distinct, distinct));
        const char *values[COLUMNS];
        for (size_t i = 0; i < COLUMNS; i++) {
            const bool takes_numbers = i >= 3 && i <= 11 && row % 16 != 0;
            values[i] = takes_numbers ? number : edges[g_rand_int_range(random, 0, row < rows / 2 ? 3 : 2)][i];
        }
        batch_add_row(batch, values);
    }
    return batch;
}

static GString *parquet_of(const Batch *batch, size_t times, FileLayout layout, size_t memory)
{
    layout.format = FORMAT_PARQUET;
    GString *file = file_of_batch(batch, times, &(WriterOptions){.layout = layout, .memory = memory}, NULL);
    cr_assert(file);
    return file;
}

static void append_rows(GString *text, const Batch *batch)
{
    for (size_t row = 0; row < batch->row_count; row++) {
        for (size_t i = 0; i < batch->schema->count; i++) {
            const Column *column = &batch->columns[i];
            g_autofree char *value = column_is_valid(column, row) ? column_value_to_string(column, row) : NULL;
            g_string_append(g_string_append_c(text, '|'), value ? value : "NULL");
        }
    }
}

typedef struct {
    size_t rows;
    size_t largest_batch; /* In bytes of the first column. */
} Tally;

/* `text` may be NULL. */
static bool drain(Source *source, GString *text, Tally *out_tally, GError **error)
{
    *out_tally = (Tally){0};
    g_autoptr(Schema) schema = NULL;
    g_autoptr(Reader) reader = parquet_format.open_reader(source, &(ReaderOptions){0}, &schema, error);
    g_autoptr(Batch) batch = reader ? batch_new(schema) : NULL;
    while (reader && reader_read(reader, batch, error)) {
        if (batch->row_count == 0)
            return true;
        out_tally->rows += batch->row_count;
        out_tally->largest_batch = MAX(out_tally->largest_batch, batch->columns[0].bytes.size);
        if (text)
            append_rows(text, batch);
    }
    return false;
}

Test(parquet_reader, returns_what_the_writer_was_given)
{
    static const struct {
        FileLayout layout;
        size_t memory, rows, times;
        int distinct;
    } cases[] = {
        {{.codec = CODEC_SNAPPY}, MEMORY, 0, 0, 1},
        {{.codec = CODEC_SNAPPY}, MEMORY, 1, 1, 1},
        {{.codec = CODEC_SNAPPY}, MEMORY, 3001, 2, 300},
        {{.codec = CODEC_NONE}, MEMORY, 3001, 2, 1000000},
        {{.codec = CODEC_GZIP, .int96_timestamps = true}, 50000, 1001, 3, 5},
        {{.codec = CODEC_ZSTD}, 50000, 1001, 3, 1000000},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Batch) batch = random_batch(cases[i].rows, cases[i].distinct);
        g_autoptr(GString) file = parquet_of(batch, cases[i].times, cases[i].layout, cases[i].memory);
        g_autoptr(GString) expected = g_string_new(NULL);
        for (size_t time = 0; time < cases[i].times; time++)
            append_rows(expected, batch);

        g_autoptr(GString) text = g_string_new(NULL);
        g_autoptr(GError) error = NULL;
        Tally tally;
        drain(memory_source_new(file->str, file->len), text, &tally, &error);
        assert_no_error(error);
        cr_expect(g_string_equal(text, expected), "case %zu", i);
    }
}

Test(parquet_reader, refuses_every_truncation)
{
    g_autoptr(Batch) batch = random_batch(20, 5);
    g_autoptr(GString) file = parquet_of(batch, 1, (FileLayout){0}, MEMORY);
    for (size_t size = 0; size < file->len; size++) {
        g_autoptr(GError) error = NULL;
        Tally tally;
        cr_assert_not(drain(memory_source_new(file->str, size), NULL, &tally, &error));
        expect_error(error, ERROR_FATAL, "cut short");
    }
}

/* The footer has no checksum, so a change there can alter a name or type, but not the number of rows. */
Test(parquet_reader, a_changed_byte_is_an_error_or_loses_no_row)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(Batch) batch = random_batch(20, 5);
    g_autoptr(GString) file = parquet_of(batch, 1, (FileLayout){0}, MEMORY);
    g_autoptr(GString) expected = g_string_new(NULL);
    append_rows(expected, batch);
    uint32_t footer_size;
    memcpy(&footer_size, file->str + file->len - 8, sizeof footer_size);

    for (size_t at = 0; at < file->len; at++) {
        const char original = file->str[at];
        file->str[at] = (char)(original ^ g_rand_int_range(random, 1, 256));
        g_autoptr(GString) text = at < file->len - 8 - footer_size ? g_string_new(NULL) : NULL;
        g_autoptr(GError) error = NULL;
        Tally tally;
        if (drain(memory_source_new(file->str, file->len), text, &tally, &error))
            cr_assert(tally.rows == batch->row_count && (!text || g_string_equal(text, expected)), "byte %zu", at);
        else
            cr_assert(error_is(error, ERROR_FATAL), "byte %zu", at);
        file->str[at] = original;
    }
}

Test(parquet_reader, ends_a_batch_of_long_dictionary_values_early)
{
    const size_t size = 20000;
    g_autofree char *value = g_strnfill(size, 'x');
    g_autoptr(Batch) batch = batch_of_types("string");
    batch_add_row(batch, (const char *[]){value});
    g_autoptr(GString) file = parquet_of(batch, 1000, (FileLayout){0}, MEMORY);
    Tally tally;
    cr_assert(drain(memory_source_new(file->str, file->len), NULL, &tally, NULL));
    cr_expect_eq(tally.rows, 1000);
    cr_expect_leq(tally.largest_batch, BATCH_BYTES + size);
}

typedef struct {
    Source base;
    const GString *file;
    size_t reads, bytes, largest;
} CountingSource;

static GBytes *count_read(Source *source, uint64_t offset, size_t size, G_GNUC_UNUSED GError **error)
{
    CountingSource *self = (CountingSource *)source;
    cr_assert_leq(offset + size, self->file->len);
    self->reads++;
    self->bytes += size;
    self->largest = MAX(self->largest, size);
    return g_bytes_new(self->file->str + offset, size);
}

static void keep(G_GNUC_UNUSED Source *source)
{
}

Test(parquet_reader, reads_few_ranges_and_never_a_whole_large_group)
{
    g_autoptr(Batch) batch = batch_of_types("binary binary");
    for (int row = 0; row < 2000; row++) {
        g_autofree char *value = g_strdup_printf("%1000d", row);
        batch_add_row(batch, (const char *[]){value, value});
    }
    static const struct {
        size_t memory, max_reads;
    } cases[] = {{(size_t)1 << 20, 4}, {(size_t)200 << 20, 7}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) file = parquet_of(batch, 14, (FileLayout){.codec = CODEC_NONE}, cases[i].memory);
        CountingSource source = {.base = {&(const SourceDriver){count_read, keep}, file->len}, .file = file};
        Tally tally;
        cr_assert(drain(&source.base, NULL, &tally, NULL));
        cr_expect_eq(tally.rows, 14 * batch->row_count);
        cr_expect_gt(file->len, 2 * MEMORY);
        cr_expect_leq(source.reads, cases[i].max_reads, "case %zu: %zu reads", i, source.reads);
        cr_expect_leq(source.largest, MEMORY);
        cr_expect_leq(source.bytes, file->len + file->len / 5); /* A page cut by one read is read again. */
    }
}

Test(parquet_reader, restores_days_of_the_hybrid_calendar)
{
    /* The stored numbers are java.util.GregorianCalendar's. */
    static const struct {
        int64_t stored;
        CivilDate date;
    } cases[] = {{-719164, {1, 1, 1}}, {-354280, {1000, 1, 1}}, {-141428, {1582, 10, 4}}, {-141427, {1582, 10, 15}}};
    const Reckoning hybrid = {.calendar = CALENDAR_HYBRID};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        int64_t day = cases[i].stored;
        cr_expect(reckoning_restore_day(&hybrid, &day) && day == days_from_civil(cases[i].date), "case %zu", i);
    }
    int64_t leap_day_of_1000 = -354280 + 59, year_0 = -719165;
    cr_expect_not(reckoning_restore_day(&hybrid, &leap_day_of_1000));
    cr_expect_not(reckoning_restore_day(&hybrid, &year_0));
}
