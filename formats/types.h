#pragma once
#include "formats/error.h"

#include <stdint.h>

typedef __int128 Int128;
typedef unsigned __int128 UInt128;

typedef enum {
    TYPE_BOOLEAN,
    TYPE_TINYINT,
    TYPE_SMALLINT,
    TYPE_INT,
    TYPE_BIGINT,
    TYPE_FLOAT,
    TYPE_DOUBLE,
    TYPE_DECIMAL, /* The unscaled integer. */
    TYPE_STRING,  /* Valid UTF-8. */
    TYPE_BINARY,
    TYPE_DATE,        /* Days from 1970-01-01, proleptic Gregorian, years 1 to 9999. */
    TYPE_TIME,        /* Text, [-]HH:MM:SS[.f] with no trailing zero: Hive has no such type, and MySQL's pass a day. */
    TYPE_TIMESTAMP,   /* A wall clock: microseconds from 1970-01-01 00:00, years 1 to 9999. */
    TYPE_TIMESTAMPTZ, /* An instant, held as its TIMESTAMP in UTC. */
} TypeId;

#define DECIMAL_MAX_DIGITS 38
#define DECIMAL_MAX_DIGITS_IN_64_BITS 18

typedef struct {
    TypeId id;
    uint8_t precision; /* DECIMAL: digits in all. */
    uint8_t scale;     /* DECIMAL, TIME and timestamps: digits after the point. */
} Type;

/* Which array of a Column holds the values. */
typedef enum {
    STORED_INTEGER, /* Booleans (0 or 1), integers, dates, timestamps and decimals of up to 18 digits. */
    STORED_REAL,    /* A FLOAT is widened, which is exact. */
    STORED_WIDE,    /* Longer decimals. */
    STORED_BYTES,
} Stored;

Stored type_stored(Type type);
bool type_equal(Type a, Type b);

static inline bool type_is_timestamp(Type type)
{
    return type.id == TYPE_TIMESTAMP || type.id == TYPE_TIMESTAMPTZ;
}

/* The spelling in commit records and messages, as "decimal(15,2)" or "timestamp(6)". */
char *type_to_string(Type type);
bool type_from_string(const char *text, Type *out_type, GError **error);
