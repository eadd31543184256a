/* Both drivers silently put "?" for a byte that their own table of a code page lacks, so the server converts. */
#include "agent/database/dialects/sqlserver/parts.h"
#include "agent/database/sql/query.h"

/* A query that is to become a subquery, whose columns are renamed c0, c1 and so on. The order of a subquery does not
 * reach the result, so ORDER BY moves outside. */
typedef struct {
    const Tokens *tokens;
    const Schema *schema;
    size_t first, from, order, offset, option; /* Where each clause begins. One that is absent is empty. */
    bool has_branches;
    GString *added; /* What it is sorted by and does not select, each with a comma before it. */
    size_t columns; /* Those included. */
} Inner;

static bool needs_converting(const Schema *schema)
{
    for (size_t i = 0; i < schema->count; i++)
        if (schema->fields[i].source_code >= HOLDS_CODE_PAGE)
            return true;
    return false;
}

static void append_values(GString *sql, const Schema *schema)
{
    for (size_t i = 0; i < schema->count; i++) {
        const int size = schema->fields[i].source_code - HOLDS_CODE_PAGE;
        g_string_append(sql, i > 0 ? ", " : "");
        if (size > 0)
            g_string_append_printf(sql, "CAST(c%zu AS nvarchar(%d))", i, size);
        else
            g_string_append_printf(sql, size == 0 ? "CAST(c%zu AS nvarchar(max))" : "c%zu", i);
    }
}

static void append_tokens(GString *sql, const char *before, const Tokens *tokens, size_t first, size_t end)
{
    g_autofree char *text = first < end ? tokens_text(tokens, first, end) : NULL;
    if (text)
        g_string_append_printf(sql, "%s%s", before, text);
}

static Inner find_clauses(const Tokens *tokens, const Schema *schema)
{
    Inner inner = {tokens, schema, .first = query_body(tokens), .columns = schema->count};
    inner.option = query_find_clause(tokens, inner.first, "OPTION");
    inner.order = MIN(query_find_clause(tokens, inner.first, "ORDER"), inner.option);
    inner.from = MIN(query_find_clause(tokens, inner.first, "FROM"), inner.order);
    inner.has_branches = query_find_clause(tokens, inner.first, "UNION EXCEPT INTERSECT") < inner.order;
    /* OFFSET may also be a column's name. The clause's is the last before ROWS. */
    const size_t rows = query_find_clause(tokens, inner.order, "ROW ROWS");
    inner.offset = inner.option;
    for (size_t i = inner.order; rows < inner.option && (i = query_find_clause(tokens, i + 1, "OFFSET")) < rows;)
        inner.offset = i;
    return inner;
}

/* The result's column that a sort key stands for by its number or name, counted from 1; else zero. */
static size_t find_selected(const Inner *inner, size_t first, size_t end)
{
    const Tokens *tokens = inner->tokens;
    g_autofree char *text = tokens_text(tokens, first, end);
    uint64_t number = 0;
    if (g_ascii_string_to_unsigned(text, 10, 1, inner->schema->count, &number, NULL))
        return number;
    g_autofree char *name = first + 1 == end ? tokens_name(tokens, first) : NULL;
    for (size_t i = 0; name && i < inner->schema->count; i++) {
        const char *selected = inner->schema->fields[i].source_name;
        if (g_str_equal(selected, name) || (number == 0 && g_ascii_strcasecmp(selected, name) == 0))
            number = i + 1;
    }
    return number;
}

static bool append_sort_key(GString *sql, Inner *inner, size_t first, size_t end, GError **error)
{
    const size_t direction = end - tokens_match(inner->tokens, end - 1, "ASC DESC");
    size_t number = find_selected(inner, first, direction);
    if (number == 0 && (inner->has_branches || inner->from == inner->order)) {
        g_autofree char *key = tokens_text(inner->tokens, first, direction);
        return fail(error, ERROR_FATAL,
                    "cannot tell which column of the query's result ORDER BY %s stands for\n"
                    "hint: give that column's bare name, or its number",
                    key);
    }
    if (number == 0) {
        append_tokens(inner->added, ", ", inner->tokens, first, direction);
        number = ++inner->columns;
    }
    g_string_append_printf(sql, "c%zu", number - 1);
    append_tokens(sql, " ", inner->tokens, direction, end);
    return true;
}

static char *outer_order(Inner *inner, GError **error)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    for (size_t first = inner->order + 2, end = 0; first < inner->offset; first = end + 1) {
        end = MIN(query_find_clause(inner->tokens, first, ","), inner->offset);
        if (!append_sort_key(g_string_append(sql, sql->len > 0 ? ", " : " ORDER BY "), inner, first, end, error))
            return NULL;
    }
    append_tokens(sql, " ", inner->tokens, inner->offset, inner->option);
    return g_string_free(g_steal_pointer(&sql), false);
}

char *sqlserver_exact_select(Connection *connection, const char *select, const Schema *schema, GError **error)
{
    g_autoptr(Tokens) tokens = needs_converting(schema) ? tokens_new(select, &connection->dialect->syntax, NULL) : NULL;
    if (!tokens || !tokens_match(tokens, 0, "SELECT WITH ("))
        return g_strdup(select);
    Inner inner = find_clauses(tokens, schema);
    g_autoptr(GString) added = inner.added = g_string_new(NULL);
    g_autofree char *order = outer_order(&inner, error);
    if (!order)
        return NULL;
    const bool order_picks = !inner.has_branches && query_find_clause(tokens, inner.first, "TOP") < inner.from;

    GString *sql = g_string_new(NULL);
    append_tokens(sql, "", tokens, 0, inner.first);
    append_values(g_string_append(sql, sql->len > 0 ? " SELECT " : "SELECT "), schema);
    append_tokens(sql, " FROM (", tokens, inner.first, inner.from);
    append_tokens(g_string_append(sql, added->str), " ", tokens, inner.from, order_picks ? inner.offset : inner.order);
    for (size_t i = 0; i < inner.columns; i++)
        g_string_append_printf(sql, "%sc%zu", i > 0 ? ", " : ") agent_rows (", i);
    g_string_append_printf(sql, ")%s", order);
    append_tokens(sql, " ", tokens, inner.option, tokens->count);
    return g_string_free(sql, false);
}
