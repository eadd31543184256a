/* The server sends "?", with no warning, for a stored character that has no Unicode equal. So it is made to check the
 * columns that can hold one, and to send bytes that are not UTF-8 instead, which the reader then rejects. */
#include "agent/database/dialects/mysql/parts.h"
#include "agent/database/dialects/mysql/wrap.h"

#include <string.h>

/* In these templates, @ is the column. Under one sql_mode, '' would be NULL. */
#define STORED "CAST(@ AS BINARY)"
#define CONVERTED "CONVERT(@ USING utf8mb4)"
#define CHECKED(converted)                                                                                             \
    "IF(CHAR_LENGTH(REPLACE(" converted ", '?', SPACE(0))) = CHAR_LENGTH(REPLACE(@, '?', SPACE(0))),"                  \
    " CAST(" CONVERTED " AS BINARY), CONCAT(_binary 'not ', CAST(CHARSET(@) AS BINARY), _binary ': ', " STORED         \
    ", X'FF'))"

static const char *exact_value(const char *charset, const Field *field)
{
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

char *mysql_exact_select(Connection *connection, const char *select, const Schema *schema, GError **error)
{
    g_autofree const char **templates = g_new(const char *, schema->count);
    bool has_text = false;
    for (size_t i = 0; i < schema->count; i++) {
        const bool is_text = schema->fields[i].source_type.id == TYPE_STRING;
        templates[i] = is_text ? "CHARSET(@)" : "'binary'";
        has_text |= is_text;
    }
    if (!has_text)
        return g_strdup(select);

    g_autofree char *probe = mysql_probe_columns(select, templates, schema->count);
    g_autoptr(GError) cause = NULL;
    g_autoptr(Rows) charsets = connection_query(connection, probe, &cause);
    if (!charsets) {
        if (strstr(cause->message, "SQL syntax")) /* Not a SELECT: SHOW, say. */
            return g_strdup(select);
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    for (size_t i = 0; i < schema->count; i++)
        templates[i] = exact_value(rows_get(charsets, 0, i), &schema->fields[i]);
    char *wrapped = mysql_wrap_columns("agent_text", select, templates, schema->count);
    return wrapped ? wrapped : g_strdup(select);
}
