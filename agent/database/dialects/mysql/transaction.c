#include "agent/database/dialects/mysql/parts.h"

/* At READ COMMITTED, START TRANSACTION gives no snapshot and does not say so. */
#define SET_ISOLATION "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ"
#define START "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"

bool mysql_join(Connection *connection, const Reading *reading G_GNUC_UNUSED, const char *token G_GNUC_UNUSED,
                GError **error)
{
    return execute_each(connection, (const char *const[]){SET_ISOLATION, START, NULL}, error);
}

/* Every name in the statement, as a list of literals. */
static char *names_in(const char *sql)
{
    g_autoptr(Tokens) tokens = tokens_new(sql, &mysql_dialect.syntax, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GString *list = g_string_new("DATABASE()");
    for (size_t i = 0; tokens && i < tokens->count; i++) {
        char *name = tokens_name(tokens, i);
        if (name && g_hash_table_add(seen, name))
            mysql_dialect.append_string(g_string_append(list, ", "), name);
    }
    return g_string_free(list, false);
}

/* Looks at each table that the statement may name. Behind a view may be any table of those schemas. */
static bool check_engines(Connection *connection, const Reading *reading, bool *out_transactional, GError **error)
{
    const Table *table = reading->table;
    if (table && !table->is_view && !table->has_transactions) {
        *out_transactional = false;
        return true;
    }
    g_autofree char *names = names_in(reading->sql);
    g_autoptr(Rows) named = query_printf(connection, error,
                                         "SELECT SUM(engine <> 'InnoDB'), SUM(table_type = 'VIEW') FROM"
                                         " information_schema.tables WHERE table_schema IN (%s) AND table_name IN (%s)",
                                         names, names);
    if (!named)
        return false;
    *out_transactional = rows_number(named, 0, 0) == 0;
    if (!*out_transactional || rows_number(named, 0, 1) == 0)
        return true;
    g_autoptr(Rows) all =
        query_printf(connection, error,
                     "SELECT SUM(engine <> 'InnoDB') FROM information_schema.tables WHERE table_schema IN (%s)", names);
    *out_transactional = all && rows_number(all, 0, 0) == 0;
    return all != NULL;
}

/* The place in the binary log that the transaction sees, as MariaDB and Percona Server report it; else empty. */
static char *read_position(Connection *connection, GError **error)
{
    g_autoptr(Rows) rows = connection_query(connection, "SHOW SESSION STATUS LIKE 'binlog_snapshot%'", error);
    if (!rows)
        return NULL;
    GString *position = g_string_new(NULL);
    bool has_file = false;
    for (size_t row = 0; row < rows->count; row++) {
        const char *value = rows_get(rows, row, 1) ? rows_get(rows, row, 1) : "";
        has_file |= *value && g_ascii_strcasecmp(rows_get(rows, row, 0), "binlog_snapshot_file") == 0;
        g_string_append_printf(position, "%s ", value);
    }
    return g_string_free(g_string_truncate(position, has_file ? position->len : 0), false);
}

/* Equal positions prove nothing if there are writes that the log does not see, as on a replica. */
static bool check_log(Connection *connection, bool *out_complete, GError **error)
{
    g_autofree char *position = read_position(connection, error);
    if (!position || !*position)
        return position != NULL;
    g_autoptr(Rows) feeds = connection_query(connection,
                                             "SHOW GLOBAL STATUS WHERE Variable_name IN ('Slave_running',"
                                             " 'Slaves_running', 'wsrep_ready') AND Value NOT IN ('OFF', '0')",
                                             error);
    g_autoptr(Rows) logging =
        feeds ? connection_query(connection, "SELECT @@log_slave_updates + 0, @@version LIKE '%MariaDB%'", error)
              : NULL;
    /* Other products may not show in their status that they are replicas. */
    *out_complete = logging && (rows_number(logging, 0, 0) || (feeds->count == 0 && rows_number(logging, 0, 1)));
    return logging != NULL;
}

bool mysql_begin(Connection *connection, const Reading *reading, Isolation *out_isolation,
                 char **out_token G_GNUC_UNUSED, GError **error)
{
    bool transactional = false;
    bool logged = false;
    if (!check_engines(connection, reading, &transactional, error) ||
        (transactional && !check_log(connection, &logged, error)))
        return false;
    *out_isolation = logged ? ISOLATION_MATCHED : transactional ? ISOLATION_PRIVATE : ISOLATION_NONE;
    return mysql_join(connection, reading, NULL, error);
}

bool mysql_match(Connection **connections, size_t count, GPtrArray *moments, GError **error)
{
    if (!connection_execute_on_all(connections, count, SET_ISOLATION, error) ||
        !connection_execute_on_all(connections, count, START, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        char *position = read_position(connections[i], error);
        if (!position)
            return false;
        g_ptr_array_add(moments, position);
    }
    return true;
}
