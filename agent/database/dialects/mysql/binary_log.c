/* What the binary log tells about commits, to a user who may only SELECT. */
#include "agent/database/dialects/mysql/parts.h"

#define IN_FLIGHT "SHOW GLOBAL STATUS WHERE Variable_name = 'Ongoing_anonymous_transaction_count'"

/* The values of a SHOW STATUS in one text, which is empty unless `needed` has one. */
static char *read_status(Connection *connection, const char *sql, const char *needed, GError **error)
{
    g_autoptr(Rows) rows = connection_query(connection, sql, error);
    if (!rows)
        return NULL;
    GString *values = g_string_new(NULL);
    bool has_needed = false;
    for (size_t row = 0; row < rows->count; row++) {
        const char *value = rows_get(rows, row, 1) ? rows_get(rows, row, 1) : "";
        has_needed |= *value && g_ascii_strcasecmp(rows_get(rows, row, 0), needed) == 0;
        g_string_append_printf(values, "%s ", value);
    }
    return g_string_free(g_string_truncate(values, has_needed ? values->len : 0), false);
}

char *mysql_log_position(Connection *connection, GError **error)
{
    return read_status(connection, "SHOW SESSION STATUS LIKE 'binlog_snapshot%'", "binlog_snapshot_file", error);
}

char *mysql_log_commits(Connection *connection, GError **error)
{
    return read_status(connection, "SHOW GLOBAL STATUS LIKE 'binlog%cache_use'", "binlog_cache_use", error);
}

/* A commit owns its GTID, or without GTIDs counts as anonymous, from before it is logged until it has ended. */
bool mysql_log_is_quiet(Connection *connection, bool *out_quiet, GError **error)
{
    g_autoptr(Rows) rows =
        connection_query(connection, IN_FLIGHT " AND Value = '0' AND @@global.gtid_owned = ''", error);
    *out_quiet = rows && rows->count == 1;
    return rows != NULL;
}

/* From 8.0.30 on, MySQL commits an XA transaction as it does any other. MariaDB skips a comment with that version. */
bool mysql_has_late_commits(Connection *connection, bool *out_late, GError **error)
{
    g_autoptr(Rows) rows = connection_query(
        connection, "SHOW GLOBAL STATUS WHERE Variable_name = 'Com_xa_commit' AND Value <> '0' /*!80030 AND FALSE */",
        error);
    *out_late = rows && rows->count > 0;
    return rows != NULL;
}

/* A transaction is listed until its commit has ended. A user who may not see the list cannot rule one out. */
bool mysql_check_none_prepared(Connection *connection, GError **error)
{
    g_autoptr(GError) cause = NULL;
    /* Prepared on its own, as ODBC does it, the statement claims to have no result and the client loses its place. */
    const char *sql = connection->driver == &mysql_driver ? "XA RECOVER" : "BEGIN NOT ATOMIC XA RECOVER; END";
    g_autoptr(Rows) prepared = connection_query(connection, sql, &cause);
    if (error_is_transient(cause)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    return (prepared && prepared->count == 0) || fail(error, ERROR_LOCKED, "an XA commit may be under way");
}

/* Only a user with the right to monitor the log is told of binlog-do-db and binlog-ignore-db. */
static bool check_filters(Connection *connection, bool *out_complete, GError **error)
{
    static const char *const spellings[] = {"SHOW MASTER STATUS", "SHOW BINARY LOG STATUS"};
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        g_autoptr(GError) cause = NULL;
        g_autoptr(Rows) rows = connection_query(connection, spellings[i], &cause);
        if (error_is_transient(cause)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
        if (!rows || rows->count == 0 || rows->schema->count < 4)
            continue;
        *out_complete = g_strcmp0(rows_get(rows, 0, 2), "") <= 0 && g_strcmp0(rows_get(rows, 0, 3), "") <= 0;
        break;
    }
    return true;
}

bool mysql_log_is_complete(Connection *connection, bool *out_complete, GError **error)
{
    *out_complete = false;
    g_autofree char *position = mysql_log_position(connection, error);
    if (!position)
        return false;
    if (!*position) {
        g_autoptr(Rows) in_flight = connection_query(connection, IN_FLIGHT " AND @@log_bin", error);
        if (!in_flight || in_flight->count == 0)
            return in_flight != NULL;
    }
    g_autoptr(Rows) logging = connection_query(connection,
                                               "SHOW GLOBAL VARIABLES WHERE Variable_name IN ('log_slave_updates',"
                                               " 'log_replica_updates') AND Value = 'ON'",
                                               error);
    if (!logging)
        return false;
    if (logging->count == 0) {
        /* Products other than MariaDB may not show in their status that they are replicas. */
        g_autoptr(Rows) feeds = connection_query(
            connection,
            "SHOW GLOBAL STATUS WHERE Variable_name IN ('Slave_running', 'Slaves_running', 'wsrep_ready') AND Value"
            " NOT IN ('OFF', '0') OR Variable_name = 'Uptime' AND @@version NOT LIKE '%MariaDB%'",
            error);
        if (!feeds || feeds->count > 0)
            return feeds != NULL;
    }
    *out_complete = true;
    return check_filters(connection, out_complete, error);
}
