#pragma once
#include "formats/format.h"

/* An empty batch with columns c0, c1 and so on, from types with spaces between them, as "int decimal(4,2)". */
Batch *batch_of_types(const char *types);

/* Parses a value for each column. NULL is NULL. */
void batch_add_row(Batch *batch, const char *const *values);

/* The file that holds the batch `times` over, or NULL with `error` set. */
GString *file_of_batch(const Batch *batch, size_t times, const WriterOptions *options, GError **error);
