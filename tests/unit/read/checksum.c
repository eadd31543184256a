#include "formats/checksum.h"

#include "formats/format.h"
#include "tests/unit/helpers.h"

#include <criterion/criterion.h>
#include <xxhash.h>

#define FILE_SIZE 50000
#define LONG_RECORD_SIZE ((size_t)24 << 20)

Test(checksum, is_the_files_whatever_the_reader_asks_for)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree uint8_t *file = g_malloc(FILE_SIZE);
    for (size_t i = 0; i < FILE_SIZE; i++)
        file[i] = (uint8_t)g_rand_int(random);
    for (int reads = 0; reads < 60; reads++) {
        g_autoptr(Checksum) checksum = checksum_new(memory_source_new(file, FILE_SIZE));
        for (int i = 0; i < reads; i++) {
            const int offset = g_rand_int_range(random, 0, FILE_SIZE);
            const size_t size = (size_t)g_rand_int_range(random, 1, MIN(FILE_SIZE - offset, 9000) + 1);
            g_autoptr(GBytes) bytes = source_read(checksum_source(checksum), (uint64_t)offset, size, NULL);
            cr_assert_eq(g_bytes_get_size(bytes), size);
            cr_assert_eq(memcmp(g_bytes_get_data(bytes, NULL), file + offset, size), 0);
        }
        uint64_t value = 0;
        cr_assert(checksum_finish(checksum, &value, NULL));
        cr_expect_eq(value, XXH3_64bits(file, FILE_SIZE), "after %d reads", reads);
    }
}

/* Counts up one byte of the file each time that it is read. */
typedef struct {
    Source base;
    GString *file;
    size_t place;
} FickleSource;

static GBytes *read_fickle(Source *source, uint64_t offset, size_t size, G_GNUC_UNUSED GError **error)
{
    FickleSource *self = (FickleSource *)source;
    if (offset <= self->place && self->place < offset + size)
        self->file->str[self->place]++;
    return g_bytes_new(self->file->str + offset, size);
}

static void keep_fickle(G_GNUC_UNUSED Source *source)
{
}

Test(checksum, is_of_the_bytes_that_a_long_text_record_is_made_from)
{
    static const SourceDriver driver = {.read = read_fickle, .destroy = keep_fickle};
    g_autoptr(GString) file = g_string_set_size(g_string_new(NULL), LONG_RECORD_SIZE);
    memset(file->str, 'a', file->len);
    g_string_append_c(file, '\n');
    FickleSource source = {.base = {&driver, file->len}, .file = file, .place = LONG_RECORD_SIZE - 1};
    g_autoptr(Checksum) checksum = checksum_new(&source.base);
    g_autoptr(Schema) schema = NULL;
    const ReaderOptions options = {.text = text_style_default(false), .text_codec = CODEC_NONE};
    g_autoptr(Reader) reader = text_format.open_reader(checksum_source(checksum), &options, &schema, NULL);
    cr_assert(reader);
    g_autoptr(Batch) batch = batch_new(schema);
    cr_assert(reader_read(reader, batch, NULL));
    cr_assert_eq(batch->columns->bytes.size, LONG_RECORD_SIZE);

    file->str[source.place] = batch->columns->bytes.data[source.place];
    const uint64_t of_what_was_used = XXH3_64bits(file->str, file->len);
    uint64_t value = 0;
    cr_assert(checksum_finish(checksum, &value, NULL));
    cr_expect_eq(value, of_what_was_used);
}
