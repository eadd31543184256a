#include "agent/database/dialects/sqlserver/parts.h"

char *sqlserver_catalogue(const char *schema)
{
    g_autofree char *database = schema_database(schema);
    g_autofree char *quoted = database ? quote_identifier(&sqlserver_dialect, database) : NULL;
    return quoted ? g_strconcat(quoted, ".sys", NULL) : g_strdup("sys");
}

char *sqlserver_object_id(const Table *table)
{
    g_autofree char *literal = quote_string(&sqlserver_dialect, table->sql);
    return g_strdup_printf("OBJECT_ID(%s)", literal);
}

Rows *sqlserver_columns_with(Connection *connection, const Table *table, const char *flag, GError **error)
{
    g_autofree char *sys = sqlserver_catalogue(table->schema);
    g_autofree char *id = sqlserver_object_id(table);
    g_autofree char *sql =
        g_strdup_printf("SELECT name FROM %s.columns WHERE object_id = %s AND %s <> 0", sys, id, flag);
    return ask_catalogue(connection, sql, error);
}

/* A synonym has no key of its own. */
Table *sqlserver_find_table(Connection *connection, const char *schema, const char *name, GError **error)
{
    g_autoptr(Table) table = table_new(connection->dialect, schema, name);
    g_autofree char *sys = sqlserver_catalogue(schema);
    g_autofree char *id = sqlserver_object_id(table);
    g_autoptr(Rows) rows =
        query_printf(connection, error,
                     "SELECT o.type, c.name FROM %s.all_objects o"
                     " LEFT JOIN %s.indexes i ON i.object_id = o.object_id AND i.is_primary_key = 1"
                     " LEFT JOIN %s.index_columns k ON k.object_id = i.object_id AND k.index_id = i.index_id"
                     " AND k.key_ordinal > 0"
                     " LEFT JOIN %s.columns c ON c.object_id = k.object_id AND c.column_id = k.column_id"
                     " WHERE o.object_id = %s ORDER BY k.key_ordinal",
                     sys, sys, sys, sys, id);
    if (!rows)
        return NULL;
    if (rows->count == 0)
        return no_such_table(name, error);
    table->can_sample = *rows_get(rows, 0, 0) == 'U';
    table->is_view = !table->can_sample;
    for (size_t row = 0; row < rows->count && rows_get(rows, row, 1); row++)
        g_ptr_array_add(table->primary_key, g_strdup(rows_get(rows, row, 1)));

    /* SELECT * needs a grant on every column, and the catalogue does not. */
    g_autoptr(Rows) columns = query_printf(
        connection, error, "SELECT name, 0 FROM %s.all_columns WHERE object_id = %s ORDER BY column_id", sys, id);
    g_autoptr(Rows) hidden = columns ? sqlserver_columns_with(connection, table, "is_hidden", error) : NULL;
    if (!hidden)
        return NULL;
    table_add_columns(table, columns);
    for (size_t row = 0; row < hidden->count; row++)
        g_ptr_array_add(table->hidden, g_strdup(rows_get(hidden, row, 0)));
    return columns->count > 0 || add_described_columns(connection, table, error) ? g_steal_pointer(&table) : NULL;
}

/* A bare name is looked for in the user's schema, then in dbo. Diagrams are kept in a table that is not the user's. */
Rows *sqlserver_list_tables(Connection *connection, const char *schema, GError **error)
{
    g_autofree char *sys = sqlserver_catalogue(schema);
    const char *own = schema ? schema_own_name(schema) : "";
    g_autofree char *literal = quote_string(connection->dialect, own);
    g_autofree char *condition =
        *own ? g_strdup_printf("LOWER(s.name) = LOWER(%s)", literal) : g_strdup("s.name IN (SCHEMA_NAME(), 'dbo')");
    Rows *rows = query_printf(connection, error,
                              "SELECT s.name, o.name, CASE WHEN o.type = 'U' THEN 1 ELSE 0 END FROM %s.objects o"
                              " JOIN %s.schemas s ON s.schema_id = o.schema_id WHERE o.type IN ('U', 'V', 'SN')"
                              " AND o.is_ms_shipped = 0 AND o.name <> 'sysdiagrams' AND %s ORDER BY 2",
                              sys, sys, condition);
    for (size_t row = 0; rows && schema && row < rows->count; row++) {
        char **cell = (char **)&rows->cells->pdata[row * rows->schema->count];
        g_autofree char *found = *cell;
        *cell = g_strdup_printf("%.*s%s", (int)(own - schema), schema, found);
    }
    return rows;
}

char *sqlserver_find_views(const char *names)
{
    return g_strdup_printf("SELECT name, OBJECT_DEFINITION(object_id) FROM sys.views WHERE name IN (%s)", names);
}

char *sqlserver_find_index(const Table *table, const char *column)
{
    g_autofree char *sys = sqlserver_catalogue(table->schema);
    g_autofree char *id = sqlserver_object_id(table);
    g_autofree char *literal = quote_string(&sqlserver_dialect, column);
    return g_strdup_printf(
        "SELECT 1 FROM %s.index_columns k JOIN %s.columns c ON c.object_id = k.object_id"
        " AND c.column_id = k.column_id WHERE k.object_id = %s AND k.key_ordinal = 1 AND c.name = %s",
        sys, sys, id, literal);
}

bool sqlserver_sample_table(Connection *connection, const Select *select, unsigned tasks, TableSample *sample,
                            GError **error)
{
    static const char *const clause[] = {" TABLESAMPLE SYSTEM (", " PERCENT) REPEATABLE (1)"};
    g_autofree char *sys = sqlserver_catalogue(select->table->schema);
    g_autofree char *id = sqlserver_object_id(select->table);
    g_autofree char *size =
        g_strdup_printf("SELECT SUM(p.rows) FROM %s.partitions p WHERE p.object_id = %s AND p.index_id < 2", sys, id);
    return vendor_sample_table(connection, select, tasks, size, clause, sample, error);
}
