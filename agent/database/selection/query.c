/* Finds a form of the user's query in which a range of keys picks exactly its share of the rows. */
#include "agent/database/sql/query.h"
#include "agent/database/selection/private.h"

#define OWNER "the query"

/* Sets `self->table` if the select is from one table that the catalogue knows. */
static bool find_only_table(Selection *self, const Resolver *resolver, Select *select, GError **error)
{
    g_autofree char *schema = NULL;
    g_autofree char *name = NULL;
    if (select->with || !query_names_one_table(select->from, &resolver->syntax, &schema, &name))
        return true;
    g_autoptr(GError) cause = NULL;
    select->table = self->table = self->dialect->find_table(resolver->connection, schema, name, &cause);
    return forgive_refusal(&cause, error);
}

/* Fills `select` if a condition can be added to the query's own WHERE. */
static bool open_up(Selection *self, const Resolver *resolver, Select *select, GError **error)
{
    if (!query_take_apart(resolver->query, select))
        return true;
    /* Only an aggregate makes a row out of none. */
    g_autofree char *probe = select_rows(select, "1 = 0");
    g_autoptr(GError) cause = NULL;
    g_autoptr(Rows) rows = connection_query(resolver->connection, probe, &cause);
    if (rows && rows->count == 0)
        return find_only_table(self, resolver, select, error);
    select_clear(select);
    return forgive_refusal(&cause, error);
}

static void adopt(Selection *self, Select *select)
{
    g_clear_pointer(&self->verbatim, g_free);
    select_clear(&self->select);
    self->select = *select;
    *select = (Select){0};
}

static void adopt_wrapped(Selection *self, Select *wrapped)
{
    adopt(self, wrapped);
    self->is_wrapped = true;
}

/* The range goes inside; what `wrapped` had of `columns` and `where` stays around it. */
static void adopt_inner(Selection *self, const Resolver *resolver, Select *inner, const Select *wrapped)
{
    if (picks_columns(resolver->job) || resolver->where)
        self->outer = (Select){.list = g_strdup(wrapped->list), .filter = g_strdup(wrapped->filter)};
    adopt(self, inner);
}

static bool has_twins(const GPtrArray *names)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < names->len; i++)
        if (!g_hash_table_add(seen, names->pdata[i]))
            return true;
    return false;
}

static bool place_split_by(Selection *self, const Resolver *resolver, Select *inner, Select *wrapped,
                           const GPtrArray *outputs, GError **error)
{
    g_autoptr(GError) inside = NULL;
    g_autoptr(GError) outside = NULL;
    g_auto(Key) inner_key = {0};
    if (inner->from) {
        const char *const *columns = inner->table ? names_of(inner->table->columns) : NULL;
        resolve_split_by(resolver, inner, OWNER, columns, &inner_key, &inside);
    }
    /* Inside, the planner can use the table's indexes and samples, but does not see the job's `where`. */
    if ((!inner_key.parts || resolver->where) &&
        resolve_split_by(resolver, wrapped, OWNER, names_of(outputs), &self->split_by, &outside)) {
        adopt_wrapped(self, wrapped);
        return true;
    }
    if (inner_key.parts) {
        self->split_by = inner_key;
        inner_key = (Key){0};
        adopt_inner(self, resolver, inner, wrapped);
        return true;
    }
    if (error_is_transient(outside) || error_is(outside, ERROR_CANCELLED) || (inner->from && !has_twins(outputs))) {
        g_propagate_prefixed_error(error, g_steal_pointer(&outside), "split-by: ");
        return false;
    }
    self->why_undivided = g_strdup_printf("the query can only be divided by a column of its result that has a name of "
                                          "its own, which '%s' is not",
                                          resolver->job->split_by);
    return true;
}

static bool place_key(Selection *self, const Resolver *resolver, Select *wrapped, const GPtrArray *outputs,
                      GError **error)
{
    g_autofree char *word = query_find_unstable_word(resolver->query);
    if (word) {
        self->why_undivided = g_strdup_printf("with %s, the query may give other rows each time it runs", word);
        return true;
    }
    g_auto(Select) inner = {0};
    if (!open_up(self, resolver, &inner, error))
        return false;
    if (resolver->job->split_by)
        return place_split_by(self, resolver, &inner, wrapped, outputs, error);
    if (!inner.table)
        return true;
    adopt_inner(self, resolver, &inner, wrapped);
    return resolve_table_keys(self, resolver, error);
}

bool resolve_query(Selection *self, const Resolver *resolver, GError **error)
{
    self->is_query = true;
    self->verbatim = tokens_text(resolver->query, 0, resolver->query->count);
    const bool is_narrowed = picks_columns(resolver->job) || resolver->where;
    g_autoptr(Schema) schema = connection_describe(resolver->connection, self->verbatim, error);
    if (!schema)
        return false;
    GPtrArray *outputs = self->outputs = names_new();
    for (size_t i = 0; i < schema->count; i++)
        g_ptr_array_add(outputs, g_strdup(schema->fields[i].source_name));

    g_auto(Select) wrapped = select_around(self->dialect, self->verbatim);
    wrapped.list = resolve_columns(resolver, OWNER, names_of(outputs), NULL, error);
    wrapped.filter = g_strdup(resolver->where);
    if (!wrapped.list || (resolver->wants_key && !place_key(self, resolver, &wrapped, outputs, error)))
        return false;
    if (self->verbatim && is_narrowed)
        adopt_wrapped(self, &wrapped);
    return true;
}
