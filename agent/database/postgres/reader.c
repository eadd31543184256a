/* Streams a SELECT by binary COPY, in which each message is one row. */
#include "agent/database/postgres/decode.h"
#include "agent/database/postgres/session.h"
#include "agent/database/postgres/types.h"
#include "agent/database/socket.h"

/* The signature, no flags and no extension. */
static const char copy_header[19] = "PGCOPY\n\377\r\n";

#define FIELD_COUNT_BYTES 2
#define TRAILER UINT16_MAX

/* libpq doubles its buffer of 16 kB whenever it is asked to read while that is full. */
#define BUFFER_DOUBLINGS 4

typedef struct {
    WireReader wire;
    PostgresSession *session;
    size_t field_count;
    size_t received; /* Bytes so far. */
    bool saw_trailer;
} CopyReader;

static bool await_more(CopyReader *self, GError **error)
{
    PostgresSession *session = self->session;
    int reads = 1;
    if (self->received < BULK_AFTER_BYTES) {
        socket_await_any(session->socket);
    } else {
        socket_await_bulk(session->socket);
        reads += session->buffer_is_grown ? 0 : BUFFER_DOUBLINGS;
        session->buffer_is_grown = true;
    }
    while (reads-- > 0) {
        if (!PQconsumeInput(session->handle))
            return postgres_check(session, NULL, PGRES_COPY_OUT, error);
    }
    return true;
}

/* The server has stopped sending rows: only its verdict says whether those were all. */
static bool finish(CopyReader *self, GError **error)
{
    g_autoptr(PGresult) verdict = PQgetResult(self->session->handle);
    const bool succeeded = postgres_check(self->session, verdict, PGRES_COMMAND_OK, error);
    if (PQresultStatus(verdict) != PGRES_COPY_OUT)
        PQclear(PQgetResult(self->session->handle));
    self->wire.ended = succeeded && self->saw_trailer;
    return succeeded && (self->saw_trailer || wire_fail_malformed(error));
}

/* Copies up to `room` bytes of one message. Returns their count, 0 at a clean end, or -1. PQgetlineAsync is the one
 * call that does not allocate each row. */
static int take(CopyReader *self, char *out, size_t room, GError **error)
{
    int size;
    while ((size = PQgetlineAsync(self->session->handle, out, (int)MIN(room, INT_MAX))) == 0) {
        if (!await_more(self, error))
            return -1;
    }
    if (size < 0)
        return finish(self, error) ? 0 : -1;
    self->received += (size_t)size;
    return size;
}

/* Only needed for a row that filled all the room it was given, where libpq does not say whether more follows. */
static bool row_is_whole(const char *row, size_t size)
{
    size_t at = FIELD_COUNT_BYTES;
    for (size_t left = load_big_16(row); left > 0; left--) {
        if (at + sizeof(uint32_t) > size)
            return false;
        const uint32_t field_size = load_big_32(row + at);
        at += sizeof field_size + (field_size == UINT32_MAX ? 0 : field_size);
    }
    return at <= size;
}

static bool receive(WireReader *wire, GError **error)
{
    CopyReader *self = (CopyReader *)wire;
    Buffer *bytes = &wire->window.bytes;
    while (window_has_room(&wire->window)) {
        const size_t start = bytes->size;
        for (size_t room = WINDOW_BYTES;; room = bytes->size - start) {
            const int size = take(self, buffer_reserve(bytes, room), room, error);
            if (size <= 0)
                return size == 0;
            bytes->size += (size_t)size;
            if (G_LIKELY((size_t)size < room) || row_is_whole(bytes->data + start, bytes->size - start))
                break;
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
    /* Otherwise libpq would read all the rest before the next statement. */
    if (PQtransactionStatus(self->session->handle) == PQTRANS_ACTIVE)
        connection_interrupt(&self->session->connection);
    wire_reader_clear(&self->wire);
    g_free(self);
}

static void append_text_of(GString *sql, const Field *field, size_t index)
{
    if (field->source_code == POSTGRES_MONEY)
        g_string_append_printf(sql, "c%zu::numeric::text", index);
    else if (field->source_code == POSTGRES_BOOL)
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

static bool start_copy(CopyReader *self, const char *sql, GError **error)
{
    g_autoptr(PGresult) started = PQexecParams(self->session->handle, sql, 0, NULL, NULL, NULL, NULL, 0);
    if (!postgres_check(self->session, started, PGRES_COPY_OUT, error))
        return false;
    char header[sizeof copy_header];
    const int size = take(self, header, sizeof header, error);
    return size >= 0 &&
           ((size == sizeof header && memcmp(header, copy_header, sizeof header) == 0) || wire_fail_malformed(error));
}

Reader *postgres_read(Connection *connection, const char *select, Schema *schema, GError **error)
{
    static const ReaderDriver driver = {wire_reader_read, destroy};
    CopyReader *self = g_new(CopyReader, 1);
    *self = (CopyReader){
        .wire = {.reader = {&driver}, .receive = receive, .columns = g_new0(WireColumn, schema->count)},
        .session = (PostgresSession *)connection,
        .field_count = schema->count,
    };
    g_autoptr(Reader) reader = &self->wire.reader;
    g_autofree char *sql = plan_copy(select, schema, self->wire.columns);
    if (!check_unchanged(self->session, select, schema, error) || !start_copy(self, sql, error))
        return NULL;
    return g_steal_pointer(&reader);
}
