#pragma once
#include <glib.h>

/* Numbers from parquet.thrift. */

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN); /* Words are copied to and from files as they are. */

#define PARQUET_MAGIC "PAR1"
#define PARQUET_MAGIC_SIZE 4

typedef enum {
    PHYSICAL_BOOLEAN,
    PHYSICAL_INT32,
    PHYSICAL_INT64,
    PHYSICAL_INT96,
    PHYSICAL_FLOAT,
    PHYSICAL_DOUBLE,
    PHYSICAL_BYTE_ARRAY,
    PHYSICAL_FIXED_LEN_BYTE_ARRAY,
} Physical;

typedef enum {
    CONVERTED_UTF8 = 0,
    CONVERTED_DECIMAL = 5,
    CONVERTED_DATE = 6,
    CONVERTED_TIMESTAMP_MICROS = 10,
    CONVERTED_INT_8 = 15,
    CONVERTED_INT_16 = 16,
} Converted;

/* Members of the LogicalType union. */
typedef enum {
    LOGICAL_NONE = 0,
    LOGICAL_STRING = 1,
    LOGICAL_DECIMAL = 5,
    LOGICAL_DATE = 6,
    LOGICAL_TIMESTAMP = 8,
    LOGICAL_INTEGER = 10,
} Logical;

enum { TIME_UNIT_MICROS = 2 };
enum { REPETITION_OPTIONAL = 1 };

typedef enum { ENCODING_PLAIN = 0, ENCODING_PLAIN_DICTIONARY = 2, ENCODING_RLE = 3 } Encoding;
typedef enum { PAGE_DATA = 0, PAGE_DICTIONARY = 2 } PageType;
typedef enum { COMPRESSION_NONE = 0, COMPRESSION_SNAPPY = 1, COMPRESSION_GZIP = 2, COMPRESSION_ZSTD = 6 } Compression;

/* INT96 counts Julian days. */
#define JULIAN_DAY_OF_1970 2440588
