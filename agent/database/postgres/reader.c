/* Streams a SELECT by binary COPY, in which each message is one row. */
#include "agent/database/large_rows.h"
#include "agent/database/postgres/copy.h"
#include "agent/database/postgres/decode.h"
#include "agent/database/postgres/types.h"

/* The signature, no flags and no extension. */
static const char copy_header[19] = "PGCOPY\n\377\r\n";

#define FIELD_COUNT_BYTES 2
#define TRAILER UINT16_MAX

typedef struct {
    WireReader wire;
    CopyStream stream;
    size_t field_count;
    bool saw_header;
    bool saw_trailer;
} CopyReader;

static bool receive(WireReader *wire, GError **error)
{
    CopyReader *self = (CopyReader *)wire;
    Buffer *bytes = &wire->window.bytes;
    while (window_has_room(&wire->window)) {
        size_t start = bytes->size;
        if (!copy_stream_take(&self->stream, bytes, error))
            return false;
        if (G_UNLIKELY(!self->stream.in_progress)) {
            wire->ended = self->saw_trailer;
            return self->saw_trailer || wire_fail_malformed(error);
        }
        if (G_UNLIKELY(!self->saw_header)) { /* It shares the first message with a row or the trailer. */
            if (bytes->size < sizeof copy_header || memcmp(bytes->data, copy_header, sizeof copy_header) != 0)
                return wire_fail_malformed(error);
            self->saw_header = true;
            start = sizeof copy_header;
        }
        const size_t field_count = bytes->size - start < FIELD_COUNT_BYTES ? 0 : load_big_16(bytes->data + start);
        if (G_LIKELY(field_count == self->field_count))
            window_end_row(&wire->window, start, FIELD_COUNT_BYTES);
        else if (field_count == TRAILER)
            self->saw_trailer = true;
        else
            return wire_fail_malformed(error);
    }
    return true;
}

static void destroy(Reader *reader)
{
    CopyReader *self = (CopyReader *)reader;
    copy_stream_clear(&self->stream);
    wire_reader_clear(&self->wire);
    g_free(self);
}

static void append_text_of(GString *sql, const Field *field, size_t index)
{
    if (field->source_code == POSTGRES_MONEY)
        g_string_append_printf(sql, "c%zu::numeric::text", index);
    else if (field->source_code == POSTGRES_BOOL && !field->is_servers_text)
        g_string_append_printf(sql, field->type.id == TYPE_STRING ? "c%zu::text" : "c%zu::int::text", index);
    else /* concat calls the output function, which a cast may not. IS NULL would also match a row of NULLs. */
        g_string_append_printf(sql, "CASE WHEN c%zu IS DISTINCT FROM NULL THEN pg_catalog.concat(c%zu) END", index,
                               index);
}

/* Picks the decoders too. Columns are renamed by position, since two may share a name; a line break ends any comment
 * at the end of `select`. */
static char *plan_copy(const char *select, const Schema *schema, WireColumn *columns)
{
    g_autoptr(GString) values = g_string_new(NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    bool any_as_text = false;
    for (size_t i = 0; i < schema->count; i++) {
        bool as_text;
        columns[i].decode = postgres_decoder(&schema->fields[i], &as_text);
        any_as_text |= as_text;
        g_string_append_printf(names, "%sc%zu", i ? ", " : "", i);
        g_string_append(values, i ? ", " : "");
        if (as_text)
            append_text_of(values, &schema->fields[i], i);
        else
            g_string_append_printf(values, "c%zu", i);
    }
    if (!any_as_text)
        return g_strdup_printf("COPY (%s\n) TO STDOUT (FORMAT binary)", select);
    return g_strdup_printf("COPY (SELECT %s FROM (%s\n) AS source(%s)) TO STDOUT (FORMAT binary)", values->str, select,
                           names->str);
}

/* COPY does not say what types it sends, and an integer's four bytes would pass for a float's. */
static bool check_unchanged(PostgresSession *session, const char *select, const Schema *schema, GError **error)
{
    g_autoptr(PGresult) columns = postgres_prepare(session, select, error);
    if (!columns)
        return false;
    bool same = (size_t)PQnfields(columns) == schema->count;
    for (size_t i = 0; same && i < schema->count; i++)
        same = PQftype(columns, (int)i) == (Oid)schema->fields[i].source_code;
    return same || wire_fail_changed(error);
}

/* The server takes 1 kB for each value of a row, and frees it all after the row. Past 128 kB, glibc gives that back to
 * the kernel each time, which makes COPY six times slower; but once it has freed a large block, it keeps twice as much.
 */
static bool warm_up_server_heap(Connection *connection, const Schema *schema, GError **error)
{
    enum { WIDE_ROW = 100, BYTES_PER_VALUE = 2048 };
    if (schema->count < WIDE_ROW)
        return true;
    g_autofree char *sql =
        g_strdup_printf("SELECT pg_catalog.repeat('12345678', %zu) IS NULL", schema->count * BYTES_PER_VALUE / 8);
    return connection_execute(connection, sql, error);
}

Reader *postgres_read(Connection *connection, const char *select, Schema *schema, GError **error)
{
    static const ReaderDriver driver = {wire_reader_read, destroy};
    PostgresSession *session = (PostgresSession *)connection;
    CopyReader *self = g_new(CopyReader, 1);
    *self = (CopyReader){
        .wire = {.reader = {&driver}, .receive = receive, .columns = g_new0(WireColumn, schema->count)},
        .field_count = schema->count,
    };
    g_autoptr(Reader) reader = &self->wire.reader;
    g_autofree char *sql = plan_copy(select, schema, self->wire.columns);
    large_rows_watch();
    /* Preparing the SELECT also proves that it is one whole statement. */
    if (!check_unchanged(session, select, schema, error) || !warm_up_server_heap(connection, schema, error) ||
        !copy_stream_start(&self->stream, session, sql, error))
        return NULL;
    return g_steal_pointer(&reader);
}
