#pragma once
#include "formats/batch.h"

/* The most digits of a decimal that is read as a string, which is the most that PostgreSQL lets a column declare. */
#define AVRO_MAX_DECIMAL_DIGITS 1000

/* How a field's values are encoded. */
typedef enum {
    AVRO_NULL,
    AVRO_BOOLEAN,
    AVRO_INT,
    AVRO_LONG,
    AVRO_FLOAT,
    AVRO_DOUBLE,
    AVRO_BYTES, /* Strings too. */
    AVRO_ENUM,
    AVRO_UUID,
    AVRO_DURATION,
    AVRO_DECIMAL,
    AVRO_LONG_DECIMAL, /* Of more digits than TYPE_DECIMAL holds. */
    AVRO_DATE,
    AVRO_TIME,
    AVRO_TIMESTAMP,
} AvroKind;

typedef struct {
    AvroKind kind;
    Type type;
    /* The byte that picks each branch of a union, or -1. */
    int null_branch, value_branch;
    bool is_union;
    int64_t fixed_size; /* -1 if each value starts with its size. */
    unsigned scale;     /* Of a long decimal; for times, 3, 6 or 9. */
    Int128 bound;       /* Decimals lie strictly between this and its negative. */
    GPtrArray *symbols; /* Of an enum. */
} AvroField;

/* Encoded bytes, which BUFFER_SLACK readable ones follow. */
typedef struct {
    const char *at;
    const char *end;
} AvroBytes;

/* False if the number is cut or too long. */
bool avro_take_long(AvroBytes *bytes, int64_t *out_value);

/* Adds from 1 to `count` rows to the batch, and stops once it has BATCH_BYTES. If the next row's bytes are cut or make
 * no sense, returns false with the field in `out_column`. */
bool avro_decode_rows(AvroBytes *bytes, const AvroField *fields, size_t count, Batch *batch, size_t *out_column);
