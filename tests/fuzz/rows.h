#pragma once
#include "formats/format.h"
#include "tests/fuzz/fuzz.h"

/* Every value must be one that its type holds, as the writers take for granted. */
void check_batch(const Batch *batch);

/* Checks the first few batches. */
void check_reader(Reader *reader, Schema *schema);
/* The same for the sample as a file. */
void check_file(const Format *format, Sample file, const ReaderOptions *options);

/* Takes a line of types with spaces between them. NULL if the first is none. */
Schema *sample_schema(Sample *sample);

/* Takes seven bytes for a text style and how to read it, then a schema. The caller owns the result's schema, which may
 * be NULL. */
ReaderOptions sample_reader_options(Sample *sample);

/* Seeds of what sample_reader_options takes, each followed by a file that is written so, in the format's codecs. */
void seed_files(FormatId format, const char *record_class);
