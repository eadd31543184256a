/* A view's own words can give each mapper other rows, just as a query's can. */
#include "agent/database/selection/private.h"
#include "agent/database/sql/query.h"

/* `word` is NULL if the view's words cannot be read. */
static void undivide(Selection *self, const char *view, const char *word)
{
    key_clear(&self->split_by);
    key_clear(&self->address);
    key_clear(&self->primary_key);
    g_free(self->why_undivided);
    self->why_undivided =
        word ? g_strdup_printf("with %s, the view '%s' may give other rows each time it runs", word, view)
             : g_strdup_printf("the view '%s' may give other rows each time it runs, for its definition cannot be read "
                               "(that takes VIEW DEFINITION on SQL Server, and SHOW VIEW on MySQL)",
                               view);
}

bool check_views(Selection *self, const Resolver *resolver, GError **error)
{
    const bool may_read_views = self->is_query || self->split_by.parts;
    if (!may_read_views || !resolver->wants_key || !self->dialect->find_views || !selection_key(self, true, NULL))
        return true;
    g_autofree char *statement = selection_sql(self);
    g_autoptr(GString) sql = g_string_new(statement);
    for (size_t seen = 0; seen < sql->len;) {
        seen = sql->len;
        g_autofree char *names = quote_names_in(self->dialect, &resolver->syntax, sql->str);
        g_autofree char *find = self->dialect->find_views(names);
        g_autoptr(GError) cause = NULL;
        g_autoptr(Rows) views = connection_query(resolver->connection, find, &cause);
        if (!views)
            return forgive_refusal(&cause, error);
        for (size_t row = 0; row < views->count; row++) {
            const char *definition = rows_get(views, row, 1);
            g_autoptr(Tokens) tokens = definition ? tokens_new(definition, &resolver->syntax, NULL) : NULL;
            g_autofree char *word = tokens ? query_find_unstable_word(tokens) : NULL;
            if (word || !tokens || tokens->count == 0) {
                undivide(self, rows_get(views, row, 0), word);
                return true;
            }
            g_autofree char *text = tokens_text(tokens, 0, tokens->count);
            if (!strstr(sql->str, text))
                g_string_append_printf(sql, "\n%s", text);
        }
    }
    return true;
}
