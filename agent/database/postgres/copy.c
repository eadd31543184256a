/* Speaks the protocol for one statement, on libpq's connection and while libpq is idle. libpq itself would take in a
 * whole row before telling its size, and keep a buffer of that size until the connection closes. */
#include "agent/database/postgres/copy.h"

#include "agent/database/large_rows.h"
#include "agent/database/socket.h"
#include "agent/database/wire.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

#define INPUT_BYTES ((size_t)256 << 10)
#define HEADER_BYTES 5 /* A type, and a length that counts itself. */

enum {
    MESSAGE_QUERY = 'Q',
    MESSAGE_COPY_DATA = 'd',
    MESSAGE_ERROR = 'E',
    MESSAGE_READY = 'Z',
};

enum { FIELD_SQLSTATE = 'C', FIELD_MESSAGE = 'M', FIELD_HINT = 'H' };

typedef enum { RECEIVE, SEND } Direction;

/* Returns how many bytes moved, which is 0 if the socket is not ready, or -1. */
static ssize_t transfer(CopyStream *self, Direction direction, char *data, size_t size, GError **error)
{
    const PostgresSession *session = self->session;
    ssize_t moved;
    bool must_wait;
    errno = 0;
    if (self->tls) {
        ERR_clear_error();
        const int part = (int)MIN(size, INT_MAX);
        moved = direction == SEND ? SSL_write(self->tls, data, part) : SSL_read(self->tls, data, part);
        const int status = SSL_get_error(self->tls, (int)moved);
        must_wait = status == SSL_ERROR_WANT_READ || status == SSL_ERROR_WANT_WRITE;
    } else {
        moved =
            direction == SEND ? send(session->socket, data, size, MSG_NOSIGNAL) : recv(session->socket, data, size, 0);
        must_wait = moved < 0 && (errno == EAGAIN || errno == EINTR);
    }
    if (moved > 0 || must_wait)
        return MAX(moved, 0);
    g_set_error(error, AGENT_ERROR, ERROR_RETRY, "lost the connection to %s: %s", session->label,
                errno ? g_strerror(errno) : "the server closed it unexpectedly");
    return -1;
}

static bool send_query(CopyStream *self, const char *sql, GError **error)
{
    const size_t size = strlen(sql) + 1;
    const uint32_t length = GUINT32_TO_BE((uint32_t)(sizeof length + size));
    g_auto(Buffer) message = {0};
    buffer_append(&message, &(char){MESSAGE_QUERY}, 1);
    buffer_append(&message, &length, sizeof length);
    buffer_append(&message, sql, size);
    for (size_t sent = 0; sent < message.size;) {
        const ssize_t moved = transfer(self, SEND, message.data + sent, message.size - sent, error);
        if (moved < 0)
            return false;
        if (moved == 0)
            (void)poll(&(struct pollfd){.fd = self->session->socket, .events = POLLOUT}, 1, -1);
        sent += (size_t)moved;
    }
    return true;
}

static bool refill(CopyStream *self, GError **error)
{
    ssize_t size;
    while ((size = transfer(self, RECEIVE, self->input, INPUT_BYTES, error)) == 0)
        (self->received < BULK_AFTER_BYTES ? socket_await_any : socket_await_bulk)(self->session->socket);
    if (size < 0)
        return false;
    self->received += (size_t)size;
    self->next = self->input;
    self->end = self->input + size;
    return true;
}

static bool take_bytes(CopyStream *self, char *out, size_t size, GError **error)
{
    while (size > 0) {
        if (self->next == self->end && !refill(self, error))
            return false;
        const size_t part = MIN(size, (size_t)(self->end - self->next));
        out = mempcpy(out, self->next, part);
        self->next += part;
        size -= part;
    }
    return true;
}

/* Appends the body of a message of any type. */
static bool take_message(CopyStream *self, char *out_type, Buffer *out, GError **error)
{
    char header[HEADER_BYTES];
    if (!take_bytes(self, header, sizeof header, error))
        return false;
    *out_type = header[0];
    const size_t size = (size_t)load_big_32(header + 1) - sizeof(uint32_t);
    if (size > INT32_MAX)
        return wire_fail_malformed(error);
    if (size > LARGE_BYTES)
        large_row_arrives(size);
    if (!take_bytes(self, buffer_reserve(out, size), size, error))
        return false;
    out->size += size;
    return true;
}

/* `fields` is a run of strings, each led by a letter that names it. */
static const char *find_field(const char *fields, const char *end, char name)
{
    for (const char *stop; fields < end && (stop = memchr(fields, '\0', (size_t)(end - fields))); fields = stop + 1) {
        if (*fields == name)
            return fields + 1;
    }
    return NULL;
}

static bool report_error(const CopyStream *self, const char *fields, const char *end, GError **error)
{
    const char *sqlstate = find_field(fields, end, FIELD_SQLSTATE), *message = find_field(fields, end, FIELD_MESSAGE);
    if (!sqlstate || !message)
        return wire_fail_malformed(error);
    return postgres_fail(self->session, sqlstate, message, find_field(fields, end, FIELD_HINT), error);
}

/* Leaves the connection fit for libpq, unless the error ended it. */
static void skip_to_ready(CopyStream *self)
{
    g_auto(Buffer) body = {0};
    for (char type = 0; self->in_progress && take_message(self, &type, &body, NULL); body.size = 0)
        self->in_progress = type != MESSAGE_READY;
}

/* Notices, and the messages that open and close the COPY, say nothing that we need. */
G_GNUC_NO_INLINE static bool take_slowly(CopyStream *self, Buffer *out, GError **error)
{
    for (const size_t start = out->size; self->in_progress; out->size = start) {
        char type = 0;
        if (!take_message(self, &type, out, error))
            return false;
        if (type == MESSAGE_COPY_DATA)
            return true;
        if (type == MESSAGE_ERROR) {
            report_error(self, out->data + start, out->data + out->size, error);
            skip_to_ready(self);
            return false;
        }
        self->in_progress = type != MESSAGE_READY;
    }
    return true;
}

G_GNUC_NO_INLINE static bool take_from_library(CopyStream *self, Buffer *out, GError **error)
{
    PGconn *handle = self->session->handle;
    char *message = NULL;
    const int size = PQgetCopyData(handle, &message, false);
    if (size > 0) {
        if ((size_t)size > LARGE_BYTES)
            large_row_arrives((size_t)size);
        buffer_append(out, message, (size_t)size);
        PQfreemem(message);
        return true;
    }
    g_autoptr(PGresult) verdict = PQgetResult(handle);
    const bool succeeded = postgres_check(self->session, verdict, PGRES_COMMAND_OK, error);
    self->in_progress = PQresultStatus(verdict) == PGRES_COPY_OUT;
    if (!self->in_progress)
        PQclear(PQgetResult(handle));
    return succeeded;
}

bool copy_stream_take(CopyStream *self, Buffer *out, GError **error)
{
    const size_t unread = (size_t)(self->end - self->next);
    if (G_LIKELY(unread >= HEADER_BYTES && *self->next == MESSAGE_COPY_DATA)) {
        const size_t size = (size_t)load_big_32(self->next + 1) - sizeof(uint32_t);
        if (G_LIKELY(size <= unread - HEADER_BYTES)) {
            buffer_append(out, self->next + HEADER_BYTES, size);
            self->next += HEADER_BYTES + size;
            return true;
        }
    }
    return (self->through_library ? take_from_library : take_slowly)(self, out, error);
}

bool copy_stream_start(CopyStream *self, PostgresSession *session, const char *sql, GError **error)
{
    *self = (CopyStream){
        .session = session,
        .tls = PQsslStruct(session->handle, "OpenSSL"),
        .input = g_malloc(INPUT_BYTES),
    };
    self->next = self->end = self->input;
    /* Only libpq can undo such encryption. */
    self->through_library = PQgssEncInUse(session->handle) || (PQsslInUse(session->handle) && !self->tls);
    if (!self->through_library) {
        self->in_progress = true;
        return send_query(self, sql, error);
    }
    g_autoptr(PGresult) started = PQexec(session->handle, sql);
    self->in_progress = postgres_check(session, started, PGRES_COPY_OUT, error);
    return self->in_progress;
}

void copy_stream_clear(CopyStream *self)
{
    if (self->in_progress)
        connection_interrupt(&self->session->connection);
    g_free(self->input);
}
