#pragma once
#include "formats/format.h"

/* Each row as its values with "|" between them and ";" after. NULL is "~", and a reject is "!" and its text. */
void show_rows(const Batch *batch, GString *out);

/* The whole file as show_rows has it, or NULL with `error` set. `out_schema` may be NULL. */
GString *read_rows(const Format *format, const void *data, size_t size, const ReaderOptions *options,
                   Schema **out_schema, GError **error);

/* Up to six columns of any type, with values that are hard to write as text. */
Batch *random_batch(GRand *rand, size_t row_count);

#define PICK(rand, array) (array)[g_rand_int_range(rand, 0, G_N_ELEMENTS(array))]
