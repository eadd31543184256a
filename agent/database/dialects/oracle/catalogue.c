#include "agent/database/dialects/oracle/parts.h"

static char *owner_of(const char *schema)
{
    return schema ? quote_string(&oracle_dialect, schema) : g_strdup(CURRENT_SCHEMA);
}

char *oracle_is_of(const Table *table, const char *prefix)
{
    g_autofree char *owner = owner_of(table->schema);
    g_autofree char *name = quote_string(&oracle_dialect, table->name);
    return g_strdup_printf("%sowner = %s AND table_name = %s", prefix, owner, name);
}

/* Only a heap keeps its rows at their ROWIDs. */
static bool learn_storage(Connection *connection, Table *table, GError **error)
{
    g_autofree char *is_it = oracle_is_of(table, "");
    g_autoptr(Rows) rows = query_printf(connection, error,
                                        "SELECT CASE WHEN iot_type IS NULL AND NOT EXISTS"
                                        " (SELECT 1 FROM all_external_tables WHERE %s) THEN 1 ELSE 0 END"
                                        " FROM all_tables WHERE %s",
                                        is_it, is_it);
    if (!rows)
        return false;
    table->is_view = rows->count == 0;
    table->can_sample = rows_number(rows, 0, 0) != 0;
    if (table->can_sample)
        g_ptr_array_add(table->address, g_strdup("ROWID"));
    return true;
}

/* The driver cannot describe some types, which a job may go on to leave out; so it is asked only about a synonym. */
Table *oracle_find_stored_table(Connection *connection, const char *schema, const char *name, GError **error)
{
    g_autoptr(Table) table = table_new(connection->dialect, schema, name);
    g_autofree char *is_it = oracle_is_of(table, "");
    g_autoptr(Rows) columns = query_printf(
        connection, error,
        "SELECT c.column_name, k.position, c.column_id"
        " FROM (SELECT column_name, column_id FROM all_tab_columns WHERE %s) c"
        " LEFT JOIN (SELECT column_name, position FROM all_cons_columns WHERE %s AND constraint_name IN"
        " (SELECT constraint_name FROM all_constraints WHERE %s AND constraint_type = 'P' AND status = 'ENABLED'"
        " AND validated = 'VALIDATED')) k ON k.column_name = c.column_name ORDER BY c.column_id",
        is_it, is_it, is_it);
    if (!columns)
        return NULL;
    table_add_columns(table, columns);
    for (size_t row = 0; row < columns->count; row++)
        if (!rows_get(columns, row, 2)) /* It is INVISIBLE. */
            g_ptr_array_add(table->hidden, g_strdup(rows_get(columns, row, 0)));
    return (columns->count > 0 || add_described_columns(connection, table, error)) &&
                   learn_storage(connection, table, error)
               ? g_steal_pointer(&table)
               : NULL;
}

/* A partitioned table's `dropped` may be NULL. */
Rows *oracle_list_tables(Connection *connection, const char *schema, GError **error)
{
    g_autofree char *owner = owner_of(schema);
    return query_printf(
        connection, error,
        "SELECT owner, table_name, 1 FROM all_tables WHERE UPPER(owner) = UPPER(%s) AND nested = 'NO'"
        " AND secondary = 'N' AND COALESCE(dropped, 'NO') = 'NO' AND temporary = 'N' AND iot_name IS NULL"
        " UNION ALL SELECT owner, view_name, 0 FROM all_views WHERE UPPER(owner) = UPPER(%s) ORDER BY 2",
        owner, owner);
}

char *oracle_find_views(const char *names)
{
    return g_strdup_printf("SELECT view_name, text FROM all_views WHERE LOWER(view_name) IN (%s) AND"
                           " (owner = " CURRENT_SCHEMA " OR LOWER(owner) IN (%s)) OR (owner, view_name) IN"
                           " (SELECT table_owner, table_name FROM all_synonyms WHERE LOWER(synonym_name) IN (%s))",
                           names, names, names);
}

char *oracle_find_index(const Table *table, const char *column)
{
    g_autofree char *is_it = oracle_is_of(table, "table_");
    g_autofree char *literal = quote_string(&oracle_dialect, column);
    return g_strdup_printf("SELECT 1 FROM all_ind_columns WHERE %s AND column_position = 1 AND column_name = %s", is_it,
                           literal);
}

bool oracle_sample_table(Connection *connection, const Select *select, unsigned tasks, TableSample *sample,
                         GError **error)
{
    static const char *const clause[] = {" SAMPLE BLOCK (", ") SEED (1)"};
    g_autofree char *is_it = oracle_is_of(select->table, "");
    g_autofree char *size = g_strdup_printf("SELECT num_rows FROM all_tables WHERE %s", is_it);
    return vendor_sample_table(connection, select, tasks, size, clause, sample, error);
}
