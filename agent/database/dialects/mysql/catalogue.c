#include "agent/database/dialects/mysql/parts.h"

static char *schema_expression(const char *schema)
{
    return schema ? quote_string(&mysql_dialect, schema) : g_strdup("DATABASE()");
}

/* With both names as constants, the server opens just that table, and takes their case as it does in a query. */
char *mysql_catalogue_condition(const char *schema, const char *name)
{
    g_autofree char *schema_sql = schema_expression(schema);
    g_autofree char *name_sql = quote_string(&mysql_dialect, name);
    return g_strdup_printf("table_schema = %s AND table_name = %s", schema_sql, name_sql);
}

Table *mysql_find_table(Connection *connection, const char *schema, const char *name, GError **error)
{
    g_autofree char *condition = mysql_catalogue_condition(schema, name);
    g_autoptr(Rows) facts = query_printf(connection, error,
                                         "SELECT table_name, table_type = 'VIEW', engine = 'InnoDB', avg_row_length"
                                         " FROM information_schema.tables WHERE %s",
                                         condition);
    if (!facts)
        return NULL;
    if (facts->count == 0)
        return no_such_table(name, error);
    g_autoptr(Table) table = table_new(connection->dialect, schema, rows_get(facts, 0, 0));
    table->is_view = rows_number(facts, 0, 1) != 0;
    table->has_transactions = rows_number(facts, 0, 2) != 0;
    table->row_bytes = rows_number(facts, 0, 3);

    g_autoptr(Rows) columns = query_printf(
        connection, error,
        "SELECT c.column_name, k.seq_in_index, k.seq_in_index = 1 AND data_type IN ('mediumint', 'int', 'bigint')"
        " FROM (SELECT column_name, ordinal_position, data_type FROM"
        " information_schema.columns WHERE %s) c LEFT JOIN (SELECT DISTINCT column_name, seq_in_index FROM"
        " information_schema.statistics WHERE %s AND index_name = 'PRIMARY') k"
        " ON CAST(k.column_name AS BINARY) = CAST(c.column_name AS BINARY) ORDER BY c.ordinal_position",
        condition, condition);
    if (!columns)
        return NULL;
    table_add_columns(table, columns);
    for (size_t row = 0; table->primary_key->len == 1 && row < columns->count; row++)
        if (rows_number(columns, row, 2) != 0)
            table->row_number = quote_identifier(&mysql_dialect, rows_get(columns, row, 0));
    return g_steal_pointer(&table);
}

Rows *mysql_list_all_tables(Connection *connection, const char *schema, GError **error)
{
    g_autofree char *schema_sql = schema_expression(schema);
    g_autofree char *condition =
        g_strdup_printf(schema ? "LOWER(table_schema) = LOWER(%s)" : "table_schema = %s", schema_sql);
    return query_printf(connection, error,
                        "SELECT table_schema, table_name, table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')"
                        " FROM information_schema.tables WHERE %s ORDER BY 2",
                        condition);
}

char *mysql_find_index(const Table *table, const char *column)
{
    g_autofree char *condition = mysql_catalogue_condition(table->schema, table->name);
    g_autofree char *name = quote_string(&mysql_dialect, column);
    return g_strdup_printf(
        "SELECT 1 FROM information_schema.statistics WHERE %s AND column_name = %s AND seq_in_index = 1", condition,
        name);
}

char *mysql_find_views(const char *names)
{
    return g_strdup_printf("SELECT table_name, view_definition FROM information_schema.views"
                           " WHERE table_schema IN (DATABASE(), %s) AND table_name IN (%s)",
                           names, names);
}
