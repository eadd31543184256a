#pragma once
#include "formats/batch.h"

typedef struct SampleColumn SampleColumn;

/* A kind of table, whose rows are drawn at random from a fixed seed. */
typedef struct {
    const char *name;
    const SampleColumn *columns;
    unsigned column_count;
    unsigned copies; /* Of those columns. */
    unsigned null_percent;
    unsigned most_rows; /* In a batch, where a reader would end it early for its bytes. */
} Sample;

/* The first is like TPC-H's lineitem. The last has no name. */
extern const Sample samples[];

/* Makes batches of equal length, which the caller frees. */
void sample_fill(const Sample *self, Batch **out_batches, size_t count);
