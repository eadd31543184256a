#include "formats/decompress.h"
#include "formats/parquet/read/decoder.h"
#include "tests/unit/helpers.h"

#include <criterion/criterion.h>

#define BYTES(text) text, sizeof(text) - 1

/* The start of a list of deltas: blocks of 8 in one miniblock. */
#define DELTAS "\x08\x01"

static const struct {
    Encoding encoding;
    FileColumn column;
    const char *page;
    size_t size, count;
    const char *values;
} pages[] = {
    {ENCODING_PLAIN, {.physical = PHYSICAL_BOOLEAN}, BYTES("\x05"), 3, "1 0 1 "},
    {ENCODING_PLAIN, {.physical = PHYSICAL_BYTE_ARRAY}, BYTES("\1\0\0\0x\2\0\0\0yz"), 2, "x yz "},
    {ENCODING_RLE, {.physical = PHYSICAL_BOOLEAN}, BYTES("\4\0\0\0\x04\x01\x03\x02"), 4, "1 1 0 1 "},
    {ENCODING_RLE_DICTIONARY, {.physical = PHYSICAL_INT32, .width = 4}, BYTES("\x02\x04\x01\x03\x04\0"), 4, "9 9 7 9 "},
    {ENCODING_DELTA_BINARY_PACKED,
     {.physical = PHYSICAL_INT32, .width = 4},
     BYTES(DELTAS "\x08\x0e\x03\x02\xc0\x3f"),
     8,
     "7 5 3 1 2 3 4 5 "},
    {ENCODING_DELTA_LENGTH_BYTE_ARRAY,
     {.physical = PHYSICAL_BYTE_ARRAY},
     BYTES(DELTAS "\x02\x02\x02\0xyz"),
     2,
     "x yz "},
    {ENCODING_DELTA_BYTE_ARRAY,
     {.physical = PHYSICAL_BYTE_ARRAY},
     BYTES(DELTAS "\x03\0\x02\0" DELTAS "\x03\x04\0\0uvwxyz"),
     3,
     "uv uwx uwyz "},
    {ENCODING_BYTE_STREAM_SPLIT,
     {.physical = PHYSICAL_FIXED_LEN_BYTE_ARRAY, .width = 2},
     BYTES("uwyvxz"),
     3,
     "uv wx yz "},
};

/* NULL if the page is refused. */
static char *decode(size_t index, const char *page, size_t size, size_t step)
{
    static const int32_t dictionary[BUFFER_SLACK] = {7, 9};
    g_auto(Buffer) body = {0};
    buffer_append(&body, page, size);
    Decoder decoder = {.column = &pages[index].column};
    cr_assert(pages[index].encoding != ENCODING_RLE_DICTIONARY ||
              decoder_set_dictionary(&decoder, (Cursor){(const char *)dictionary, 8}, 2));
    GString *text = g_string_new(NULL);
    bool decoded =
        decoder_start_page(&decoder, pages[index].encoding, (Cursor){body.data, size}, pages[index].count, NULL);
    for (size_t left = pages[index].count; decoded && left > 0; left -= MIN(left, step)) {
        RawValues raw;
        decoded = decoder_read(&decoder, &raw, MIN(left, step));
        for (size_t i = 0; decoded && i < MIN(left, step); i++) {
            if (physical_is_sliced(decoder.column->physical))
                g_string_append_c(g_string_append_len(text, raw.slices[i].at, (gssize)raw.slices[i].left), ' ');
            else
                g_string_append_printf(text, "%" G_GINT64_FORMAT " ", raw.numbers[i]);
        }
    }
    decoder_release(&decoder);
    return g_string_free(text, !decoded);
}

Test(parquet_decoder, reads_each_encoding_in_steps_of_any_size)
{
    for (size_t i = 0; i < G_N_ELEMENTS(pages); i++) {
        for (size_t step = 1; step <= pages[i].count; step++) {
            g_autofree char *values = decode(i, pages[i].page, pages[i].size, step);
            cr_expect(g_strcmp0(values, pages[i].values) == 0, "page %zu gave %s", i, values ? values : "an error");
        }
    }
}

/* Other writers' pages have no checksum to stop these, so the sanitizers are the judge of the changed bytes. */
Test(parquet_decoder, stays_within_a_cut_or_changed_page)
{
    for (size_t i = 0; i < G_N_ELEMENTS(pages); i++) {
        for (size_t at = 0; at < pages[i].size; at++) {
            g_autofree char *values = decode(i, pages[i].page, at, 2);
            cr_expect(!values || g_str_equal(values, pages[i].values), "page %zu cut at %zu", i, at);
            g_autofree char *page = g_memdup2(pages[i].page, pages[i].size);
            for (int byte = 0; byte <= UINT8_MAX; byte++) {
                page[at] = (char)byte;
                g_free(decode(i, page, pages[i].size, 2));
            }
        }
    }
}

static bool expand(Codec codec, const char *block, size_t size, size_t limit, Buffer *out, GError **error)
{
    g_autoptr(Decompressor) decompressor = decompressor_new(codec);
    out->size = 0;
    return decompressor_append(decompressor, block, size, limit, out, error);
}

Test(parquet_decoder, unpacks_every_width_from_any_bit)
{
    enum { COUNT = 100 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    char bytes[8 * COUNT + BUFFER_SLACK];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (char)g_rand_int(random);
    for (unsigned width = 0; width <= 64; width++) {
        for (size_t first = 0; first < 9; first++) {
            Bits bits = {.start = bytes, .width = width};
            int64_t values[COUNT];
            bits_read(&bits, values, first);
            bits_read(&bits, values + first, COUNT - first);
            uint64_t wanted[COUNT] = {0};
            for (size_t bit = 0; bit < (size_t)COUNT * width; bit++)
                wanted[bit / width] |= (uint64_t)((uint8_t)bytes[bit / 8] >> bit % 8 & 1) << bit % width;
            cr_assert_arr_eq(values, wanted, sizeof wanted, "width %u, after %zu", width, first);
        }
    }
}

Test(decompress, expands_whole_blocks_within_their_limit)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; text->len < (size_t)5 << 20; i++)
        g_string_append_printf(text, "%5000d", i);
    for (Codec codec = CODEC_SNAPPY; codec <= CODEC_BZIP2; codec++) {
        const size_t size = codec == CODEC_BZIP2 ? text->len / 2 : text->len;
        g_autoptr(Compressor) compressor = compressor_new(codec);
        g_auto(Buffer) block = {0};
        g_auto(Buffer) out = {0};
        cr_assert(compressor_append(compressor, text->str, size, &block, NULL));
        const size_t limits[] = {size, SIZE_MAX};
        for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
            cr_assert(expand(codec, block.data, block.size, limits[i], &out, NULL), "%s", codec_name(codec));
            cr_expect(out.size == size && memcmp(out.data, text->str, size) == 0 && out.capacity < 3 * size);
        }
        g_autoptr(GError) large = NULL;
        expand(codec, block.data, block.size, size - 1, &out, &large);
        expect_error(large, ERROR_FATAL, "holds more than");
        for (size_t cut = 1; cut < 10; cut += 4)
            cr_expect_not(expand(codec, block.data, block.size - cut, size, &out, NULL), "%s", codec_name(codec));

        if (codec != CODEC_SNAPPY && codec != CODEC_DEFLATE) {
            cr_assert(compressor_append(compressor, "more", 4, &block, NULL));
            cr_expect(expand(codec, block.data, block.size, SIZE_MAX, &out, NULL) && out.size == size + 4);
        }
    }
}

Test(decompress, takes_lz4_with_and_without_hadoops_frames)
{
    g_auto(Buffer) out = {0};
    cr_assert(
        expand(CODEC_LZ4_HADOOP, BYTES("\0\0\0\3\0\0\0\3\x20uv\0\0\0\2\x10w\0\0\0\1\0\0\0\2\x10x"), 9, &out, NULL));
    cr_expect(out.size == 4 && memcmp(out.data, "uvwx", 4) == 0);
    cr_expect(expand(CODEC_LZ4_HADOOP, BYTES("\x20uv"), 9, &out, NULL) && out.size == 2);
    cr_expect_not(expand(CODEC_LZ4, BYTES("\x20uv"), 1, &out, NULL));
    cr_expect_not(expand(CODEC_LZ4_HADOOP, BYTES("\0\0\0\3\0\0\0\3\x20uv"), 9, &out, NULL));
}
