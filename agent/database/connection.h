#pragma once
#include "agent/database/address.h"
#include "agent/database/results.h"
#include "formats/stream.h"

typedef struct Dialect Dialect;
typedef struct Connection Connection;
typedef struct WritingDriver WritingDriver;

/* A small result, such as the catalogue's, with each value as the server spells it. */
typedef struct {
    Schema *schema;
    size_t count;
    GPtrArray *cells; /* Row by row; a NULL is NULL. */
} Rows;

Rows *rows_new(void);
void rows_free(Rows *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rows, rows_free)

static inline const char *rows_get(const Rows *self, size_t row, size_t column)
{
    return g_ptr_array_index(self->cells, row * self->schema->count + column);
}

/* What a client library supplies. One thread uses a connection at a time, with at most one Reader open.
 * A lost connection, a deadlock or a full server is ERROR_RETRY; a driver never reconnects by itself.
 * A missing table is ERROR_NOT_FOUND. */
struct ConnectionDriver {
    /* Gives up within seconds. Sets `dialect`, and leaves the session in UTF-8 and autocommit. */
    Connection *(*open)(const Address *address, GError **error);
    /* Runs one statement. Without a result it gives no rows. */
    Rows *(*query)(Connection *self, const char *sql, GError **error);
    /* Optional. As connection_query_each, in one round trip. */
    bool (*query_each)(Connection *self, const char *const *statements, GPtrArray *results, GError **error);
    /* Runs whatever a user wrote, streams its results, and commits. After an error the connection is good only for
     * closing. */
    bool (*run)(Connection *self, const char *sql, Results *results, GError **error);
    /* Optional. Sends a statement that has no result on all connections before it reads any reply. */
    bool (*execute_on_all)(Connection **connections, size_t count, const char *sql, GError **error);
    /* The columns of a SELECT, found without reading its rows. A type with no equal is a string. */
    Schema *(*describe)(Connection *self, const char *select, GError **error);
    /* Streams a SELECT that `schema` describes. Where a field's `type` is not its `source_type`, the value's text is
     * parsed as `type`. What does not fit is rejected in the batch. Freeing the reader early breaks the connection. */
    Reader *(*read)(Connection *self, const char *select, Schema *schema, GError **error);
    /* Optional. Lets the session see what others have not committed, for the rest of its life. */
    bool (*read_uncommitted)(Connection *self, GError **error);
    /* From any thread, and without blocking: makes the current call and later ones fail soon. */
    void (*interrupt)(Connection *self);
    void (*close)(Connection *self);
    const WritingDriver *writing; /* For exports: see export/writing.h. */
    /* The most that a connection, its reader and a batch hold of ordinary rows. */
    size_t reader_bytes;
};

/* First member of each driver's own struct. */
struct Connection {
    const ConnectionDriver *driver;
    const Dialect *dialect;
    bool holds_whole_result; /* The library cannot stream, so only small ranges bound memory. */
};

extern const ConnectionDriver odbc_driver;
#define NATIVE_URL(scheme, name, port) extern const ConnectionDriver name##_driver;
#include "agent/database/databases.def"

/* Also runs the dialect's session settings. */
Connection *connection_open(const Address *address, GError **error);
bool connection_set_up_session(Connection *self, GError **error);
bool connection_execute(Connection *self, const char *sql, GError **error);
bool connection_execute_on_all(Connection **connections, size_t count, const char *sql, GError **error);
Rows *connection_query(Connection *self, const char *sql, GError **error);
/* Runs statements up to a NULL or the first that fails, and appends the Rows of each that succeeded. */
bool connection_query_each(Connection *self, const char *const *statements, GPtrArray *results, GError **error);
GPtrArray *results_new(void);
Schema *connection_describe(Connection *self, const char *select, GError **error);
/* Gives each field its `type` by the rules of conversion.h. */
Reader *connection_read(Connection *self, const char *select, Schema *schema, GError **error);
bool connection_still_answers(Connection *self);
void connection_interrupt(Connection *self);
void connection_close(Connection *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Connection, connection_close)
