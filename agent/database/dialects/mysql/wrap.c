#include "agent/database/dialects/mysql/wrap.h"

#include <stdbool.h>

static bool has_word(const char *select, const char *pattern)
{
    return g_regex_match_simple(pattern, select, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

/* MariaDB refuses these in a subquery. */
static char *without_hints(const char *select)
{
    g_autoptr(GRegex) hints = g_regex_new("^(?:[\\s(*/!\\d]|SELECT|DISTINCT|ALL|STRAIGHT_JOIN)*\\K(?:\\s*\\b(?:SQL_(?:"
                                          "NO_CACHE|CACHE|BUFFER_RESULT|CALC_FOUND_ROWS)|HIGH_PRIORITY)\\b)+",
                                          G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    return g_regex_replace_literal(hints, select, -1, 0, " ", 0, NULL);
}

/* All but the FROM clause. Columns are renamed by position, since two may share a name. `limit` is added if the SELECT
 * can take it. */
static char *wrap(const char *name, const char *select, const char *limit, const char *const *templates, size_t count)
{
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GString) values = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *column = g_strdup_printf("c%zu", i);
        g_autoptr(GString) value = g_string_new(templates[i] ? templates[i] : "@");
        g_string_replace(value, "@", column, 0);
        g_string_append_printf(names, ", %s", column);
        g_string_append_printf(values, ", %s AS %s", value->str, column);
    }
    g_autofree char *plain = without_hints(select);
    const char *order = g_strrstr(plain, " ORDER BY "); /* The statement's own clauses come after it. */
    const bool takes_limit = !has_word(order ? order : plain, "(?<!`)\\b(LIMIT|FETCH|OFFSET|UPDATE|SHARE)\\b");
    return g_strdup_printf("WITH %s (%s) AS (%s\n%s) SELECT%s", name, names->str + 2, plain, takes_limit ? limit : "",
                           values->str + 1);
}

char *mysql_wrap_columns(const char *name, const char *select, const char *const *templates, size_t count)
{
    bool changes = false;
    for (size_t i = 0; i < count; i++)
        changes |= templates[i] != NULL;
    if (!changes)
        return NULL;
    /* MariaDB drops the order of a subquery that has no LIMIT. */
    const char *limit = has_word(select, "\\bORDER\\s+BY\\b") ? "LIMIT 18446744073709551615" : "";
    g_autofree char *start = wrap(name, select, limit, templates, count);
    return g_strdup_printf("%s FROM %s", start, name);
}

char *mysql_probe_columns(const char *select, const char *const *templates, size_t count)
{
    g_autofree char *start = wrap("agent_probe", select, "LIMIT 0", templates, count);
    return g_strconcat(start, " FROM (SELECT 1) one LEFT JOIN agent_probe ON false", NULL);
}
