#pragma once
#include "formats/buffer.h"
#include "formats/error.h"

/* Thrift's wire formats: binary for HiveServer2, compact for Parquet. */
typedef enum { THRIFT_BINARY, THRIFT_COMPACT } ThriftProtocol;

/* Numbered as in the binary protocol. Enums are I32, binary data is STRING and a union is a STRUCT. */
typedef enum {
    THRIFT_STOP = 0,
    THRIFT_BOOL = 2,
    THRIFT_BYTE = 3,
    THRIFT_DOUBLE = 4,
    THRIFT_I16 = 6,
    THRIFT_I32 = 8,
    THRIFT_I64 = 10,
    THRIFT_STRING = 11,
    THRIFT_STRUCT = 12,
    THRIFT_MAP = 13,
    THRIFT_SET = 14,
    THRIFT_LIST = 15,
    THRIFT_UUID = 16,
} ThriftType;

typedef enum { THRIFT_CALL = 1, THRIFT_REPLY = 2, THRIFT_EXCEPTION = 3 } ThriftMessageType;

/* Of structs and containers inside each other. */
#define THRIFT_MAX_DEPTH 32
/* Of one struct or message that is read. A value may take one byte of input, and takes 32 of memory. */
#define THRIFT_MAX_VALUES (1 << 24)

/* Writing. Start with `ThriftWriter writer = {.protocol = ..., .out = &buffer}`. */

typedef struct {
    ThriftProtocol protocol;
    Buffer *out;
    unsigned depth;
    int last_ids[THRIFT_MAX_DEPTH + 1];
} ThriftWriter;

/* The `id` of a value that is not a field: the outermost struct, or an item of a list or map. */
#define THRIFT_ITEM (-1)

/* The binary protocol's header. One struct follows it. */
void thrift_write_message(ThriftWriter *self, ThriftMessageType type, const char *name, int32_t sequence);
void thrift_begin_struct(ThriftWriter *self, int id);
void thrift_end_struct(ThriftWriter *self);
/* Follow with exactly `count` items, or `count` pairs of key and value. Neither needs an end. */
void thrift_begin_list(ThriftWriter *self, int id, ThriftType item_type, size_t count);
void thrift_begin_map(ThriftWriter *self, int id, ThriftType key_type, ThriftType value_type, size_t count);
void thrift_write_bool(ThriftWriter *self, int id, bool value);
void thrift_write_byte(ThriftWriter *self, int id, int8_t value);
void thrift_write_i32(ThriftWriter *self, int id, int32_t value);
void thrift_write_i64(ThriftWriter *self, int id, int64_t value);
void thrift_write_bytes(ThriftWriter *self, int id, const void *data, size_t size);
void thrift_write_string(ThriftWriter *self, int id, const char *text);
/* A struct already encoded in this protocol, such as the `bytes` of one that was read. */
void thrift_write_encoded_struct(ThriftWriter *self, int id, const void *data, size_t size);

/* Reading. Any input is safe, and costs time and memory in proportion to its size. */

typedef struct ThriftValue ThriftValue;
struct ThriftValue {
    uint8_t type;  /* A ThriftType. */
    int16_t id;    /* Of a field. */
    uint32_t size; /* Of `bytes`, or the number of `items`. */
    union {
        int64_t integer; /* Also a bool, as 0 or 1. */
        double real;
        const char *bytes; /* In the input, with no NUL: a string's content, or a struct's whole encoding. */
    };
    const ThriftValue *items; /* An array for a list, set or map (key, value, key...); a struct's first field. */
    const ThriftValue *next;  /* The following field of the same struct. */
};

/* Owns the values of the latest read; the next read reuses their memory. Zeroed is empty. */
typedef struct {
    const ThriftValue *root;
    size_t used; /* Bytes of the input that the struct or message took. */
    /* Of a message only. */
    ThriftMessageType message_type;
    int32_t sequence;
    ThriftValue name;

    struct ThriftArena *arena;
} ThriftTree;

void thrift_tree_release(ThriftTree *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ThriftTree, thrift_tree_release)

typedef enum {
    THRIFT_OK,
    THRIFT_TRUNCATED, /* Right so far: try again with more input, up to a limit of the caller's. */
    THRIFT_MALFORMED, /* No further input can help. Includes nesting past THRIFT_MAX_DEPTH. */
    THRIFT_TOO_LARGE, /* It has more than THRIFT_MAX_VALUES. */
} ThriftStatus;

/* Both read from the start of `data`, which must outlive the values. Messages are in the binary protocol. */
ThriftStatus thrift_read_struct(ThriftTree *tree, ThriftProtocol protocol, const void *data, size_t size);
ThriftStatus thrift_read_message(ThriftTree *tree, const void *data, size_t size);

/* The getters take NULL for `parent`, so they can be chained. A field of another type counts as absent. */
const ThriftValue *thrift_field(const ThriftValue *parent, int id, ThriftType type); /* NULL if absent. */
/* A bool or an integer of any width. */
int64_t thrift_integer(const ThriftValue *parent, int id, int64_t if_absent);
/* A copy that the caller owns, made valid UTF-8. NULL if absent. */
char *thrift_dup_string(const ThriftValue *parent, int id);
/* The array of a list's items. The count is 0 if it is absent, or its items are of another type. */
const ThriftValue *thrift_list(const ThriftValue *parent, int id, ThriftType item_type, size_t *out_count);
