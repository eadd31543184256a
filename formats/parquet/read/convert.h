#pragma once
#include "formats/parquet/read/file_column.h"
#include "formats/value/print.h"

/* The Converters. Each rejects a value that its column's type cannot hold. */

#define LONG_DECIMAL_MAX_DIGITS 1000

void convert_words(const FileColumn *self, const RawValues *raw, const Rows *rows); /* As they are. */
void convert_integers(const FileColumn *self, const RawValues *raw, const Rows *rows);
void convert_unsigned_32(const FileColumn *self, const RawValues *raw, const Rows *rows);
void convert_unsigned_64(const FileColumn *self, const RawValues *raw, const Rows *rows);
void convert_floats(const FileColumn *self, const RawValues *raw, const Rows *rows);
void convert_halves(const FileColumn *self, const RawValues *raw, const Rows *rows);
void convert_byte_decimals(const FileColumn *self, const RawValues *raw, const Rows *rows);
void convert_long_decimals(const FileColumn *self, const RawValues *raw, const Rows *rows);

void convert_bytes(const FileColumn *self, const RawValues *raw, const Rows *rows);
void convert_uuids(const FileColumn *self, const RawValues *raw, const Rows *rows);
void convert_intervals(const FileColumn *self, const RawValues *raw, const Rows *rows);
void convert_nulls(const FileColumn *self, const RawValues *raw, const Rows *rows);

void convert_dates(const FileColumn *self, const RawValues *raw, const Rows *rows);
void convert_times(const FileColumn *self, const RawValues *raw, const Rows *rows);
void convert_timestamps(const FileColumn *self, const RawValues *raw, const Rows *rows);
void convert_int96(const FileColumn *self, const RawValues *raw, const Rows *rows);

/* For converters. `i` counts from the first of the rows. */

static inline void rows_reject(const Rows *rows, size_t i, const char *text, const char *end)
{
    batch_reject(rows->batch, (size_t)(rows->column - rows->batch->columns), rows->first + i, text,
                 (size_t)(end - text));
}

/* Writes a value that is not NULL at `out`, and returns the end; or rejects it, and returns `out`. */
typedef char *(*Speller)(const FileColumn *self, const RawValues *raw, const Rows *rows, size_t i, char *out);

static inline void rows_spell(const FileColumn *self, const RawValues *raw, const Rows *rows, Speller spell,
                              size_t room)
{
    for (size_t i = 0; i < rows->count; i++) {
        const size_t row = rows->first + i;
        char *out = buffer_reserve(&rows->column->bytes, room);
        column_end_bytes(rows->column, row, column_is_valid(rows->column, row) ? spell(self, raw, rows, i, out) : out);
    }
}
