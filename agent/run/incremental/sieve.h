#pragma once
#include "agent/run/incremental/seen.h"

/* What the tasks of one read share as they drop the rows that were delivered before. */
typedef struct {
    /* Set before the read. */
    Schema *schema; /* Of the rows, without the window's column. */
    Seen *seen;
    GArray *old_columns; /* Of size_t: those that the hashes in `seen` are of. */
    GArray *new_columns; /* Those that this run's are of. Often the same array. */
    bool drops_rows_without_value;

    /* What the tasks that succeeded found. */
    GMutex mutex;
    GArray *window; /* Of UInt128. */
    uint64_t rows_under_window;
    uint64_t rows_remembered;
    uint64_t new_rows_at_old_values;
    uint64_t rows_dropped_without_value;
} Sieve;

/* Takes batches with the window's column last, and passes the new rows on without it. Owns `inner`. */
Writer *sieve_writer_new(Sieve *sieve, Writer *inner);
