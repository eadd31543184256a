#pragma once
#include "formats/batch.h"

/* Appends the listed rows of `from` to `to`, which must have room for them. Column i of `to` comes from column
 * `columns[i]`, or from column i if `columns` is NULL, and is stored the same way. Rejects are not copied. */
void batch_append_rows(Batch *to, const Batch *from, const size_t *columns, const uint32_t *rows, size_t count);

/* The same for `count` rows that follow each other. */
void batch_append_range(Batch *to, const Batch *from, const size_t *columns, size_t first, size_t count);

/* What its strings and binaries take. */
size_t batch_bytes(const Batch *self);

/* A hash of 128 bits for each row, over the listed columns. It is stored in targets, so it must never change. Widening
 * a column's type within its kind leaves it the same, and so does making an integer a decimal. */
void batch_hash_rows(const Batch *self, const size_t *columns, size_t column_count, UInt128 *out_hashes);
