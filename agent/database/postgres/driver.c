#include "agent/database/dialect.h"
#include "agent/database/export/writing.h"
#include "agent/database/postgres/session.h"
#include "agent/database/postgres/types.h"
#include "agent/database/socket.h"

#include <sys/socket.h>
#include <unistd.h>

static void postgres_close(Connection *connection)
{
    PostgresSession *self = (PostgresSession *)connection;
    PQfinish(self->handle);
    if (self->socket >= 0)
        close(self->socket);
    g_free(self->label);
    g_free(self);
}

static bool set_option(PostgresSession *self, const char *name, const char *value, GError **error)
{
    const char *arguments[] = {name, value};
    g_autoptr(PGresult) result =
        PQexecParams(self->handle, "SELECT pg_catalog.set_config($1, $2, false)", 2, NULL, arguments, NULL, NULL, 0);
    return postgres_check(self, result, PGRES_TUPLES_OK, error);
}

static Connection *postgres_open(const Address *address, GError **error)
{
    PGconn *handle = postgres_connect(address, error);
    if (!handle)
        return NULL;
    PostgresSession *self = g_new(PostgresSession, 1);
    *self = (PostgresSession){
        .connection = {.driver = &postgres_driver, .dialect = &postgres_dialect},
        .handle = handle,
        .socket = socket_hold(PQsocket(handle), error),
        .label = g_strdup(address->label),
    };
    g_autoptr(Connection) connection = &self->connection;
    const char *search_path = g_hash_table_lookup(address->parameters, "search_path");
    if (self->socket < 0 || (search_path && !set_option(self, "search_path", search_path, error)))
        return NULL;
    /* Such a server converts nothing, and would end the read at a stray byte without saying where. We check instead. */
    const bool unchecked = g_strcmp0(PQparameterStatus(handle, "server_encoding"), "SQL_ASCII") == 0;
    if (unchecked && !set_option(self, "client_encoding", "SQL_ASCII", error))
        return NULL;
    return g_steal_pointer(&connection);
}

static void add_field(Schema *schema, const PGresult *result, int column, int modifier, const char *type_name)
{
    const Oid oid = PQftype(result, column);
    schema_add(schema, PQfname(result, column), postgres_exact_type(oid, modifier), type_name)->source_code = (int)oid;
}

static Rows *take_rows(PostgresSession *self, const PGresult *result, GError **error)
{
    if (PQresultStatus(result) != PGRES_COMMAND_OK && !postgres_check(self, result, PGRES_TUPLES_OK, error))
        return NULL;

    Rows *rows = rows_new();
    const int columns = PQnfields(result);
    for (int column = 0; column < columns; column++)
        add_field(rows->schema, result, column, PQfmod(result, column), "");
    rows->count = (size_t)PQntuples(result);
    for (int row = 0; row < PQntuples(result); row++) {
        for (int column = 0; column < columns; column++)
            g_ptr_array_add(rows->cells,
                            PQgetisnull(result, row, column) ? NULL : g_strdup(PQgetvalue(result, row, column)));
    }
    return rows;
}

static Rows *postgres_query(Connection *connection, const char *sql, GError **error)
{
    PostgresSession *self = (PostgresSession *)connection;
    /* Unlike PQexec, this refuses a second statement. */
    g_autoptr(PGresult) result = PQexecParams(self->handle, sql, 0, NULL, NULL, NULL, NULL, 0);
    return take_rows(self, result, error);
}

/* In a pipeline, a NULL follows each statement's result. */
static PGresult *next_result(PGconn *handle)
{
    PGresult *result = PQgetResult(handle);
    if (result && PQresultStatus(result) != PGRES_PIPELINE_SYNC)
        PQclear(PQgetResult(handle));
    return result;
}

/* Passes over what is left, such as the statements that the server skipped after an error. */
static void leave_pipeline(PGconn *handle)
{
    for (PGresult *result; (result = next_result(handle));) {
        const bool is_last = PQresultStatus(result) == PGRES_PIPELINE_SYNC || PQstatus(handle) == CONNECTION_BAD;
        PQclear(result);
        if (is_last)
            break;
    }
    PQexitPipelineMode(handle);
}

static bool postgres_query_each(Connection *connection, const char *const *statements, GPtrArray *results,
                                GError **error)
{
    PostgresSession *self = (PostgresSession *)connection;
    bool is_sent = PQenterPipelineMode(self->handle);
    for (const char *const *sql = statements; is_sent && *sql; sql++)
        is_sent = PQsendQueryParams(self->handle, *sql, 0, NULL, NULL, NULL, NULL, 0);
    if (!is_sent || !PQpipelineSync(self->handle))
        return postgres_check(self, NULL, PGRES_COMMAND_OK, error);
    for (; *statements; statements++) {
        g_autoptr(PGresult) result = next_result(self->handle);
        Rows *rows = take_rows(self, result, error);
        if (!rows)
            break;
        g_ptr_array_add(results, rows);
    }
    leave_pipeline(self->handle);
    return !*statements;
}

PGresult *postgres_prepare(PostgresSession *self, const char *select, GError **error)
{
    PGconn *handle = self->handle;
    if (!PQenterPipelineMode(handle) || !PQsendPrepare(handle, "", select, 0, NULL) ||
        !PQsendDescribePrepared(handle, "") || !PQpipelineSync(handle)) {
        postgres_check(self, NULL, PGRES_COMMAND_OK, error);
        return NULL;
    }
    g_autoptr(PGresult) prepared = next_result(handle);
    bool succeeded = postgres_check(self, prepared, PGRES_COMMAND_OK, error);
    g_autoptr(PGresult) described = succeeded ? next_result(handle) : NULL;
    succeeded = succeeded && postgres_check(self, described, PGRES_COMMAND_OK, error);
    leave_pipeline(handle);
    return succeeded ? g_steal_pointer(&described) : NULL;
}

/* A row per column: its type's name, and the digits that money has after the point. */
static Rows *look_up_types(Connection *connection, const PGresult *columns, GError **error)
{
    g_autoptr(GString) sql = g_string_new("SELECT pg_catalog.format_type(t::pg_catalog.oid, m), "
                                          "pg_catalog.scale(0::pg_catalog.money::numeric) FROM (VALUES ");
    for (int i = 0; i < PQnfields(columns); i++)
        g_string_append_printf(sql, "%s(%d, %u, %d)", i ? ", " : "", i, PQftype(columns, i), PQfmod(columns, i));
    g_string_append(sql, ") AS c(n, t, m) ORDER BY n");
    return postgres_query(connection, sql->str, error);
}

static Schema *postgres_describe(Connection *connection, const char *select, GError **error)
{
    g_autoptr(PGresult) columns = postgres_prepare((PostgresSession *)connection, select, error);
    if (!columns)
        return NULL;
    if (PQnfields(columns) == 0) {
        g_set_error(error, AGENT_ERROR, ERROR_FATAL, "the query returns no columns\nhint: it must be a SELECT");
        return NULL;
    }
    g_autoptr(Rows) types = look_up_types(connection, columns, error);
    if (!types)
        return NULL;
    Schema *schema = schema_new();
    for (int i = 0; i < PQnfields(columns); i++) {
        const int money_digits = (int)g_ascii_strtoll(rows_get(types, (size_t)i, 1), NULL, 10);
        const int modifier = PQftype(columns, i) == POSTGRES_MONEY ? money_digits : PQfmod(columns, i);
        add_field(schema, columns, i, modifier, rows_get(types, (size_t)i, 0));
    }
    return schema;
}

static void postgres_interrupt(Connection *connection)
{
    shutdown(((PostgresSession *)connection)->socket, SHUT_RDWR);
}

const ConnectionDriver postgres_driver = {
    .open = postgres_open,
    .query = postgres_query,
    .query_each = postgres_query_each,
    .run = postgres_run,
    .describe = postgres_describe,
    .read = postgres_read,
    .interrupt = postgres_interrupt,
    .close = postgres_close,
    .writing = &postgres_writing,
    .reader_bytes = 5 * BATCH_BYTES,
};
