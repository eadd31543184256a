#pragma once
#include "formats/batch.h"

/* Values as Sqoop spells them. Each function writes at `out`, adds no NUL, and returns the end.
 * It may overwrite up to PRINT_ROOM bytes, whatever the value's length. */
#define PRINT_ROOM 64
#define UUID_BYTES 16
#define INTERVAL_BYTES 12

char *print_integer(char *out, int64_t value);
char *print_decimal(char *out, int64_t unscaled, unsigned scale);
char *print_wide_decimal(char *out, Int128 unscaled, unsigned scale);
char *print_float(char *out, float value); /* Java's form, in the fewest digits that identify the value. */
char *print_double(char *out, double value);
/* A whole number in all its digits, since a large real's shortest text is not the number that it holds. */
char *print_real_exactly(char *out, double value, Type type);
char *print_date(char *out, int64_t days);
char *print_time(char *out, int64_t micros); /* As TYPE_TIME is held. */
char *print_timestamp(char *out, int64_t micros);
char *print_uuid(char *out, const char *bytes);
/* Months, days and milliseconds as Parquet and Avro store them, in ISO 8601: P14M3DT4.500S. Needs twice the room. */
char *print_interval(char *out, const char *bytes);

/* Part of a date or time that may be none: the last `width` digits, then `after`. Writes nothing past its end. */
char *print_part(char *out, unsigned value, unsigned width, char after);
/* Two digits for each byte. Writes nothing past its end. */
char *print_packed_hex(char *out, const char *bytes, size_t size);
/* Pairs of digits with a space between them. Needs room for three times `size`. */
char *print_hex(char *out, const char *bytes, size_t size);
/* With padding and no line breaks. Needs room for twice `size` and 2 more. */
char *print_base64(char *out, const char *bytes, size_t size);

/* Prints `count` rows from `first` on, NULLs as zeros, each at the start of a slot of PRINT_ROOM bytes. */
typedef void (*ColumnPrinter)(const Column *column, size_t first, size_t count, char *slots, uint8_t *out_sizes);

/* Pick it once per column. NULL for a type that is stored as bytes. */
ColumnPrinter column_printer(Type type);

/* Any value that is not NULL, for messages and other slow paths. Binary is in hex. */
char *column_value_to_string(const Column *column, size_t row);
