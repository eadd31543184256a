#include "agent/run/split/ranges.h"

/* Spelled out, and with the first part bounded by itself, as not every server uses an index for (a, b) < (1, 2). */
static void append_comparison(GString *sql, const char *const *parts, char *const *cut, bool below)
{
    if (!cut[1]) {
        g_string_append_printf(sql, "%s %s %s", parts[0], below ? "<" : ">=", cut[0]);
        return;
    }
    const char *sign = below ? "<" : ">";
    g_string_append_printf(sql, "%s %s= %s AND (%s %s %s OR ", parts[0], sign, cut[0], parts[0], sign, cut[0]);
    append_comparison(sql, parts + 1, cut + 1, below);
    g_string_append_c(sql, ')');
}

/* A range is the path of a binary search among the cuts. Each step sends a row one way or the other, so nothing rests
 * on a literal sorting as the value did that it came from: it may not, for rounded floats, ENUMs or long strings. */
char *range_condition(const Dialect *dialect, const Key *key, const GStrv *cuts, size_t count, size_t index)
{
    if (count == 0)
        return NULL;
    GString *sql = g_string_new(NULL);
    for (size_t first = 0, last = count; first < last;) {
        const size_t middle = (first + last) / 2;
        const bool below = index <= middle;
        g_string_append(sql, sql->len > 0 ? " AND " : "");
        append_comparison(sql, names_of(key->parts), cuts[middle], below);
        if (below)
            last = middle;
        else
            first = middle + 1;
    }
    if (index == 0 && key->may_be_null)
        g_string_append_printf(sql, " OR %s %s", names_of(key->parts)[0], dialect->is_null);
    return g_string_free(sql, false);
}
