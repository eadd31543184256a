#pragma once
#include "formats/thrift/thrift.h"

/* What the reader and the writer both know of the encodings. */

#define BINARY_VERSION 0x80010000U
#define BINARY_VERSION_MASK 0xffff0000U

/* The compact protocol has a type code for each boolean value, and puts small numbers beside a code in one byte. */
#define COMPACT_TRUE 1
#define COMPACT_FALSE 2
#define COMPACT_MAX_NIBBLE 15

/* Indexed by compact type code. */
static const uint8_t compact_types[COMPACT_MAX_NIBBLE + 1] = {
    THRIFT_STOP,   THRIFT_BOOL,   THRIFT_BOOL, THRIFT_BYTE, THRIFT_I16, THRIFT_I32,    THRIFT_I64,
    THRIFT_DOUBLE, THRIFT_STRING, THRIFT_LIST, THRIFT_SET,  THRIFT_MAP, THRIFT_STRUCT, THRIFT_UUID,
};
