#pragma once
#include "agent/database/odbc/profile.h"

/* Some drivers hold a whole block of rows, however long their values are, and several copies of each. A profile's
 * exact_select can make up for that with two last columns, and with rows of filler in which the first is not NULL:
 *
 * - Padding follows a long row, so that fewer such rows fit a block.
 * - Pieces, in the second column, come before a large row. Joined, they hold its long values, which are NULL in the
 *   row itself: for each, its column's index and its size as 32-bit big-endian numbers, then its bytes. */

#define ODBC_FILLER_COLUMNS 2

/* A block of a wide table has few rows, so each must carry more. */
static inline size_t odbc_piece_bytes(const Schema *schema)
{
    return MAX(2048, 96 * schema->count);
}

/* The two columns of a block. */
typedef struct {
    SQLINTEGER marks[ODBC_MAX_BLOCK_ROWS];
    SQLLEN mark_lengths[ODBC_MAX_BLOCK_ROWS];
    char *pieces;
    SQLLEN piece_lengths[ODBC_MAX_BLOCK_ROWS];
    size_t piece_bytes;
    Buffer joined;
    size_t taken; /* Of `joined`. */
} OdbcFiller;

OdbcFiller *odbc_filler_new(const Schema *schema, size_t block_rows);
void odbc_filler_free(OdbcFiller *self);

/* They follow the schema's `column_count`. */
bool odbc_filler_bind(OdbcFiller *self, OdbcStatement *statement, size_t column_count, GError **error);

static inline bool odbc_row_is_filler(const OdbcFiller *self, size_t row)
{
    return self && self->mark_lengths[row] != SQL_NULL_DATA;
}

/* Keeps the piece of a row of filler, if it has one. */
bool odbc_filler_add(OdbcFiller *self, size_t row, GError **error);

/* Returns the value that came in pieces for this column, or NULL. Ask for a row's columns in order. */
const char *odbc_filler_take(OdbcFiller *self, size_t column, size_t *out_size);

/* Fails unless every piece was taken. */
bool odbc_filler_end_row(OdbcFiller *self, GError **error);
