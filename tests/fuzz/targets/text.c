/* Delimited text in any style, ours or another program's, and the search for a place to cut it. */
#include "formats/input.h"
#include "formats/text/cuts.h"
#include "formats/text/reader.h"
#include "tests/fuzz/rows.h"
#include "tests/unit/helpers.h"

void fuzz_seed(void)
{
    seed_files(FORMAT_TEXT, "");
    seed_add("", 0,
             BYTES("\2\0\0\0\0\0\0smallint string\n\xef\xbb\xbf"
                   "a,b\r\n-1,\"c\"\r\n"));
    seed_add("", 0, BYTES("\0\0\0\0\0\0\1smallint boolean date\n +1.0 ,yes,2020-1-2\n\n"));
}

/* A hundred bytes of bzip2 may rightly hold a record of 45 MB, which only takes time. */
static bool is_huge(Sample file, Codec codec)
{
    g_autoptr(Input) input = input_new(memory_source_new(file.data, file.size), codec);
    Window window;
    return input_peek(input, BATCH_BYTES, &window, NULL) && !window.is_last;
}

void fuzz_one(Sample sample)
{
    ReaderOptions options = sample_reader_options(&sample);
    g_autoptr(Schema) schema = options.schema;
    if (options.text_codec != CODEC_NONE && is_huge(sample, options.text_codec))
        return;
    check_file(&text_format, sample, &options);
    if (!schema)
        g_strfreev(
            text_first_record(memory_source_new(sample.data, sample.size), &options.text, options.text_codec, NULL));
    if (!schema || options.text_codec != CODEC_NONE || sample.size < 2 || !text_style_check(&options.text, NULL))
        return;

    FilePart *part = &options.part;
    part->end = sample.size;
    g_assert(text_find_cut(memory_source_new(sample.data, sample.size), &options.text, sample.size / 2, part->end,
                           &part->start, NULL));
    g_assert(part->start >= sample.size / 2 && part->start <= part->end);
    check_file(&text_format, sample, &options);
}
