#pragma once
#include "formats/format.h"

/* Checksums of rows that do not depend on their order, nor on how they are cut into batches, files and threads.
 * Each is a sum of hashes, modulo 2^64. They compare only between equal schemas, and are never stored. */

typedef struct {
    uint64_t nulls;
    uint64_t values;
    uint64_t others; /* Over whole rows less this column: it stays if only this column's values change places. */
} ColumnDigest;

typedef struct {
    uint64_t row_count;
    uint64_t rows; /* Over whole rows. */
    size_t column_count;
    ColumnDigest *columns;

    /* Private. */
    const TextStyle *replacing;
    uint64_t *hashes;
    Buffer scratch;
} Digest;

/* If `style` is not NULL, strings count as its `replace_delimiters` leaves them. It must outlive the result. */
Digest *digest_new(size_t column_count, const TextStyle *style);

/* All NaNs count as one value, since text keeps no more of them. */
void digest_add(Digest *self, const Batch *batch);
void digest_merge(Digest *self, const Digest *other);

void digest_free(Digest *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Digest, digest_free)
