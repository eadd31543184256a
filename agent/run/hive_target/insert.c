/* The statements for a table that only Hive can write. */
#include "agent/run/hive_target/private.h"

bool hive_target_has_rows(HiveTarget *self, bool *out_has_rows, GError **error)
{
    *out_has_rows = false;
    if (!self->entry.table)
        return true;
    g_autoptr(GString) sql = g_string_new("SELECT 'x' FROM ");
    hive_append_name(sql, &self->name);
    for (unsigned i = 0; i < self->job->partition_count && i < self->entry.table->key_names->len; i++) {
        const char *key = self->entry.table->key_names->pdata[i];
        if (!hive_can_quote(key))
            return fail(error, ERROR_FATAL,
                        "Hive cannot be asked about the partition key '%s'\nhint: name a new 'hive-table'", key);
        hive_append_identifier(g_string_append(sql, i ? " AND " : " WHERE "), key);
        hive_append_string(g_string_append_c(sql, '='), self->job->partition[i].value);
    }
    g_autoptr(GPtrArray) rows = hive_session_query(self->session, g_string_append(sql, " LIMIT 1")->str, NULL, error);
    *out_has_rows = rows && rows->len > 0;
    return rows || hive_target_failed_to(self, "read", error);
}

bool hive_target_prepare_insert(HiveTarget *self, const char *subfolder, bool overwrite, GError **error)
{
    g_autofree char *folder = g_build_path("/", self->folder, subfolder, NULL);
    g_autofree char *table = g_strdup_printf("agent_load_%08x", g_random_int());
    const HiveName temporary = {self->name.database, table};
    const HiveFiles files = {.folder = folder, .schema = self->schema, .layout = &self->layout};
    g_free(self->insert);
    g_autoptr(GString) partition = g_string_new(NULL);
    hive_append_partition(partition, self->partitions->keys, subfolder, false);
    self->insert = hive_ddl_insert(&self->name, partition->str, &temporary, overwrite);
    return hive_target_execute(self, hive_ddl_create_temporary_table(&temporary, &files), "fill", error) &&
           hive_target_execute(self, g_strconcat("EXPLAIN ", self->insert, NULL), "fill", error);
}

bool hive_target_insert(HiveTarget *self, GError **error)
{
    return hive_session_execute_long(self->session, self->insert, error) || hive_target_failed_to(self, "fill", error);
}
