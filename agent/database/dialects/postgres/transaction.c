#include "agent/database/dialects/postgres/parts.h"

#define BEGIN "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
#define MAX_TRIES 5

/* TRUNCATE and some kinds of ALTER empty a table for older snapshots, so they must wait until the read is over.
 * Planning a statement locks all that it reads, where LOCK is not allowed or the tables are not known. */
static void add_locks(GPtrArray *statements, const Reading *reading)
{
    if (reading->table && reading->table->can_lock)
        g_ptr_array_add(statements, g_strdup_printf("LOCK TABLE %s IN ACCESS SHARE MODE", reading->table->sql));
    g_ptr_array_add(statements, g_strdup_printf("SELECT 1 FROM (%s) q LIMIT 0", reading->sql));
}

static GPtrArray *statements_new(void)
{
    GPtrArray *statements = names_new();
    g_ptr_array_add(statements, g_strdup(BEGIN));
    return statements;
}

/* A SELECT takes its snapshot before it waits for its locks. If a table was replaced meanwhile, the catalogue in the
 * snapshot disagrees with the present one. A foreign table is read in a transaction of the other server's. */
static const char inspect_and_export[] =
    "SELECT pg_catalog.pg_export_snapshot(), count(*) FILTER (WHERE c.oid IS NULL OR c.relkind IN ('r', 'm') AND"
    " c.relfilenode NOT IN (0, pg_catalog.pg_relation_filenode(c.oid))), count(*) FILTER (WHERE c.relkind = 'f')"
    " FROM pg_catalog.pg_locks l LEFT JOIN pg_catalog.pg_class c ON c.oid = l.relation"
    " WHERE l.pid = pg_catalog.pg_backend_pid() AND l.locktype = 'relation'";

bool postgres_begin(Connection *connection, const Reading *reading, Isolation *out_isolation, char **out_token,
                    GError **error)
{
    *out_isolation = ISOLATION_PRIVATE;
    g_autoptr(GPtrArray) statements = statements_new();
    add_locks(statements, reading);
    g_ptr_array_add(statements, g_strdup(inspect_and_export));
    for (int try = 0; try < MAX_TRIES; try++) {
        g_autoptr(GPtrArray) results = results_new();
        g_autoptr(GError) cause = NULL;
        const bool is_done = connection_query_each(connection, names_of(statements), results, &cause);
        const Rows *rows = is_done ? results->pdata[results->len - 1] : NULL;
        if (rows && rows_number(rows, 0, 1) == 0) {
            if (rows_number(rows, 0, 2) == 0) {
                *out_isolation = ISOLATION_EXPORTED;
                *out_token = g_strdup(rows_get(rows, 0, 0));
            }
            return true;
        }
        if (cause && (results->len + 1 < statements->len || !error_is(cause, ERROR_FATAL))) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
        if (!connection_execute(connection, "ROLLBACK", error))
            return false;
        if (cause)
            return postgres_join(connection, reading, NULL, error);
    }
    return fail(error, ERROR_RETRY, "a table was replaced each time the read began");
}

bool postgres_join(Connection *connection, const Reading *reading, const char *token, GError **error)
{
    g_autoptr(GPtrArray) statements = statements_new();
    if (token) {
        g_autofree char *literal = quote_string(connection->dialect, token);
        g_ptr_array_add(statements, g_strdup_printf("SET TRANSACTION SNAPSHOT %s", literal));
        /* An ALTER that waits for the exporter would hold this connection up for good. */
        g_ptr_array_add(statements, g_strdup("SET LOCAL lock_timeout = '2s'"));
    }
    add_locks(statements, reading);
    return execute_each(connection, names_of(statements), error);
}

/* xmin would miss a transaction that has fixed its now() but not yet written. One that is being prepared leaves the
 * first list before it joins the second, so they are read in this order. */
Rows *postgres_list_open_transactions(Connection *connection, GError **error)
{
    static const char *const statements[] = {
        "SELECT virtualxid FROM pg_catalog.pg_locks WHERE locktype = 'virtualxid' AND granted"
        " AND virtualxid = virtualtransaction AND pid <> pg_catalog.pg_backend_pid() AND pid NOT IN"
        " (SELECT pid FROM pg_catalog.pg_stat_activity WHERE datname <> pg_catalog.current_database())",
        "SELECT 1 FROM pg_catalog.pg_prepared_xacts WHERE database = pg_catalog.current_database()",
        NULL,
    };
    g_autoptr(GPtrArray) results = results_new();
    if (!connection_query_each(connection, statements, results, error))
        return NULL;
    const bool has_prepared = ((const Rows *)results->pdata[1])->count > 0;
    Rows *open = g_ptr_array_steal_index(results, 0);
    if (has_prepared) {
        g_ptr_array_add(open->cells, g_strdup(""));
        open->count++;
    }
    return open;
}
