#include "agent/database/odbc/pieces.h"

#include "agent/database/large_rows.h"
#include "agent/database/odbc/statement.h"
#include "formats/value/words.h"

#define VALUE_HEADER_BYTES (2 * sizeof(uint32_t))

OdbcFiller *odbc_filler_new(const Schema *schema, size_t block_rows)
{
    OdbcFiller *self = g_new0(OdbcFiller, 1);
    self->piece_bytes = odbc_piece_bytes(schema);
    self->pieces = g_malloc_n(block_rows, self->piece_bytes);
    return self;
}

void odbc_filler_free(OdbcFiller *self)
{
    g_free(self->pieces);
    buffer_release(&self->joined);
    g_free(self);
}

bool odbc_filler_bind(OdbcFiller *self, OdbcStatement *statement, size_t column_count, GError **error)
{
    SQLRETURN result = SQLBindCol(statement->handle, (SQLUSMALLINT)(column_count + 1), SQL_C_SLONG, self->marks,
                                  sizeof *self->marks, self->mark_lengths);
    if (SQL_SUCCEEDED(result))
        result = SQLBindCol(statement->handle, (SQLUSMALLINT)(column_count + 2), SQL_C_BINARY, self->pieces,
                            (SQLLEN)self->piece_bytes, self->piece_lengths);
    return odbc_statement_check(statement, result, error);
}

static bool fail_lost(GError **error)
{
    return fail(error, ERROR_FATAL, "the ODBC driver lost part of a large value");
}

bool odbc_filler_add(OdbcFiller *self, size_t row, GError **error)
{
    if (self->piece_lengths[row] == SQL_NULL_DATA)
        return true;
    const size_t size = (size_t)self->piece_lengths[row];
    if (size > self->piece_bytes)
        return fail_lost(error);
    if (self->joined.size + size > LARGE_BYTES)
        large_row_arrives(self->joined.size + size);
    buffer_append(&self->joined, self->pieces + row * self->piece_bytes, size);
    return true;
}

const char *odbc_filler_take(OdbcFiller *self, size_t column, size_t *out_size)
{
    const size_t left = self->joined.size - self->taken;
    if (left < VALUE_HEADER_BYTES)
        return NULL;
    const char *header = self->joined.data + self->taken;
    *out_size = load_big_32(header + sizeof(uint32_t));
    if (load_big_32(header) != column || *out_size > left - VALUE_HEADER_BYTES)
        return NULL;
    self->taken += VALUE_HEADER_BYTES + *out_size;
    return header + VALUE_HEADER_BYTES;
}

bool odbc_filler_end_row(OdbcFiller *self, GError **error)
{
    const bool all_taken = self->taken == self->joined.size;
    buffer_release(&self->joined);
    self->taken = 0;
    return all_taken || fail_lost(error);
}
