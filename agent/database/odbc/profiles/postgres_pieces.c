/* Keeps a block of psqlODBC's to a few megabytes, whatever the size of its rows. */
#include "agent/database/odbc/profiles/postgres_pieces.h"

#include "agent/database/odbc/pieces.h"
#include "agent/database/postgres/types.h"

#define BYTES_PER_PADDING 4096
#define LARGE_ROW_BYTES (1 << 20)
#define SHORT_VALUE_BYTES 512 /* Stays in its row. */

bool postgres_odbc_is_long(const Field *field)
{
    return field->source_code == POSTGRES_TEXT || field->source_code == POSTGRES_BYTEA || field->source_code == 0;
}

/* As it travels: bytes go as hexadecimal. */
static char *size_of(const Field *field, size_t index)
{
    return field->source_code == POSTGRES_BYTEA ? g_strdup_printf("2::int8 * pg_catalog.octet_length(c%zu)", index)
                                                : g_strdup_printf("pg_catalog.octet_length(c%zu::text)", index);
}

void postgres_odbc_append_long(GString *values, const Field *field, size_t index)
{
    g_autofree char *size = size_of(field, index);
    g_string_append_printf(values, ",CASE WHEN filler = 0 AND (joined IS NULL OR %s <= %d) THEN c%zu END", size,
                           SHORT_VALUE_BYTES, index);
}

char *postgres_odbc_select(const char *values, const char *rows, const Schema *schema)
{
    g_autoptr(GString) sizes = g_string_new(NULL);
    g_autoptr(GString) moved = g_string_new(NULL);
    for (size_t i = 0; i < schema->count; i++) {
        const Field *field = &schema->fields[i];
        if (!postgres_odbc_is_long(field))
            continue;
        g_autofree char *size = size_of(field, i);
        g_string_append_printf(sizes, " + coalesce(%s, 0)", size);
        /* concat gives what the driver would be sent, which a cast may not. */
        g_autofree char *bytes = field->source_code == POSTGRES_BYTEA
                                     ? g_strdup_printf("c%zu", i)
                                     : g_strdup_printf("pg_catalog.convert_to(pg_catalog.concat(c%zu), 'UTF8')", i);
        g_string_append_printf(moved, ",(%zu, CASE WHEN %s > %d THEN %s END)", i, size, SHORT_VALUE_BYTES, bytes);
    }
    if (sizes->len == 0)
        return g_strdup_printf("SELECT %s FROM %s", values, rows);

    /* Without each OFFSET, the server would compute a value again wherever it is used. */
    g_autofree char *sized =
        g_strdup_printf("SELECT *, 0::int8%s AS size FROM (SELECT * FROM %s OFFSET 0) once OFFSET 0", sizes->str, rows);
    g_autofree char *joined =
        g_strdup_printf("SELECT *, CASE WHEN size > %d THEN (SELECT pg_catalog.string_agg(pg_catalog.int4send(i) || "
                        "pg_catalog.int4send(pg_catalog.octet_length(bytes)) || bytes, '') FROM (VALUES %s) moved (i, "
                        "bytes)) END AS joined "
                        "FROM (%s) sized OFFSET 0",
                        LARGE_ROW_BYTES, moved->str + 1, sized);
    const size_t piece = odbc_piece_bytes(schema);
    /* Pieces count up to the row itself, which is 0, and padding counts on from there. */
    g_autofree char *first = g_strdup_printf("(pg_catalog.octet_length(joined) + %zu) / -%zu", piece - 1, piece);
    return g_strdup_printf(
        "SELECT %s, nullif(filler, 0), CASE WHEN filler < 0 THEN pg_catalog.substr(joined, (filler - %s) * %zu + 1, "
        "%zu) "
        "END FROM (SELECT *, pg_catalog.generate_series(coalesce(%s, 0), "
        "CASE WHEN joined IS NULL THEN least(size / %d, %d)::int4 ELSE 0 END) AS filler FROM (%s) large) filled",
        values, first, piece, piece, first, BYTES_PER_PADDING, ODBC_MAX_BLOCK_ROWS, joined);
}
