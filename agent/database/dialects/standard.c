#include "agent/database/dialects/standard.h"

#include "agent/database/export/dialect.h"

void standard_append_quoted(GString *sql, const char *text, char quote)
{
    g_string_append_c(sql, quote);
    for (; *text; text++) {
        if (*text == quote)
            g_string_append_c(sql, quote);
        g_string_append_c(sql, *text);
    }
    g_string_append_c(sql, quote);
}

void standard_append_identifier(GString *sql, const char *name)
{
    standard_append_quoted(sql, name, '"');
}

void standard_append_string(GString *sql, const char *text)
{
    standard_append_quoted(sql, text, '\'');
}

bool execute_each(Connection *connection, const char *const *statements, GError **error)
{
    g_autoptr(GPtrArray) results = results_new();
    return connection_query_each(connection, statements, results, error);
}

Table *no_such_table(const char *name, GError **error)
{
    g_set_error(error, AGENT_ERROR, ERROR_NOT_FOUND, "table '%s' does not exist", name);
    return NULL;
}

Rows *ask_catalogue(Connection *connection, const char *sql, GError **error)
{
    g_autoptr(GError) cause = NULL;
    Rows *rows = connection_query(connection, sql, &cause);
    return rows || !forgive_refusal(&cause, error) ? rows : rows_new();
}

static bool find_primary_key(Connection *connection, Table *table, GError **error)
{
    g_autofree char *name = quote_string(connection->dialect, table->name);
    g_autofree char *schema = table->schema ? quote_string(connection->dialect, table->schema) : NULL;
    /* A bare name that several schemas have could be any of them. */
    g_autofree char *sql = g_strdup_printf(
        "SELECT k.COLUMN_NAME FROM INFORMATION_SCHEMA.TABLE_CONSTRAINTS c JOIN INFORMATION_SCHEMA.KEY_COLUMN_USAGE k"
        " ON k.CONSTRAINT_NAME = c.CONSTRAINT_NAME AND k.TABLE_SCHEMA = c.TABLE_SCHEMA AND k.TABLE_NAME = c.TABLE_NAME"
        " WHERE c.CONSTRAINT_TYPE = 'PRIMARY KEY' AND c.TABLE_NAME = %s AND c.TABLE_SCHEMA = (SELECT MIN(TABLE_SCHEMA)"
        " FROM INFORMATION_SCHEMA.TABLES WHERE TABLE_NAME = %s AND TABLE_SCHEMA = %s HAVING COUNT(*) = 1)"
        " ORDER BY k.ORDINAL_POSITION",
        name, name, schema ? schema : "TABLE_SCHEMA");
    g_autoptr(Rows) rows = ask_catalogue(connection, sql, error);
    for (size_t row = 0; rows && row < rows->count; row++)
        g_ptr_array_add(table->primary_key, g_strdup(rows_get(rows, row, 0)));
    return rows != NULL;
}

bool add_described_columns(Connection *connection, Table *table, GError **error)
{
    g_autofree char *sql = g_strdup_printf("SELECT * FROM %s", table->sql);
    g_autoptr(Schema) columns = connection_describe(connection, sql, error);
    for (size_t i = 0; columns && i < columns->count; i++)
        g_ptr_array_add(table->columns, g_strdup(columns->fields[i].source_name));
    return columns != NULL;
}

static Table *describe_table(Connection *connection, const char *schema, const char *name, GError **error)
{
    g_autoptr(Table) table = table_new(connection->dialect, schema, name);
    return add_described_columns(connection, table, error) && find_primary_key(connection, table, error)
               ? g_steal_pointer(&table)
               : NULL;
}

Table *standard_find_table(Connection *connection, const char *schema, const char *name, GError **error)
{
    g_autoptr(GError) cause = NULL;
    Table *table = connection->dialect->find_stored_table(connection, schema, name, &cause);
    /* A passing fault must not lead to another table. */
    if (!table && !error_is_transient(cause)) {
        g_autofree char *upper_schema = schema ? g_ascii_strup(schema, -1) : NULL;
        g_autofree char *upper_name = g_ascii_strup(name, -1);
        g_autoptr(GError) second = NULL;
        table = connection->dialect->find_stored_table(connection, upper_schema, upper_name, &second);
        if (!table && error_is(cause, ERROR_NOT_FOUND) && !error_is(second, ERROR_NOT_FOUND)) {
            g_clear_error(&cause);
            cause = g_steal_pointer(&second);
        }
    }
    if (!table)
        g_propagate_error(error, g_steal_pointer(&cause));
    return table;
}

static Rows *list_tables(Connection *connection, const char *schema, GError **error)
{
    g_autofree char *literal = schema ? quote_string(connection->dialect, schema) : g_strdup("TABLE_SCHEMA");
    g_autofree char *sql = g_strdup_printf("SELECT TABLE_SCHEMA, TABLE_NAME, CASE WHEN TABLE_TYPE = 'BASE TABLE'"
                                           " THEN 1 ELSE 0 END FROM INFORMATION_SCHEMA.TABLES"
                                           " WHERE LOWER(TABLE_SCHEMA) = LOWER(%s) ORDER BY 2",
                                           literal);
    return ask_catalogue(connection, sql, error);
}

const ExportDialect standard_exporting = {.from_nothing = " FROM (VALUES (1)) AS agent_one (n)"};

const Dialect standard_dialect = {
    .name = "SQL",
    .session_settings = (const char *const[]){NULL},
    .syntax = {.bracket_names = true, .nested_comments = true},
    .is_null = "IS NULL",
    .append_identifier = standard_append_identifier,
    .append_string = standard_append_string,
    .needs_date_escapes = true,
    .find_table = standard_find_table,
    .find_stored_table = describe_table,
    .list_tables = list_tables,
    .exporting = &standard_exporting,
};
