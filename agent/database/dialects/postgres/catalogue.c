#include "agent/database/dialects/postgres/parts.h"

#define READABLE_KINDS "('r', 'p', 'v', 'm', 'f')"

char *postgres_with_family(const char *table_sql)
{
    g_autofree char *literal = quote_string(&postgres_dialect, table_sql);
    return g_strdup_printf("WITH RECURSIVE family (oid) AS (SELECT pg_catalog.to_regclass(%s)::pg_catalog.oid UNION"
                           " SELECT inhrelid FROM pg_catalog.pg_inherits, family WHERE inhparent = family.oid)",
                           literal);
}

/* Pages can be sampled, and from version 14 read by ranges, if every member of the family is an ordinary heap. */
static char *storage_query(const Table *table)
{
    g_autofree char *with = postgres_with_family(table->sql);
    return g_strconcat(with,
                       " SELECT count(*), count(*) FILTER (WHERE relkind = 'p' OR relkind IN ('r', 'm') AND relam IN"
                       " (0, 2)), pg_catalog.current_setting('server_version_num')"
                       " FROM family JOIN pg_catalog.pg_class USING (oid)",
                       NULL);
}

static void learn_storage(Table *table, const Rows *rows, bool may_read_all)
{
    const double members = rows_number(rows, 0, 0);
    table->can_sample = rows_number(rows, 0, 1) == members;
    if (table->can_sample && may_read_all && rows_number(rows, 0, 2) >= 140000) {
        g_ptr_array_add(table->address, g_strdup("ctid"));
        if (members > 1)
            g_ptr_array_add(table->address, g_strdup("tableoid"));
    }
}

Table *postgres_find_table(Connection *connection, const char *schema, const char *name, GError **error)
{
    g_autoptr(Table) typed = table_new(connection->dialect, schema, name);
    g_autofree char *literal = quote_string(connection->dialect, typed->sql);
    /* A parent's primary key does not bind the tables that inherit from it. */
    g_autofree char *columns = g_strdup_printf(
        "SELECT a.attname, pg_catalog.array_position(k.conkey, a.attnum), c.relnamespace::pg_catalog.regnamespace,"
        " c.relname, c.relkind, pg_catalog.has_table_privilege(c.oid, 'SELECT')::int FROM pg_catalog.pg_class c"
        " LEFT JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped"
        " LEFT JOIN pg_catalog.pg_constraint k ON k.conrelid = c.oid AND k.contype = 'p'"
        " AND (c.relkind = 'p' OR NOT c.relhassubclass)"
        " WHERE c.oid = pg_catalog.to_regclass(%s) AND c.relkind IN " READABLE_KINDS " ORDER BY a.attnum",
        literal);
    g_autofree char *storage = storage_query(typed);
    g_autoptr(GPtrArray) results = results_new();
    if (!connection_query_each(connection, (const char *const[]){columns, storage, NULL}, results, error))
        return NULL;
    const Rows *rows = results->pdata[0];
    if (rows->count == 0)
        return no_such_table(name, error);

    const char *end = NULL;
    g_autofree char *unquoted = unquote_name(rows_get(rows, 0, 2), &end);
    g_autoptr(Table) table =
        table_new(connection->dialect, unquoted ? unquoted : rows_get(rows, 0, 2), rows_get(rows, 0, 3));
    table_add_columns(table, rows);
    const char kind = *rows_get(rows, 0, 4);
    /* Grants on single columns allow neither LOCK nor ctid. */
    const bool may_read_all = rows_number(rows, 0, 5) != 0;
    table->is_view = kind == 'v';
    table->can_lock = may_read_all && (kind == 'r' || kind == 'p');
    if (!table->is_view)
        learn_storage(table, results->pdata[1], may_read_all);
    return g_steal_pointer(&table);
}

Rows *postgres_list_tables(Connection *connection, const char *schema, GError **error)
{
    g_autofree char *literal = schema ? quote_string(connection->dialect, schema) : NULL;
    g_autofree char *condition = schema
                                     ? g_strdup_printf("lower(n.nspname) = lower(%s)", literal)
                                     : g_strdup("pg_catalog.pg_table_is_visible(c.oid) AND n.nspname <> 'pg_catalog'");
    return query_printf(connection, error,
                        "SELECT n.nspname, c.relname, (c.relkind IN ('r', 'p') AND NOT c.relispartition)::int"
                        " FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n"
                        " ON n.oid = c.relnamespace WHERE c.relkind IN " READABLE_KINDS " AND %s ORDER BY 2",
                        condition);
}

char *postgres_find_index(const Table *table, const char *column)
{
    g_autofree char *table_literal = quote_string(&postgres_dialect, table->sql);
    g_autofree char *column_literal = quote_string(&postgres_dialect, column);
    return g_strdup_printf(
        "SELECT 1 FROM pg_catalog.pg_index i JOIN pg_catalog.pg_attribute a ON a.attrelid = i.indrelid"
        " AND a.attnum = i.indkey[0] WHERE i.indrelid = %s::pg_catalog.regclass AND a.attname = %s",
        table_literal, column_literal);
}

/* A definition qualifies each name that the session would not find bare. */
char *postgres_find_views(const char *names)
{
    return g_strdup_printf(
        "SELECT relname, pg_catalog.pg_get_viewdef(c.oid) FROM pg_catalog.pg_class c"
        " JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace WHERE relkind = 'v' AND relname IN (%s)"
        " AND (pg_catalog.pg_table_is_visible(c.oid) OR nspname IN (%s))",
        names, names);
}
