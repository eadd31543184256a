#include "agent/database/selection/private.h"
#include "agent/database/sql/query.h"

#include <string.h>

/* The server is not known yet, so SQL is wrong only if it is wrong for all. */
static bool check_sql(const char *text, GError **error)
{
    if (!text)
        return true;
    for (size_t i = 0; dialect_at(i); i++) {
        g_autoptr(Tokens) tokens = tokens_new(text, &dialect_at(i)->syntax, NULL);
        if (tokens)
            return true;
    }
    g_autoptr(Tokens) tokens = tokens_new(text, &standard_dialect.syntax, error);
    return tokens != NULL;
}

static bool check_table(const char *text, GError **error)
{
    g_autofree char *schema = NULL;
    g_autofree char *name = NULL;
    return !text || table_parse_name(text, &schema, &name, error);
}

static bool is_relaxed(const Job *job)
{
    return job->relaxed_isolation ||
           (job->table_hints && g_regex_match_simple("\\b(NOLOCK|READUNCOMMITTED)\\b", job->table_hints,
                                                     G_REGEX_CASELESS | G_REGEX_RAW, 0));
}

bool selection_check(const Job *job, const char **out_key, GError **error)
{
    const struct {
        const char *key;
        const char *text;
        bool (*check)(const char *text, GError **error);
    } checks[] = {
        {"table", job->table, check_table},
        {"query", job->query, check_sql},
        {"where", job->where, check_sql},
        {"boundary-query", job->boundary_query, check_sql},
        {"table-hints", job->table_hints, check_sql},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(checks); i++) {
        *out_key = checks[i].key;
        if (!checks[i].check(checks[i].text, error)) {
            g_prefix_error(error, "%s: ", *out_key);
            return false;
        }
    }
    for (unsigned i = 0; i < job->tables_count + job->exclude_tables_count; i++) {
        *out_key = i < job->tables_count ? "tables" : "exclude-tables";
        if (!check_table(i < job->tables_count ? job->tables[i] : job->exclude_tables[i - job->tables_count], error))
            return false;
    }
    *out_key = "boundary-query";
    if (job->boundary_query && job->query && !job->split_by)
        return fail(error, ERROR_FATAL, "boundary-query has no key to speak of\nhint: name it with split-by");
    *out_key = job->relaxed_isolation ? "relaxed-isolation" : "table-hints";
    if (job->incremental && is_relaxed(job))
        return fail(error, ERROR_FATAL,
                    "an increment that reads uncommitted rows would keep those that are rolled back\nhint: remove '%s'",
                    *out_key);
    *out_key = NULL;
    return true;
}

char *selection_table_name(const Job *job)
{
    g_autofree char *schema = NULL;
    char *name = NULL;
    return job->table && table_parse_name(job->table, &schema, &name, NULL) ? name : NULL;
}

static void resolver_clear(Resolver *self)
{
    g_clear_pointer(&self->query, tokens_free);
    g_clear_pointer(&self->split_by, tokens_free);
    g_free(self->where);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Resolver, resolver_clear)

/* A server that has backslash escapes can also have them turned off. */
static bool learn_syntax(Resolver *self, GError **error)
{
    const Job *job = self->job;
    const char *texts[] = {job->query, job->where, job->split_by, job->boundary_query};
    self->syntax = self->connection->dialect->syntax;
    for (size_t i = 0; self->syntax.backslash_escapes && i < G_N_ELEMENTS(texts); i++) {
        if (!texts[i] || !strchr(texts[i], '\\'))
            continue;
        g_autoptr(Rows) rows = connection_query(self->connection, "SELECT LENGTH('\\\\')", error);
        self->syntax.backslash_escapes = rows && rows_number(rows, 0, 0) == 1;
        return rows != NULL;
    }
    return true;
}

static bool clean_sql(const Resolver *resolver, const char *key, const char *text, char **out_sql, GError **error)
{
    if (!text)
        return true;
    g_autoptr(Tokens) tokens = tokens_new(text, &resolver->syntax, error);
    if (!tokens) {
        g_prefix_error(error, "%s: ", key);
        return false;
    }
    *out_sql = tokens_text(tokens, 0, tokens->count);
    return true;
}

static bool match_columns(const char *key, char *const *typed, unsigned count, const char *owner,
                          const char *const *names, GPtrArray *matched, GError **error)
{
    for (unsigned i = 0; i < count; i++) {
        const char *name = match_name(typed[i], names);
        if (!name)
            return fail_no_column(owner, typed[i], names, error);
        if (g_ptr_array_find(matched, name, NULL))
            return fail(error, ERROR_FATAL, "%s names '%s' twice\nhint: leave one out", key, name);
        g_ptr_array_add(matched, (void *)name);
    }
    return true;
}

char *resolve_columns(const Resolver *resolver, const char *owner, const char *const *names, const GPtrArray *hidden,
                      GError **error)
{
    const Job *job = resolver->job;
    if (!picks_columns(job))
        return g_strdup("*");
    g_autoptr(GPtrArray) picked = g_ptr_array_new();
    g_autoptr(GPtrArray) excluded = g_ptr_array_new();
    if (!match_columns("columns", job->columns, job->columns_count, owner, names, picked, error) ||
        !match_columns("exclude-columns", job->exclude_columns, job->exclude_columns_count, owner, names, excluded,
                       error))
        return NULL;
    for (const char *const *name = names; job->columns_count == 0 && *name; name++)
        if (!g_ptr_array_find_with_equal_func(excluded, *name, g_str_equal, NULL) &&
            !(hidden && g_strv_contains(names_of(hidden), *name)))
            g_ptr_array_add(picked, (void *)*name);
    if (picked->len == 0) {
        fail(error, ERROR_FATAL, "exclude-columns leaves %s no column\nhint: keep at least one", owner);
        return NULL;
    }
    GString *list = g_string_new(NULL);
    for (unsigned i = 0; i < picked->len; i++)
        resolver->connection->dialect->append_identifier(g_string_append(list, i > 0 ? ", " : ""), picked->pdata[i]);
    return g_string_free(list, false);
}

static char *hinted_table(const Table *table, const Resolver *resolver, GError **error)
{
    const Dialect *dialect = resolver->connection->dialect;
    g_autofree char *hints = NULL;
    if (!clean_sql(resolver, "table-hints", resolver->job->table_hints, &hints, error))
        return NULL;
    if (!hints || dialect->has_table_hints)
        return hints ? g_strdup_printf("%s WITH (%s)", table->sql, hints) : g_strdup(table->sql);
    fail(error, ERROR_FATAL, "table-hints are SQL Server's, and this is %s\nhint: write its hints in a query",
         dialect->name);
    return NULL;
}

static bool resolve_table(Selection *self, const Resolver *resolver, GError **error)
{
    self->table = table_look_up(resolver->connection, resolver->job->table, error);
    if (!self->table)
        return false;
    g_autofree char *owner = g_strdup_printf("table '%s'", self->table->name);
    const char *const *columns = names_of(self->table->columns);
    self->select = (Select){
        .from = hinted_table(self->table, resolver, error),
        .filter = g_strdup(resolver->where),
        .table = self->table,
    };
    if (!self->select.from ||
        !(self->select.list = resolve_columns(resolver, owner, columns, self->table->hidden, error)))
        return false;
    if (!resolver->job->split_by)
        return !resolver->wants_key || resolve_table_keys(self, resolver, error);

    /* Without the filter, so that a fault in that is not blamed on the key. */
    const Select whole = {.from = self->select.from, .table = self->table};
    if (resolve_split_by(resolver, &whole, owner, columns, &self->split_by, error))
        return true;
    g_prefix_error(error, "split-by: ");
    return false;
}

/* A row whose key is drawn anew by each task could land in none of them, or in several. */
static void drop_unstable_key(Selection *self, const Resolver *resolver)
{
    g_autofree char *word = resolver->split_by ? query_find_unstable_word(resolver->split_by) : NULL;
    if (!word && resolver->split_by)
        word = query_find_clock(resolver->split_by);
    if (!word && resolver->split_by && resolver->query)
        word = query_find_clock_behind(resolver->query, resolver->split_by);
    if (word && self->split_by.parts && !self->split_by.column) {
        key_clear(&self->split_by);
        self->why_undivided = g_strdup_printf("with %s, split-by may give a row another value each time", word);
    }
}

Selection *selection_resolve(const Job *job, Connection *connection, GError **error)
{
    g_autoptr(Selection) self = g_new0(Selection, 1);
    self->dialect = connection->dialect;
    self->is_relaxed = is_relaxed(job);
    g_auto(Resolver) resolver = {
        .job = job,
        .connection = connection,
        .wants_key = job->mappers > 1 || connection->holds_whole_result,
    };
    if (!learn_syntax(&resolver, error) || !clean_sql(&resolver, "where", job->where, &resolver.where, error) ||
        !clean_sql(&resolver, "boundary-query", job->boundary_query, &self->boundary_query, error))
        return NULL;
    if (job->split_by)
        resolver.split_by = tokens_new(job->split_by, &resolver.syntax, NULL);
    if (job->query && !(resolver.query = tokens_new(job->query, &resolver.syntax, error))) {
        g_prefix_error(error, "query: ");
        return NULL;
    }
    if (!(job->query ? resolve_query : resolve_table)(self, &resolver, error))
        return NULL;
    drop_unstable_key(self, &resolver);
    return check_views(self, &resolver, error) ? g_steal_pointer(&self) : NULL;
}

void selection_free(Selection *self)
{
    g_clear_pointer(&self->table, table_free);
    g_clear_pointer(&self->outputs, g_ptr_array_unref);
    g_free(self->verbatim);
    select_clear(&self->select);
    select_clear(&self->outer);
    g_free(self->boundary_query);
    key_clear(&self->split_by);
    key_clear(&self->address);
    key_clear(&self->primary_key);
    g_free(self->why_undivided);
    g_free(self);
}

char *selection_sql_where(const Selection *self, const char *condition)
{
    g_autofree char *sql = select_rows(&self->select, condition);
    if (!self->outer.list)
        return g_steal_pointer(&sql);
    g_auto(Select) around = select_around(self->dialect, sql);
    Select outer = self->outer;
    outer.with = around.with;
    outer.from = around.from;
    return select_rows(&outer, NULL);
}

char *selection_sql(const Selection *self)
{
    return self->verbatim ? g_strdup(self->verbatim) : selection_sql_where(self, NULL);
}

const char *const *selection_primary_key(const Selection *self)
{
    static const char *const none[] = {NULL};
    return self->is_query ? none : names_of(self->table->primary_key);
}

const Select *selection_select(const Selection *self)
{
    return &self->select;
}

bool selection_is_relaxed(const Selection *self)
{
    return self->is_relaxed;
}

const char *selection_boundary_query(const Selection *self)
{
    return self->boundary_query;
}
