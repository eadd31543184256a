#pragma once
#include "formats/buffer.h"
#include "formats/schema.h"

/* A reader ends a batch once it has taken in this much, so a batch holds at most that and one more row. */
#define BATCH_BYTES ((size_t)1 << 20)

/* A row, or a buffer, above this is unusually large: its memory goes back once it is written. */
#define LARGE_BYTES (2 * BATCH_BYTES)

/* Rows are filled in order, and each is either set or marked NULL. A NULL's slot holds zero, or no bytes. */
typedef struct {
    Type type;
    Stored stored;
    uint8_t *validity; /* Bit `row % 8` of byte `row / 8` is clear for a NULL. */
    size_t null_count;
    union {
        int64_t *integers;
        double *reals;
        Int128 *wides;
        uint32_t *offsets; /* A row's value is bytes.data[offsets[row] .. offsets[row + 1]). */
    };
    Buffer bytes;
} Column;

/* A value that its column's type cannot hold. Its slot is NULL; whoever drains the reader decides what follows. */
typedef struct {
    size_t column;
    size_t row;
    char *value; /* Shortened and printable. */
} Reject;

/* A few thousand rows held by column, reused from fetch to fetch. */
typedef struct {
    Schema *schema;
    Column *columns;
    size_t row_count;
    size_t row_capacity; /* A multiple of 64; smaller for wide tables. */
    GArray *rejects;     /* Of Reject. */
} Batch;

Batch *batch_new(Schema *schema);
/* Empties it, and gives back the memory of an unusually large value. */
void batch_reset(Batch *self);
void batch_free(Batch *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Batch, batch_free)

/* Marks the row being filled NULL, and keeps `text` to show what was there. */
void batch_reject(Batch *self, size_t column, size_t row, const char *text, size_t size);

/* Makes the first Reject, if there is one, an error. */
bool batch_refuse_rejects(const Batch *self, uint64_t rows_before, GError **error);

void column_set_null(Column *self, size_t row);

static inline bool column_is_valid(const Column *self, size_t row)
{
    return (self->validity[row / 8] >> (row % 8)) & 1;
}

/* Ends a row whose bytes were written at buffer_reserve(&self->bytes, ...). */
static inline void column_end_bytes(Column *self, size_t row, const char *end)
{
    buffer_end_at(&self->bytes, end);
    self->offsets[row + 1] = (uint32_t)self->bytes.size;
}

static inline void column_set_bytes(Column *self, size_t row, const void *data, size_t size)
{
    column_end_bytes(self, row, mempcpy(buffer_reserve(&self->bytes, size), data, size));
}

/* At least BUFFER_SLACK readable bytes follow the value. */
static inline const char *column_bytes(const Column *self, size_t row, size_t *out_size)
{
    *out_size = self->offsets[row + 1] - self->offsets[row];
    return self->bytes.data + self->offsets[row];
}
