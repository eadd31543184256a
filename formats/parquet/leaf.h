#pragma once
#include "formats/parquet/spec.h"
#include "formats/schema.h"

/* How one field is stored in the file. */
typedef struct {
    const char *name; /* The Schema's. */
    Type type;
    Physical physical;
    unsigned width; /* Bytes of a PLAIN value, or of a byte array's length. Booleans have one until they are packed. */
    Logical logical;
    Converted converted; /* The same in the older form, which is all that Hive 2 and 3 know. */
} Leaf;

Leaf leaf_of_field(const Field *field, bool int96_timestamps);
