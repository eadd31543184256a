/* The DDL that follows a commit. */
#include "agent/hive/columns.h"
#include "agent/net/backoff.h"
#include "agent/run/hive_settings.h"
#include "agent/run/hive_target/private.h"

#define DECLARE_TRIES 4

/* Hive 2 trusts the statistics of external tables too. */
static bool answers_from_statistics(const HiveTarget *self)
{
    return !g_str_equal(self->entry.table->kind, "EXTERNAL_TABLE") ||
           hive_session_server(self->session)->major_version < 3;
}

static bool change_columns(HiveTarget *self, GError **error)
{
    g_autoptr(GPtrArray) changes = hive_target_plan_changes(self, error);
    for (unsigned i = 0; changes && i < changes->len; i++)
        if (!hive_target_execute(self, g_strdup(changes->pdata[i]), "change the columns of", error))
            return false;
    return changes != NULL;
}

static bool drop_table(HiveTarget *self, GError **error)
{
    return (!hive_target_drop_endangers_files(self) ||
            hive_target_execute(self, hive_ddl_disown_files(&self->name), "drop", error)) &&
           hive_target_execute(self, hive_ddl_drop_table(&self->name), "drop", error);
}

static bool create_table(HiveTarget *self, GError **error)
{
    const HiveFiles files = hive_target_files(self);
    self->partitions->hive_may_lag = true;
    return (!self->doomed || drop_table(self, error)) &&
           (self->entry.database_exists ||
            hive_target_execute(self, hive_ddl_create_database(&self->name), "create the database of", error)) &&
           hive_target_execute(self, hive_settings_create_table(self->job, &self->name, &files, self->by_insert),
                               "create", error);
}

bool hive_target_list_ddl(HiveTarget *self, GPtrArray *statements, GError **error)
{
    self->unsent = statements;
    const bool listed = (self->entry.table ? change_columns : create_table)(self, error);
    self->unsent = NULL;
    return listed;
}

char *hive_target_describe_changes(const HiveTarget *self)
{
    const FormatId format = self->layout.format;
    g_autoptr(Schema) old = self->entry.table ? hive_table_schema(self->entry.table, format, NULL) : NULL;
    if (!old)
        return NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < self->schema->count; i++) {
        const Field *field = &self->schema->fields[i];
        const int found = schema_find(old, field->name);
        g_autofree char *type = hive_type_name(field->type, format);
        if (found < 0)
            g_string_append_printf(text, ", '%s' is new", field->name);
        else if (!hive_types_equal(old->fields[found].type, field->type, format))
            g_string_append_printf(text, ", '%s' is now %s", field->name, type);
    }
    for (size_t i = 0; i < old->count; i++)
        if (!schema_has_name(self->schema, old->fields[i].name))
            g_string_append_printf(text, ", '%s' is gone", old->fields[i].name);
    return text->len > 0 ? g_strdup(text->str + strlen(", ")) : NULL;
}

static bool reset_statistics(HiveTarget *self, GError **error)
{
    if (self->partitions->keys->count == 0)
        return hive_target_execute(self, hive_ddl_reset_statistics(&self->name), "reset the statistics of", error);
    return hive_partitions_reset_statistics(self->partitions, self->session, &self->name, error) ||
           hive_target_failed_to(self, "reset the statistics of", error);
}

static bool bring_up_to_date(HiveTarget *self, GError **error)
{
    const HiveTable *table = self->entry.table;
    if (!(table ? change_columns : create_table)(self, error))
        return false;
    if (self->by_insert)
        return true;
    if (self->partitions->keys->count > 0 &&
        !hive_partitions_register(self->partitions, self->session, &self->name, table, error))
        return hive_target_failed_to(self, "register the partitions of", error);
    return !table || !answers_from_statistics(self) || reset_statistics(self, error);
}

static bool declare_afresh(HiveTarget *self, GError **error)
{
    return hive_target_look_again(self, error) && hive_target_check_fit(self, error) && bring_up_to_date(self, error);
}

bool hive_target_declare(HiveTarget *self, GError **error)
{
    hive_session_set_cancel(self->session, NULL);
    /* Whatever goes wrong here gets a second look: another job may have just made the database or the table. */
    self->is_declared = hive_target_is_fresh(self) && bring_up_to_date(self, NULL);
    if (self->is_declared)
        return true;

    Backoff backoff = {.max_tries = DECLARE_TRIES};
    g_autoptr(GError) cause = NULL;
    while (!declare_afresh(self, &cause))
        if (!backoff_retry(&backoff, &cause, error))
            return false;
    return true;
}
