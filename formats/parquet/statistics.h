#pragma once
#include "formats/parquet/leaf.h"
#include "formats/parquet/values.h"
#include "formats/thrift/thrift.h"

/* Longer bounds are cut to this. */
#define MAX_BOUND_BYTES 64

typedef struct {
    size_t size;
    char bytes[MAX_BOUND_BYTES + 1]; /* One more, to tell that the value goes on. */
} Bound;

/* Of one column chunk. Zeroed is empty. */
typedef struct {
    size_t null_count;
    bool has_values;
    bool has_nan;
    union { /* The least, then the greatest. */
        int64_t integers[2];
        double reals[2];
        Int128 wides[2];
        Bound bounds[2];
    };
} Statistics;

void statistics_add(Statistics *self, const Values *values);
void statistics_write(const Statistics *self, const Leaf *leaf, ThriftWriter *thrift, int id);
