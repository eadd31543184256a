#pragma once
#include "agent/run/incremental/identity.h"
#include "agent/run/incremental/seen.h"
#include "formats/pack.h"

/* Counts of rows. */
typedef struct {
    uint64_t under_window;
    uint64_t new_at_old_values;
    uint64_t dropped_without_value;
    uint64_t changed;     /* Dropped in append mode, though they differ from what was delivered. */
    uint64_t reusing_key; /* Delivered in append mode, though their key was. */
} SieveCounts;

/* What the tasks of one read share as they drop the rows that were delivered before. */
typedef struct {
    /* Set before the read. */
    Schema *schema; /* Of the rows, without the window's columns. */
    Seen *seen;
    Identity identity;
    Identity old_identity; /* Zeroed unless the hashes in `seen` are of other columns. */
    bool drops_rows_without_value;
    bool adds_changed_rows;

    /* What the tasks that succeeded found. */
    GMutex mutex;
    GArray *window; /* Of SeenRow. */
    SieveCounts counts;
    GArray *claims; /* Kept only by a sieve that was read from a pack. */
} Sieve;

/* Takes batches with the window's columns last, and passes the new rows on without them. Owns `inner`. */
Writer *sieve_writer_new(Sieve *sieve, Writer *inner);

/* As a Consumer's. `*seen_file` is what `seen` is made from. The second returns false if the task has dropped a row for
 * one that an earlier task has claimed. */
void sieve_pack_plan(Sieve *self, Pack *pack, GBytes **seen_file);
bool sieve_pack_result(Sieve *self, Pack *pack);

void sieve_clear(Sieve *self);
