#include "agent/database/dialects/mysql/parts.h"

#include "agent/net/parallel.h"

#include <string.h>

/* At READ COMMITTED, START TRANSACTION gives no snapshot and does not say so. */
#define SET_ISOLATION "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ"
#define START "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"

bool mysql_join(Connection *connection, const Reading *reading G_GNUC_UNUSED, const char *token G_GNUC_UNUSED,
                GError **error)
{
    return execute_each(connection, (const char *const[]){SET_ISOLATION, START, NULL}, error);
}

/* Every name in the statement and the session's database, as a list. */
static char *names_in(const char *sql)
{
    g_autofree char *names = quote_names_in(&mysql_dialect, &mysql_dialect.syntax, sql);
    return g_strconcat("DATABASE(), ", names, NULL);
}

/* For each table that `sql` may name: whether it lacks transactions, and its definition if it is a view. */
static Rows *find_named_tables(Connection *connection, const char *sql, GError **error)
{
    g_autofree char *names = names_in(sql);
    return query_printf(connection, error,
                        "SELECT engine <> 'InnoDB', NULL FROM information_schema.tables WHERE table_schema IN (%s) AND"
                        " table_name IN (%s) UNION ALL SELECT 0, view_definition FROM information_schema.views"
                        " WHERE table_schema IN (%s) AND table_name IN (%s)",
                        names, names, names, names);
}

/* Looks at each table that the statement may name, and behind its views. */
static bool check_engines(Connection *connection, const Reading *reading, bool *out_transactional, GError **error)
{
    const Table *table = reading->table;
    *out_transactional = !table || table->is_view || table->has_transactions;
    if (table && !table->is_view && !strchr(reading->sql, '(')) /* So there is no subquery. */
        return true;
    g_autoptr(GString) sql = g_string_new(reading->sql);
    bool has_hidden_view = false;
    for (size_t seen = 0; *out_transactional && seen < sql->len;) {
        seen = sql->len;
        g_autoptr(Rows) named = find_named_tables(connection, sql->str, error);
        if (!named)
            return false;
        for (size_t row = 0; row < named->count; row++) {
            const char *definition = rows_get(named, row, 1);
            *out_transactional &= rows_number(named, row, 0) == 0;
            has_hidden_view |= definition && !*definition;
            if (definition && !strstr(sql->str, definition))
                g_string_append_printf(sql, "\n%s", definition);
        }
    }
    if (!*out_transactional || !has_hidden_view)
        return true;
    /* Without the right to see a definition, any table of those schemas may be behind it. */
    g_autofree char *names = names_in(sql->str);
    g_autoptr(Rows) all =
        query_printf(connection, error,
                     "SELECT SUM(engine <> 'InnoDB') FROM information_schema.tables WHERE table_schema IN (%s)", names);
    *out_transactional = all && rows_number(all, 0, 0) == 0;
    return all != NULL;
}

bool mysql_begin(Connection *connection, const Reading *reading, Isolation *out_isolation,
                 char **out_token G_GNUC_UNUSED, GError **error)
{
    bool transactional = false;
    bool logged = false;
    if (!check_engines(connection, reading, &transactional, error) ||
        (transactional && !reading->is_alone && !mysql_log_is_complete(connection, &logged, error)))
        return false;
    *out_isolation = logged ? ISOLATION_MATCHED : transactional ? ISOLATION_PRIVATE : ISOLATION_NONE;
    return mysql_join(connection, reading, NULL, error);
}

typedef struct {
    Connection **connections;
    GPtrArray *moments;
} Locating;

static bool locate(void *locating, unsigned index, GError **error)
{
    const Locating *self = locating;
    self->moments->pdata[index] = mysql_log_position(self->connections[index], error);
    return self->moments->pdata[index] != NULL;
}

static bool start_and_locate(Connection **connections, size_t count, GPtrArray *moments, GError **error)
{
    g_ptr_array_set_size(moments, (int)count);
    return connection_execute_on_all(connections, count, START, error) &&
           run_steps_on(count, count, locate, &(Locating){connections, moments}, error);
}

/* One position may stand for two moments, before and after a late commit. It does not if the log was there already
 * when no such commit was under way. */
static bool match_by_position(Connection **connections, size_t count, GPtrArray *moments, GError **error)
{
    bool has_late = false;
    if (!start_and_locate(connections, count, moments, error) ||
        !mysql_has_late_commits(connections[0], &has_late, error))
        return false;
    if (!has_late)
        return true;
    g_autofree char *settled = g_ptr_array_steal_index(moments, count - 1);
    g_ptr_array_set_size(moments, 0);
    if (!mysql_check_none_prepared(connections[0], error) || !start_and_locate(connections, count, moments, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!g_str_equal(moments->pdata[i], settled)) {
            g_free(moments->pdata[i]);
            moments->pdata[i] = g_strdup_printf("%zu", i);
        }
    }
    return true;
}

/* A commit is in flight from before the log counts it until after it can be seen. So one that came into sight
 * between the first START and the last was either in flight after the first count, or has changed the second. */
static bool match_in_a_lull(Connection **connections, size_t count, GPtrArray *moments, GError **error)
{
    bool is_quiet = false;
    g_autofree char *before = mysql_log_commits(connections[0], error);
    if (!before || !mysql_log_is_quiet(connections[0], &is_quiet, error))
        return false;
    if (!is_quiet)
        return fail(error, ERROR_LOCKED, "a commit is under way");
    bool has_late = false;
    if (!mysql_has_late_commits(connections[0], &has_late, error) ||
        (has_late && !mysql_check_none_prepared(connections[0], error)) ||
        !connection_execute_on_all(connections, count, START, error))
        return false;
    g_autofree char *after = mysql_log_commits(connections[0], error);
    for (size_t i = 0; after && i < count; i++)
        g_ptr_array_add(moments, g_strdup_printf("%zu", g_str_equal(before, after) ? 0 : i));
    return after != NULL;
}

bool mysql_match(Connection **connections, size_t count, GPtrArray *moments, GError **error)
{
    if (!connection_execute_on_all(connections, count, SET_ISOLATION, error))
        return false;
    g_autofree char *position = mysql_log_position(connections[0], error);
    return position && (*position ? match_by_position : match_in_a_lull)(connections, count, moments, error);
}
