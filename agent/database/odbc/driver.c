#include "agent/database/export/writing.h"
#include "agent/database/odbc/columns.h"
#include "agent/database/odbc/diagnostics.h"
#include "agent/database/odbc/reader.h"
#include "formats/value/print.h"

static Connection *driver_open(const Address *address, GError **error)
{
    return (Connection *)odbc_session_open(address, error);
}

static bool add_cell(OdbcStatement *statement, size_t index, Rows *rows, GError **error)
{
    const OdbcSession *session = statement->session;
    SQLSMALLINT c_type = session->uses_utf16 ? SQL_C_WCHAR : SQL_C_CHAR;
    if (session->profile->needs_timestamp_structs && rows->schema->fields[index].source_code == SQL_TYPE_TIMESTAMP)
        c_type = SQL_C_TYPE_TIMESTAMP;
    g_auto(Buffer) value = {0};
    g_auto(Buffer) utf8 = {0};
    bool is_null = false;
    if (!odbc_statement_get_value(statement, index, c_type, 0, &value, &is_null, error))
        return false;
    if (c_type == SQL_C_WCHAR)
        odbc_append_utf16(&utf8, value.data, value.size);
    else if (c_type == SQL_C_TYPE_TIMESTAMP && !is_null)
        buffer_end_at(&utf8, odbc_print_timestamp(buffer_reserve(&utf8, PRINT_ROOM), value.data, value.size));
    const Buffer *text = c_type == SQL_C_CHAR ? &value : &utf8;
    g_ptr_array_add(rows->cells, is_null ? NULL : g_strndup(text->data, text->size));
    return true;
}

static bool add_row(OdbcStatement *statement, Rows *rows, GError **error)
{
    for (size_t i = 0; i < rows->schema->count; i++) {
        if (!add_cell(statement, i, rows, error))
            return false;
    }
    rows->count++;
    return true;
}

static bool set_schema(OdbcStatement *statement, Rows *rows, GError **error)
{
    g_autoptr(GArray) columns = odbc_describe_columns(statement, error);
    Schema *schema = columns ? odbc_standard_schema(statement, columns, error) : NULL;
    if (!schema)
        return false;
    for (size_t i = 0; i < schema->count; i++)
        schema->fields[i].source_code = g_array_index(columns, OdbcColumn, i).sql_type;
    g_clear_pointer(&rows->schema, schema_unref);
    rows->schema = schema;
    return true;
}

Rows *odbc_query(OdbcSession *self, const char *sql, GError **error)
{
    g_autoptr(OdbcStatement) statement = odbc_statement_start(self, sql, ODBC_RUN, error);
    g_autoptr(Rows) rows = rows_new();
    if (!statement || !set_schema(statement, rows, error))
        return NULL;
    while (rows->schema->count > 0) {
        const SQLRETURN result = SQLFetch(statement->handle);
        if (!odbc_statement_check(statement, result, error))
            return NULL;
        if (result == SQL_NO_DATA)
            break;
        if (!add_row(statement, rows, error))
            return NULL;
    }
    return odbc_statement_finish(statement, error) ? g_steal_pointer(&rows) : NULL;
}

static Rows *driver_query(Connection *self, const char *sql, GError **error)
{
    return odbc_query((OdbcSession *)self, sql, error);
}

static Schema *driver_describe(Connection *self, const char *select, GError **error)
{
    OdbcSession *session = (OdbcSession *)self;
    g_autoptr(OdbcStatement) statement = odbc_statement_start(session, select, ODBC_DESCRIBE, error);
    g_autoptr(GArray) columns = statement ? odbc_describe_columns(statement, error) : NULL;
    g_autoptr(Schema) schema = columns ? odbc_standard_schema(statement, columns, error) : NULL;
    if (!schema)
        return NULL;
    if (schema->count == 0) {
        g_set_error(error, AGENT_ERROR, ERROR_FATAL, "%s: the query gives no columns\nhint: write a SELECT",
                    session->label);
        return NULL;
    }
    g_clear_pointer(&statement, odbc_statement_free);
    if (session->profile->refine_types &&
        !session->profile->refine_types(session, select, (const OdbcColumn *)columns->data, schema, error))
        return NULL;
    for (size_t i = 0; i < schema->count; i++)
        schema->fields[i].type = schema->fields[i].source_type;
    return g_steal_pointer(&schema);
}

static Reader *driver_read(Connection *self, const char *select, Schema *schema, GError **error)
{
    return odbc_reader_open((OdbcSession *)self, select, schema, error);
}

static bool driver_read_uncommitted(Connection *self, GError **error)
{
    const OdbcSession *session = (OdbcSession *)self;
    return SQL_SUCCEEDED(
               SQLSetConnectAttr(session->handle, SQL_ATTR_TXN_ISOLATION, (SQLPOINTER)SQL_TXN_READ_UNCOMMITTED, 0)) ||
           odbc_fail_statement(session, NULL, error);
}

static void driver_interrupt(Connection *self)
{
    odbc_session_interrupt((OdbcSession *)self);
}

static void driver_close(Connection *self)
{
    odbc_session_close((OdbcSession *)self);
}

const ConnectionDriver odbc_driver = {
    .open = driver_open,
    .query = driver_query,
    .run = odbc_run,
    .describe = driver_describe,
    .read = driver_read,
    .read_uncommitted = driver_read_uncommitted,
    .interrupt = driver_interrupt,
    .close = driver_close,
    .writing = &odbc_writing,
    .reader_bytes = 15 * BATCH_BYTES,
};
