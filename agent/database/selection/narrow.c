#include "agent/database/selection/private.h"

const char *const *selection_all_columns(const Selection *self)
{
    return names_of(self->is_query ? self->outputs : self->table->columns);
}

/* A query's own columns can only be named from outside it. */
Select selection_scope(const Selection *self)
{
    if (!self->is_query || self->is_wrapped)
        return (Select){.with = g_strdup(self->select.with),
                        .from = g_strdup(self->select.from),
                        .filter = g_strdup(self->select.filter),
                        .table = self->table};
    g_autofree char *query = self->verbatim ? g_strdup(self->verbatim) : select_rows(&self->select, NULL);
    Select scope = select_around(self->dialect, query);
    scope.filter = g_strdup(self->outer.filter);
    scope.table = self->table;
    return scope;
}

Select *selection_outermost(Selection *self)
{
    if (self->verbatim) {
        self->select = select_around(self->dialect, self->verbatim);
        self->select.list = g_strdup("*");
        self->is_wrapped = true;
        g_clear_pointer(&self->verbatim, g_free);
    }
    return self->is_query && !self->is_wrapped ? &self->outer : &self->select;
}

/* SQL Server deprecates a database's name before a column's. */
static char *all_columns_and(const Selection *self, const char *column)
{
    if (self->is_query)
        return g_strdup_printf("q.*, %s", column);
    g_autofree char *bare = quote_identifier(self->dialect, self->table->name);
    return g_strdup_printf("%s.*, %s", self->dialect->has_database_names ? bare : self->table->sql, column);
}

void selection_narrow(Selection *self, const char *condition, const char *column)
{
    Select *select = selection_outermost(self);
    g_autofree char *list = g_steal_pointer(&select->list);
    if (list && !g_str_equal(list, "*"))
        select->list = g_strdup_printf("%s, %s", list, column);
    else
        select->list = all_columns_and(self, column);
    if (condition) {
        g_autofree char *filter = g_steal_pointer(&select->filter);
        select->filter = filter ? g_strdup_printf("(%s) AND (%s)", filter, condition) : g_strdup(condition);
    }
}
