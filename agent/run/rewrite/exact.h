#pragma once
#include "agent/run/rewrite/rewriter.h"

/* Finds out whether a copy of a file, whoever wrote it, would say just what it says. Avro and Parquet must read without
 * loss, and have the record's types. Text must come out byte for byte the same, since nothing else shows that it was
 * read as it was meant. */
bool file_copies_exactly(const Rewriter *rewriter, const StagedFile *file, bool *out_is_exact, GError **error);

/* Refuses if a superseded text file of another program has a field that starts with a quote, and the job does not say
 * whether its text is quoted. Sqoop's is not, by default, and a copy would drop those quotes. */
bool check_quotes_are_known(const Rewriter *rewriter, GError **error);
