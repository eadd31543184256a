#include "agent/run/table_jobs.h"

#include "agent/database/dialects/standard.h"
#include "agent/database/table_patterns.h"
#include "agent/run/column_names.h"

#define MOST_LISTING_CONNECTIONS 8

char *table_job_hive_table(const char *pattern, const char *table_name)
{
    g_autofree char *plain = name_clean(table_name, NAMES_PLAIN_LOWER);
    GString *name = g_string_new(pattern);
    /* Hive allows a leading digit, but a folder whose name starts with "_" is hidden. */
    g_string_replace(name, "*", plain + MIN(strspn(plain, "_"), strlen(plain) - 1), 0);
    return g_string_free(name, false);
}

static void table_job_free(void *data)
{
    TableJob *self = data;
    g_free(self->job.name);
    g_free(self->job.table);
    g_free(self->job.hive_table);
    g_free(self->job.exclude_columns);
    g_free(self->job.column_types);
    g_free(self);
}

char *table_job_spell(const Table *table)
{
    GString *text = g_string_new(NULL);
    g_autofree char *database = schema_database(table->schema);
    const char *parts[] = {database, table->schema ? schema_own_name(table->schema) : NULL, table->name};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (!parts[i])
            continue;
        g_string_append(text, text->len > 0 ? "." : "");
        if (parts[i][strspn(parts[i], G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_")])
            standard_append_identifier(text, parts[i]);
        else
            g_string_append(text, parts[i]);
    }
    return g_string_free(text, false);
}

static bool has_column(const Table *table, const char *name)
{
    return match_name(name, names_of(table->columns)) != NULL;
}

static TableJob *table_job_new(const Job *parent, const Table *table, bool is_large)
{
    TableJob *self = g_new(TableJob, 1);
    *self = (TableJob){*parent, is_large};
    Job *job = &self->job;
    job->name = g_strdup_printf("%s/%s", parent->name, table->name);
    job->table = table_job_spell(table);
    job->tables_count = job->exclude_tables_count = job->exclude_columns_count = job->column_types_count = 0;
    job->hive_table = parent->hive_table ? table_job_hive_table(parent->hive_table, table->name) : NULL;
    job->mappers = is_large || parent->split_when > SPLIT_WHEN_LARGE ? parent->mappers : 1;

    job->exclude_columns = g_new(char *, parent->exclude_columns_count);
    for (unsigned i = 0; i < parent->exclude_columns_count; i++)
        if (has_column(table, parent->exclude_columns[i]))
            job->exclude_columns[job->exclude_columns_count++] = parent->exclude_columns[i];
    job->column_types = g_new(Pair, parent->column_types_count);
    for (unsigned i = 0; i < parent->column_types_count; i++)
        if (has_column(table, parent->column_types[i].name))
            job->column_types[job->column_types_count++] = parent->column_types[i];
    return self;
}

static bool check_column(const GPtrArray *tables, const char *key, const char *name, GError **error)
{
    for (unsigned i = 0; i < tables->len; i++)
        if (has_column(tables->pdata[i], name))
            return true;
    return fail(error, ERROR_NOT_FOUND, "%s: none of the tables has a column '%s'\nhint: correct or remove it", key,
                name);
}

static bool check_columns(const Job *job, const GPtrArray *tables, GError **error)
{
    for (unsigned i = 0; i < job->exclude_columns_count; i++)
        if (!check_column(tables, "exclude-columns", job->exclude_columns[i], error))
            return false;
    for (unsigned i = 0; i < job->column_types_count; i++)
        if (!check_column(tables, "column-types", job->column_types[i].name, error))
            return false;
    return true;
}

static bool check_targets_differ(const Job *job, const GPtrArray *tables, GError **error)
{
    g_autoptr(GHashTable) owners = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = 0; i < tables->len; i++) {
        const Table *table = tables->pdata[i];
        g_autofree char *target =
            job->hive_table ? table_job_hive_table(job->hive_table, table->name) : g_strdup(table->name);
        const Table *other = g_hash_table_lookup(owners, target);
        if (other)
            return fail(error, ERROR_FATAL,
                        "tables %s and %s would both be written to '%s'\n"
                        "hint: put one in 'exclude-tables', and give it a job of its own",
                        other->sql, table->sql, target);
        g_hash_table_insert(owners, g_steal_pointer(&target), (void *)table);
    }
    return true;
}

typedef struct {
    const Job *job;
    const GPtrArray *tables;
    GPtrArray *jobs;
} Sizing;

static bool make_job(void *sizing, Connection *connection, unsigned index, G_GNUC_UNUSED GError **error)
{
    const Sizing *self = sizing;
    const Table *table = self->tables->pdata[index];
    self->jobs->pdata[index] = table_job_new(self->job, table, !table_is_small(table, connection, SMALL_TABLE_ROWS));
    return true;
}

static GPtrArray *list_jobs(const Job *job, Crew crew, Cancel *cancel, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GPtrArray) tables = tables_match(job, crew, &cause);
    /* An interrupted connection fails in words of its own, which would hide the real reason. */
    if (!tables && cancel_check(cancel, error))
        g_propagate_error(error, g_steal_pointer(&cause));
    if (!tables || !check_columns(job, tables, error) || !check_targets_differ(job, tables, error))
        return NULL;
    GPtrArray *jobs = g_ptr_array_new_with_free_func(table_job_free);
    g_ptr_array_set_size(jobs, (int)tables->len);
    crew_ask(crew, tables->len, make_job, &(Sizing){job, tables, jobs}, NULL);
    return jobs;
}

GPtrArray *table_jobs_list(const Job *job, Pool *pool, unsigned parallel, Cancel *cancel, GError **error)
{
    Connection *connections[MOST_LISTING_CONNECTIONS] = {pool_take(pool, POOL_WAIT, cancel, error)};
    if (!connections[0])
        return NULL;
    Crew crew = {connections, 1};
    const unsigned wanted = MIN(parallel, MOST_LISTING_CONNECTIONS);
    pool_connect_ahead(pool, wanted - 1);
    while (crew.count < wanted && (connections[crew.count] = pool_take(pool, POOL_NO_WAIT, cancel, NULL)))
        crew.count++;
    GPtrArray *jobs = list_jobs(job, crew, cancel, error);
    for (unsigned i = 0; i < crew.count; i++)
        pool_give(pool, connections[i], jobs != NULL);
    return jobs;
}
