/* Whether the table, as it is or as it can be made, will return what the job writes. */
#include "agent/hive/columns.h"
#include "agent/hive/fit.h"
#include "agent/hive/folder.h"
#include "agent/hive/readable.h"
#include "agent/run/hive_settings.h"
#include "agent/run/hive_target/private.h"

HiveFiles hive_target_files(const HiveTarget *self)
{
    return (HiveFiles){self->folder, self->schema, &self->layout, self->partitions->keys};
}

GPtrArray *hive_target_plan_changes(const HiveTarget *self, GError **error)
{
    const HiveFiles files = hive_target_files(self);
    const bool may_remake = self->may_remake && !self->by_insert && hive_table_is_ours(self->entry.table);
    GError **refusal = may_remake ? NULL : error;
    GPtrArray *statements = hive_partitions_check_keys(self->partitions, self->entry.table, refusal)
                                ? hive_columns_alter(&self->name, self->entry.table, &files, refusal)
                                : NULL;
    if (statements || !may_remake)
        return statements;
    statements = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(statements, hive_ddl_drop_table(&self->name));
    g_ptr_array_add(statements, hive_settings_create_table(self->job, &self->name, &files, false));
    return statements;
}

static bool check_table(const HiveTarget *self, const HiveFiles *files, GError **error)
{
    g_autoptr(GPtrArray) changes = hive_check_table_fits(self->entry.table, self->by_insert, files, error)
                                       ? hive_target_plan_changes(self, error)
                                       : NULL;
    return changes != NULL;
}

bool hive_target_drop_endangers_files(const HiveTarget *self)
{
    /* Paths alone, as one cluster has many names. */
    return self->doomed && hive_folder_path_holds(self->doomed->location, self->folder);
}

bool hive_target_check_fit(const HiveTarget *self, GError **error)
{
    const HiveTable *table = self->entry.table;
    if (table ? !self->by_insert && hive_table_needs_insert(table)
              : self->by_insert && self->job->hive_storage != HIVE_STORAGE_ORC)
        return fail(error, ERROR_FATAL, "Hive table %s.%s was dropped or changed during the run\nhint: run again",
                    self->name.database, self->name.table);
    if (hive_target_drop_endangers_files(self) && hive_table_is_transactional(self->doomed))
        return fail(
            error, ERROR_FATAL,
            "dropping Hive table %s.%s would delete the job's folder, %s\nhint: give the job another 'target-dir'",
            self->name.database, self->name.table, self->folder);
    const HiveFiles files = hive_target_files(self);
    return (hive_check_readable(hive_session_server(self->session), &files, error) &&
            (!self->entry.table || check_table(self, &files, error))) ||
           hive_target_failed_to(self, "write to", error);
}

bool hive_target_prepare(HiveTarget *self, const Location *target, Schema *schema, const FileLayout *layout,
                         GError **error)
{
    g_clear_pointer(&self->schema, schema_unref);
    self->schema = schema_ref(schema);
    self->layout = *layout;
    return hive_target_set_folder(self, target, error) && hive_target_check_fit(self, error);
}

static bool has_same_partitions(const HiveTarget *self)
{
    return self->partitions->keys->count > 0 && self->entry.table && !self->by_insert &&
           hive_partitions_check_keys(self->partitions, self->entry.table, NULL);
}

static bool check_places(const HiveTarget *self, GError **error)
{
    return !has_same_partitions(self) ||
           hive_partitions_check_places(self->partitions, self->session, &self->name, self->entry.table, error) ||
           hive_target_failed_to(self, "write to", error);
}

bool hive_target_check_partitions(HiveTarget *self, GError **error)
{
    return !has_same_partitions(self) || (hive_target_is_fresh(self) && check_places(self, NULL)) ||
           (hive_target_look_again(self, error) && hive_target_check_fit(self, error) && check_places(self, error));
}
