/* SequenceFiles of lines, and of Sqoop's record classes. */
#include "tests/fuzz/rows.h"

void fuzz_seed(void)
{
    seed_files(FORMAT_SEQUENCE, "");
    seed_files(FORMAT_SEQUENCE, "t");
    seed_from_tree("0000000int string\n", "tests/e2e/fixtures/sqoop-files/*.seq", NULL);
}

void fuzz_one(Sample sample)
{
    const ReaderOptions options = sample_reader_options(&sample);
    g_autoptr(Schema) schema = options.schema;
    check_file(&sequence_format, sample, &options);
}
