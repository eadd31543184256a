#pragma once
#include "agent/run/rewrite/rewriter.h"

/* Finds out whether a copy of a file, whoever wrote it, would say just what it says. Avro and Parquet must read without
 * loss, and have the record's types. Text must come out byte for byte the same, since nothing else shows that it was
 * read as it was meant. */
bool file_copies_exactly(const Rewriter *rewriter, const StagedFile *file, bool *out_is_exact, GError **error);
