#pragma once
#include "formats/batch.h"
#include "formats/parquet/read/packed.h"
#include "formats/parquet/read/writer_habits.h"
#include "formats/parquet/spec.h"

/* The most rows that are decoded at once: few enough to stay in the first cache. */
#define STEP_ROWS 512

/* Values as the file has them. A NULL is zero, or no bytes. */
typedef union {
    int64_t numbers[STEP_ROWS]; /* Booleans, integers with their sign extended, and the bits of reals. */
    Cursor slices[STEP_ROWS];   /* Both kinds of byte array, and INT96. */
} RawValues;

static inline bool physical_is_sliced(Physical physical)
{
    return physical == PHYSICAL_INT96 || physical >= PHYSICAL_BYTE_ARRAY;
}

/* The rows of a batch that raw values go to. Their validity is already set. */
typedef struct {
    Batch *batch;
    Column *column;
    size_t first;
    size_t count;
} Rows;

typedef struct FileColumn FileColumn;
typedef void (*Converter)(const FileColumn *self, const RawValues *raw, const Rows *rows);

/* A column as the footer declares it, and how its values become those of a batch. */
struct FileColumn {
    Physical physical;
    size_t width; /* Of a PLAIN value in bytes; 0 for booleans and BYTE_ARRAY. */
    bool optional;
    Type type;
    Converter convert;
    int64_t min, max;          /* Of integers. */
    unsigned precision, scale; /* Of decimals. */
    int64_t unit_nanos;        /* Of times and timestamps. */
    Reckoning reckoning;       /* Of dates and timestamps. */
};

/* Fills in `self` from a SchemaElement, and adds its field to `schema`. `habits` must outlive it. */
bool file_column_init(FileColumn *self, const ThriftValue *element, const WriterHabits *habits, Schema *schema,
                      GError **error);
