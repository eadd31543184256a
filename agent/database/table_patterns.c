#include "agent/database/table_patterns.h"

#include "agent/database/dialect.h"

static bool matches(const char *pattern, const char *name)
{
    g_autofree char *folded_pattern = g_utf8_casefold(pattern, -1);
    g_autofree char *folded_name = g_utf8_casefold(name, -1);
    return g_pattern_match_simple(folded_pattern, folded_name);
}

typedef struct {
    const Job *job;
    Crew crew;
    Connection *connection;
    GPtrArray *tables;
    GHashTable *seen;
    bool *exclusion_was_used;
} Search;

static bool is_excluded(Search *self, const char *schema, const char *name)
{
    bool excluded = false;
    for (unsigned i = 0; i < self->job->exclude_tables_count; i++) {
        g_autofree char *schema_pattern = NULL;
        g_autofree char *pattern = NULL;
        table_parse_name(self->job->exclude_tables[i], &schema_pattern, &pattern, NULL);
        if (matches(pattern, name) &&
            (!schema_pattern ||
             (schema && (matches(schema_pattern, schema) || matches(schema_pattern, schema_own_name(schema))))))
            excluded = self->exclusion_was_used[i] = true;
    }
    return excluded;
}

static bool add(Search *self, Table *table)
{
    if (table && g_hash_table_add(self->seen, g_strdup(table->sql)))
        g_ptr_array_add(self->tables, table);
    else if (table)
        table_free(table);
    return table != NULL;
}

/* An exclusion may name the schema that the entry leaves out. */
static bool add_named(Search *self, const char *entry, GError **error)
{
    g_autoptr(Table) table = table_look_up(self->connection, entry, error);
    if (!table)
        return false;
    const char *schema = table->schema;
    g_autoptr(Rows) listed = NULL;
    if (!schema && self->job->exclude_tables_count > 0) {
        listed = self->connection->dialect->list_tables(self->connection, NULL, error);
        if (!listed)
            return false;
        schema = listed->count > 0 ? rows_get(listed, 0, 0) : NULL;
    }
    return is_excluded(self, schema, table->name) || add(self, g_steal_pointer(&table));
}

typedef struct {
    const char *schema;
    const char *name;
    Table *table;
} Match;

static bool find_match(void *matched, Connection *connection, unsigned index, GError **error)
{
    Match *match = &g_array_index((GArray *)matched, Match, index);
    match->table = connection->dialect->find_table(connection, match->schema, match->name, error);
    return match->table != NULL;
}

static bool add_entry(Search *self, const char *entry, GError **error)
{
    g_autofree char *schema = NULL;
    g_autofree char *pattern = NULL;
    table_parse_name(entry, &schema, &pattern, NULL);
    if (!strpbrk(pattern, "*?"))
        return is_excluded(self, schema, pattern) || add_named(self, entry, error);

    const Dialect *dialect = self->connection->dialect;
    g_autoptr(Rows) listed = dialect->list_tables(self->connection, schema, error);
    if (!listed)
        return false;
    g_autoptr(GArray) kept = g_array_new(false, false, sizeof(Match));
    bool matched = false;
    for (size_t row = 0; row < listed->count; row++) {
        const char *its_schema = rows_get(listed, row, 0);
        const char *name = rows_get(listed, row, 1);
        if ((rows_number(listed, row, 2) == 0 && !self->job->with_views) || !matches(pattern, name))
            continue;
        matched = true;
        const Match match = {schema ? its_schema : NULL, name, NULL};
        if (!is_excluded(self, its_schema, name))
            g_array_append_val(kept, match);
    }
    const bool found_all = crew_ask(self->crew, kept->len, find_match, kept, error);
    for (unsigned i = 0; i < kept->len; i++)
        add(self, g_array_index(kept, Match, i).table);
    if (!found_all)
        return false;
    return matched || fail(error, ERROR_NOT_FOUND,
                           "no table matches '%s'\nhint: check the database in the URL, and the grants; a schema or a "
                           "view must be named in full",
                           entry);
}

GPtrArray *tables_match(const Job *job, Crew crew, GError **error)
{
    g_autoptr(GPtrArray) tables = g_ptr_array_new_with_free_func((GDestroyNotify)table_free);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree bool *exclusion_was_used = g_new0(bool, job->exclude_tables_count);
    Search search = {job, crew, crew.connections[0], tables, seen, exclusion_was_used};
    for (unsigned i = 0; i < job->tables_count; i++)
        if (!add_entry(&search, job->tables[i], error))
            return NULL;

    /* A misspelt name would publish the very table that it was meant to keep back. */
    for (unsigned i = 0; i < job->exclude_tables_count; i++) {
        if (!exclusion_was_used[i] && !job->loose_exclusions && !strpbrk(job->exclude_tables[i], "*?")) {
            fail(error, ERROR_NOT_FOUND,
                 "exclude-tables names '%s', which is not among the tables\n"
                 "hint: correct or remove it; a pattern with * may match nothing",
                 job->exclude_tables[i]);
            return NULL;
        }
    }
    if (tables->len == 0) {
        fail(error, ERROR_NOT_FOUND, "exclude-tables leaves no table\nhint: narrow it");
        return NULL;
    }
    return g_steal_pointer(&tables);
}

double table_count_up_to(const Table *table, Connection *connection, unsigned rows)
{
    if (table->is_view)
        return -1;
    const Dialect *dialect = connection->dialect;
    g_autofree char *limit =
        dialect->has_limit
            ? g_strdup_printf("LIMIT %u", rows)
            : g_strdup_printf("%sFETCH FIRST %u ROWS ONLY", dialect->before_fetch ? dialect->before_fetch : "", rows);
    g_autoptr(Rows) count =
        query_printf(connection, NULL, "SELECT COUNT(*) FROM (SELECT 1 AS one FROM %s %s) s", table->sql, limit);
    return count ? rows_number(count, 0, 0) : -1;
}

bool table_is_small(const Table *table, Connection *connection, unsigned rows)
{
    const double count = table_count_up_to(table, connection, rows + 1);
    return count >= 0 && count <= rows;
}
