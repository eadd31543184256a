#include "agent/database/dialects/oracle/parts.h"

#include <string.h>

#define LEAVE_THE_PAST "BEGIN DBMS_FLASHBACK.DISABLE; END;"
#define TABLE_IS_NEWER "ORA-01466"
#define MAX_TRIES 8

/* The formats of dates stay: under another, a job's '01-FEB-25' would silently be another day. */
static const char *const session_settings[] = {"ALTER SESSION SET TIME_ZONE = '+00:00' NLS_NUMERIC_CHARACTERS = '.,'",
                                               NULL};

/* A DATE column that meets a TIMESTAMP is converted, and its index is of no use. */
static char *literal(const char *text, Type type)
{
    if (type.id == TYPE_BINARY)
        return NULL;
    if (type.id != TYPE_DATE && !type_is_timestamp(type)) {
        g_autofree char *string = quote_string(&oracle_dialect, text);
        return g_strconcat(g_str_is_ascii(text) ? "" : "N", string, NULL);
    }
    g_autofree char *time = vendor_spell_timestamp(text, ' ');
    if (!time)
        return NULL;
    if (strlen(time) == strlen("YYYY-MM-DD HH:MM:SS"))
        return g_strdup_printf("TO_DATE('%s', 'YYYY-MM-DD HH24:MI:SS')", time);
    const int zone = (int)(strlen("YYYY-MM-DD") + strcspn(time + strlen("YYYY-MM-DD"), "Z+-"));
    const bool has_offset = time[zone] && time[zone] != 'Z';
    return g_strdup_printf("TIMESTAMP '%.*s%s%s'", zone, time, has_offset ? " " : "", has_offset ? time + zone : "");
}

/* The whole session goes back, so a query and its views need no AS OF. */
static bool join(Connection *connection, const Reading *reading G_GNUC_UNUSED, const char *token, GError **error)
{
    g_autoptr(Rows) done =
        token ? query_printf(connection, error, "BEGIN DBMS_FLASHBACK.ENABLE_AT_SYSTEM_CHANGE_NUMBER(%s); END;", token)
              : rows_new();
    return done != NULL;
}

static char *take_moment(Connection *connection, const Reading *reading, GError **error)
{
    g_autoptr(Rows) now =
        connection_query(connection, "SELECT TO_CHAR(DBMS_FLASHBACK.GET_SYSTEM_CHANGE_NUMBER) FROM dual", error);
    g_autofree char *scn = now ? quote_value(&oracle_dialect, rows_get(now, 0, 0), (Type){.id = TYPE_BIGINT}) : NULL;
    if (!scn || !join(connection, reading, scn, error))
        return NULL;
    const Table *table = reading->table;
    g_autoptr(Rows) read = table && !table->is_view
                               ? query_printf(connection, error, "SELECT 1 FROM %s WHERE ROWNUM = 1", table->sql)
                               : rows_new();
    if (!read)
        connection_execute(connection, LEAVE_THE_PAST, NULL);
    return read ? g_steal_pointer(&scn) : NULL;
}

/* A session in the past may not use a database link. */
static bool names_a_link(const char *sql)
{
    g_autoptr(Tokens) tokens = tokens_new(sql, &oracle_dialect.syntax, NULL);
    for (size_t i = 0; tokens && i < tokens->count; i++)
        if (*tokens->at[i].start == '@')
            return true;
    return false;
}

/* It takes EXECUTE on DBMS_FLASHBACK. For some seconds after its DDL, a table cannot be read at an SCN. */
static bool begin(Connection *connection, const Reading *reading, Isolation *out_isolation, char **out_token,
                  GError **error)
{
    for (int try = 1;; try++) {
        g_autoptr(GError) cause = NULL;
        *out_token = names_a_link(reading->sql) ? NULL : take_moment(connection, reading, &cause);
        *out_isolation = *out_token ? ISOLATION_EXPORTED : ISOLATION_NONE;
        if (!cause || !strstr(cause->message, TABLE_IS_NEWER) || try == MAX_TRIES)
            return forgive_refusal(&cause, error);
        g_usleep(G_USEC_PER_SEC);
    }
}

/* Without a grant on this view, only `lookback` covers late commits. */
static Rows *list_open_transactions(Connection *connection, GError **error)
{
    return ask_catalogue(connection, "SELECT RAWTOHEX(xid) FROM gv$transaction", error);
}

const Dialect oracle_dialect = {
    .name = "Oracle",
    .session_settings = session_settings,
    .syntax = {.oracle_strings = true, .folds_to_upper = true},
    .is_null = "IS NULL",
    .append_identifier = standard_append_identifier,
    .append_string = standard_append_string,
    .literal = literal,
    .has_plain_subqueries = true,
    .exporting = &oracle_exporting,
    .compared_type = vendor_compared_type,
    .find_table = standard_find_table,
    .find_stored_table = oracle_find_stored_table,
    .list_tables = oracle_list_tables,
    .find_databases = "SELECT username FROM all_users ORDER BY username",
    .forbid_changes = "SET TRANSACTION READ ONLY",
    .changing_words = "FUNCTION PROCEDURE", /* WITH may declare one that commits. */
    .find_views = oracle_find_views,
    .begin = begin,
    .join = join,
    /* Compiled only when it runs, as the user may lack the package. */
    .end = "BEGIN EXECUTE IMMEDIATE '" LEAVE_THE_PAST "'; EXCEPTION WHEN OTHERS THEN"
           " IF SQLCODE <> -6550 THEN RAISE; END IF; END;",
    .now = "CURRENT_TIMESTAMP",
    .wall_clock = "SYSDATE",
    .epoch_seconds = "ROUND((CURRENT_DATE - DATE '1970-01-01') * 86400) FROM dual",
    .list_open_transactions = list_open_transactions,
    .find_index = oracle_find_index,
    .sample_table = oracle_sample_table,
};
