#pragma once
#include "formats/error.h"

/* How rows spread over a key. It only guides the cuts: no error in it can lose or repeat a row. */

typedef struct {
    GStrv start; /* Literals for the first parts of the key. The first bucket is open below, and holds the NULLs. */
    double rows;
} Bucket;

typedef GArray Histogram;

/* How finely the rows are going to be divided. */
typedef struct {
    unsigned tasks;
    double range_rows; /* The most that one SELECT should return; infinite if it streams. */
} Grain;

Histogram *histogram_new(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Histogram, g_array_unref)

/* Adds a bucket above the others, and takes `start`. Without one, the rows join the last bucket. */
void histogram_add(Histogram *self, GStrv start, double rows);

/* The same, for a `literal` of the key's first part. */
void histogram_add_literal(Histogram *self, char *literal, double rows);

static inline const Bucket *histogram_at(const Histogram *self, size_t index)
{
    return &g_array_index(self, Bucket, index);
}

/* Of the buckets from `first` up to `end`. */
double histogram_rows(const Histogram *self, size_t first, size_t end);

/* Whether there are rows, and no bucket is too large to cut them by `grain`. */
bool histogram_is_fine(const Histogram *self, Grain grain);

/* Divides the buckets from `first` up to `end` into `parts` runs of nearly equal rows, or one for each if they are
 * fewer. Appends to `starts` the index, a size_t, at which each run begins. */
void histogram_divide(const Histogram *self, size_t first, size_t end, size_t parts, GArray *starts);
