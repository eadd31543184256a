#include "agent/database/dialects/sqlserver/parts.h"

#define READ_COMMITTED "SET TRANSACTION ISOLATION LEVEL READ COMMITTED"

/* The first two would silently cut long values and results. */
static const char *const session_settings[] = {"SET TEXTSIZE 2147483647; SET ROWCOUNT 0; SET ANSI_WARNINGS ON", NULL};

static void append_identifier(GString *sql, const char *name)
{
    g_string_append_c(sql, '[');
    for (; *name; name++)
        g_string_append_len(sql, *name == ']' ? "]]" : name, *name == ']' ? 2 : 1);
    g_string_append_c(sql, ']');
}

/* Without N, a string is in the database's code page. With it, a varchar's index may be of no use. */
static void append_string(GString *sql, const char *text)
{
    standard_append_string(g_string_append(sql, g_str_is_ascii(text) ? "" : "N"), text);
}

/* Only with its T is a datetime read alike in every language. */
static char *literal(const char *text, Type type)
{
    if (type.id == TYPE_BINARY)
        return g_regex_match_simple("^([[:xdigit:]]{2})+\\z", text, G_REGEX_RAW, 0) ? g_strconcat("0x", text, NULL)
                                                                                    : NULL;
    g_autofree char *time = type_is_timestamp(type) || type.id == TYPE_DATE ? vendor_spell_timestamp(text, 'T') : NULL;
    return quote_string(&sqlserver_dialect, time ? time : text);
}

static const char *version_limit(const Field *field)
{
    return field->source_code == HOLDS_ROW_VERSION ? "MIN_ACTIVE_ROWVERSION()" : NULL;
}

/* The first of each three-part name. A column that is called "model" must not count. */
static char *quote_databases_in(const char *sql)
{
    g_autoptr(Tokens) tokens = tokens_new(sql, &sqlserver_dialect.syntax, NULL);
    GString *list = g_string_new("DB_NAME()");
    for (size_t i = 0; tokens && i < tokens->count; i++) {
        g_autofree char *name = tokens_name(tokens, i);
        if (name && tokens_match(tokens, i + 1, ".") &&
            (tokens_match(tokens, i + 2, ".") || tokens_match(tokens, i + 3, ".")))
            append_string(g_string_append(list, ", "), name);
    }
    return g_string_free(list, false);
}

static bool check_version_limit(Connection *connection, const Table *table, GError **error)
{
    g_autofree char *names = quote_databases_in(table->sql);
    g_autoptr(Rows) other = query_printf(
        connection, error, "SELECT name FROM sys.databases WHERE name IN (%s) AND name <> DB_NAME()", names);
    return other && (other->count == 0 ||
                     fail(error, ERROR_FATAL,
                          "each database counts its own rowversions, and table '%s' is in another than the URL's\n"
                          "hint: put databaseName=%s in the URL",
                          table->name, rows_get(other, 0, 0)));
}

/* A snapshot cannot be shared, and each database that the statement may name must allow it. */
static bool begin(Connection *connection, const Reading *reading, Isolation *out_isolation,
                  char **out_token G_GNUC_UNUSED, GError **error)
{
    static const char *const take_snapshot[] = {"SET TRANSACTION ISOLATION LEVEL SNAPSHOT", "BEGIN TRANSACTION", NULL};
    g_autofree char *names = quote_databases_in(reading->sql);
    g_autoptr(Rows) allowed = query_printf(connection, error,
                                           "SELECT MIN(CASE snapshot_isolation_state WHEN 1 THEN 1 ELSE 0 END),"
                                           " MIN(CAST(is_read_committed_snapshot_on AS int)) FROM sys.databases"
                                           " WHERE name IN (%s)",
                                           names);
    if (!allowed)
        return false;
    if (rows_number(allowed, 0, 0) != 0) {
        *out_isolation = ISOLATION_PRIVATE;
        return execute_each(connection, take_snapshot, error);
    }
    *out_isolation = rows_number(allowed, 0, 1) != 0 ? ISOLATION_NONE : ISOLATION_SHIFTING;
    return connection_execute(connection, READ_COMMITTED, error);
}

static bool join(Connection *connection, const Reading *reading, const char *token G_GNUC_UNUSED, GError **error)
{
    Isolation isolation = ISOLATION_NONE;
    return begin(connection, reading, &isolation, NULL, error);
}

const Dialect sqlserver_dialect = {
    .name = "SQL Server",
    .session_settings = session_settings,
    .syntax = {.bracket_names = true, .nested_comments = true},
    .is_null = "IS NULL",
    .append_identifier = append_identifier,
    .append_string = append_string,
    .literal = literal,
    .as_bytes = {"CAST(", " AS nvarchar(4000)) COLLATE Latin1_General_BIN2"},
    .before_fetch = "ORDER BY (SELECT NULL) OFFSET 0 ROWS ",
    .big_count = "COUNT_BIG(*)",
    .has_database_names = true,
    .has_table_hints = true,
    .has_plain_subqueries = true,
    .exporting = &sqlserver_exporting,
    .compared_type = vendor_compared_type,
    .exact_select = sqlserver_exact_select,
    .find_table = sqlserver_find_table,
    .list_tables = sqlserver_list_tables,
    .find_databases = "SELECT name FROM sys.databases ORDER BY name",
    /* One statement may follow another without a semicolon. FOR is for NEXT VALUE FOR. */
    .changing_words = "ALTER BACKUP BEGIN CHECKPOINT COMMIT CREATE DBCC DENY DISABLE DROP ENABLE EXEC EXECUTE FOR GRANT"
                      " KILL OPENDATASOURCE OPENQUERY OPENROWSET RECEIVE RECONFIGURE RESTORE REVOKE ROLLBACK SEND SET"
                      " SHUTDOWN TRUNCATE UPDATETEXT WRITETEXT",
    .find_views = sqlserver_find_views,
    .begin = begin,
    .join = join,
    .end = "IF @@TRANCOUNT > 0 ROLLBACK TRANSACTION; " READ_COMMITTED,
    .now = "SYSUTCDATETIME()",
    .wall_clock = "GETDATE()",
    .epoch_seconds = "CAST(DATEDIFF(minute, '19700101', SYSUTCDATETIME()) AS bigint) * 60"
                     " + DATEPART(second, SYSUTCDATETIME())",
    .read_uncommitted = "SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED",
    .digest = {"CONCAT(COUNT_BIG(*), ' ', SUM(CAST(BINARY_CHECKSUM(", ") AS bigint)))"},
    .version_limit = version_limit,
    .check_version_limit = check_version_limit,
    .find_index = sqlserver_find_index,
    .sample_table = sqlserver_sample_table,
    .random_million = "ABS(CHECKSUM(NEWID()) % 1000000)",
};
