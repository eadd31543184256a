/* The server sends "?", with no warning, for a stored character that has no Unicode equal. So it is made to check the
 * columns that can hold one, and to send bytes that are not UTF-8 instead, which the reader then rejects. */
#include "agent/database/dialects/mysql/parts.h"

#include <string.h>

/* In these templates, @ is the column. Under one sql_mode, '' would be NULL. */
#define STORED "CAST(@ AS BINARY)"
#define CONVERTED "CONVERT(@ USING utf8mb4)"
#define CHECKED(converted)                                                                                             \
    "IF(CHAR_LENGTH(REPLACE(" converted ", '?', SPACE(0))) = CHAR_LENGTH(REPLACE(@, '?', SPACE(0))),"                  \
    " CAST(" CONVERTED " AS BINARY), CONCAT(_binary 'not ', CAST(CHARSET(@) AS BINARY), _binary ': ', " STORED         \
    ", X'FF'))"

/* MariaDB's ODBC driver knows no VECTOR, and gives an empty value for each one, or for a NULL. */
static bool is_unknown_to_driver(const Field *field)
{
    return field->source_type.id == TYPE_BINARY && !*field->source_type_name;
}

static const char *exact_value(const char *charset, const Field *field)
{
    if (is_unknown_to_driver(field))
        return STORED;
    if (g_str_has_prefix(charset, "utf8") || g_str_equal(charset, "binary"))
        return NULL;
    if (field->type.id == TYPE_BINARY || g_str_equal(charset, "ascii"))
        return STORED;
    if (g_str_has_prefix(charset, "utf") || g_str_equal(charset, "ucs2") || g_str_equal(charset, "latin1"))
        return NULL;
    if (g_str_equal(charset, "tis620")) /* Its gaps become U+FFFD. */
        return CHECKED("REPLACE(" CONVERTED ", _utf8mb4 X'EFBFBD', SPACE(0))");
    return CHECKED(CONVERTED);
}

static bool has_word(const char *select, const char *pattern)
{
    return g_regex_match_simple(pattern, select, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

/* Columns are renamed by position, since two may share a name. `limit` is added if the SELECT can take it. MariaDB
 * refuses some hints in a subquery. */
static char *with_clause(const char *select, const Schema *schema, const char *limit)
{
    g_autoptr(GRegex) hints = g_regex_new("^(?:[\\s(*/!\\d]|SELECT|DISTINCT|ALL|STRAIGHT_JOIN)*\\K(?:\\s*\\b(?:SQL_(?:"
                                          "NO_CACHE|CACHE|BUFFER_RESULT|CALC_FOUND_ROWS)|HIGH_PRIORITY)\\b)+",
                                          G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    g_autofree char *plain = g_regex_replace_literal(hints, select, -1, 0, " ", 0, NULL);
    GString *sql = g_string_new("WITH agent_text (");
    for (size_t i = 0; i < schema->count; i++)
        g_string_append_printf(sql, "%sc%zu", i ? ", " : "", i);
    g_string_append_printf(sql, ") AS (%s\n%s)", plain,
                           has_word(plain, "\\b(LIMIT|FETCH|OFFSET|UPDATE|SHARE)\\b") ? "" : limit);
    return g_string_free(sql, false);
}

static bool may_change(const Field *field)
{
    return field->source_type.id == TYPE_STRING || is_unknown_to_driver(field);
}

/* One row, with a cell for each column. */
static Rows *find_charsets(Connection *connection, const char *select, const Schema *schema, GError **error)
{
    g_autofree char *with = with_clause(select, schema, "LIMIT 0");
    g_autoptr(GString) values = g_string_new(NULL);
    for (size_t i = 0; i < schema->count; i++)
        g_string_append_printf(values, may_change(&schema->fields[i]) ? ", CHARSET(c%zu)" : ", 'binary'", i);
    return query_printf(connection, error, "%s SELECT%s FROM (SELECT 1) one LEFT JOIN agent_text ON false", with,
                        values->str + 1);
}

char *mysql_exact_select(Connection *connection, const char *select, const Schema *schema, GError **error)
{
    bool any = false;
    for (size_t i = 0; i < schema->count; i++)
        any |= may_change(&schema->fields[i]);
    if (!any)
        return g_strdup(select);

    g_autoptr(GError) cause = NULL;
    g_autoptr(Rows) charsets = find_charsets(connection, select, schema, &cause);
    if (!charsets) {
        if (strstr(cause->message, "SQL syntax")) /* Not a SELECT: SHOW, say. */
            return g_strdup(select);
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }

    g_autoptr(GString) values = g_string_new(NULL);
    bool changed = false;
    for (size_t i = 0; i < schema->count; i++) {
        const char *exact = exact_value(rows_get(charsets, 0, i), &schema->fields[i]);
        g_autofree char *name = g_strdup_printf("c%zu", i);
        g_autoptr(GString) value = g_string_new(exact ? exact : "@");
        g_string_replace(value, "@", name, 0);
        g_string_append_printf(values, ", %s AS %s", value->str, name);
        changed |= exact != NULL;
    }
    if (!changed)
        return g_strdup(select);
    /* MariaDB drops the order of a subquery that has no LIMIT. */
    g_autofree char *with =
        with_clause(select, schema, has_word(select, "\\bORDER\\s+BY\\b") ? "LIMIT 18446744073709551615" : "");
    return g_strdup_printf("%s SELECT%s FROM agent_text", with, values->str + 1);
}
