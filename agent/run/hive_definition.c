#include "agent/run/hive_definition.h"

#include "agent/hive/url.h"
#include "agent/run/column_names.h"
#include "agent/run/column_types.h"
#include "agent/run/destination.h"
#include "agent/run/hive_settings.h"
#include "agent/run/layout.h"
#include "agent/run/partition/keys.h"
#include "agent/run/target_folder.h"

/* Returns copies of the columns that go into files, and sets `*out_keys` to those of the folders. */
static Schema *part_columns(const Job *job, const Schema *source, Schema **out_keys, GError **error)
{
    g_autoptr(Schema) all = schema_new();
    for (size_t i = 0; i < source->count; i++)
        schema_add_copy(all, &source->fields[i]);
    g_autofree size_t *places = g_new0(size_t, job->partition_by_count);
    *out_keys = partition_keys_choose(job, all, places, error);
    if (!*out_keys)
        return NULL;
    Schema *columns = schema_new();
    for (size_t i = 0; i < all->count; i++) {
        bool is_key = false;
        for (unsigned key = 0; key < job->partition_by_count; key++)
            is_key |= places[key] == i;
        if (!is_key)
            schema_add_copy(columns, &all->fields[i]);
    }
    return columns;
}

char *hive_definition_sql(const Job *job, const Site *site, const Schema *source, const char *folder, GError **error)
{
    g_autoptr(HiveUrl) url = NULL;
    g_auto(HiveName) name = {0};
    if ((site->hive && !(url = hive_url_parse(site->hive->url, error))) ||
        !hive_name_parse(job->hive_table, url ? url->database : "default", &name, error))
        return NULL;
    g_autoptr(Schema) keys = NULL;
    g_autoptr(Schema) columns = part_columns(job, source, &keys, error);
    FileLayout layout;
    if (!columns || !layout_choose(job, NULL, &(TargetState){0}, false, &layout, error) ||
        !column_types_apply(job, layout.format, columns, error))
        return NULL;
    column_names_assign(columns, NAMES_PLAIN_LOWER);
    const HiveFiles files = {folder, columns, &layout, keys};
    return hive_settings_create_table(job, &name, &files, job->hive_storage == HIVE_STORAGE_ORC);
}

static bool publish_no_rows(Destination *destination, Schema *columns, const FileLayout *layout, GError **error)
{
    g_autoptr(Record) record = record_new(destination->job->name, columns, layout);
    schema_unref(record->partitions);
    record->partitions = schema_ref(destination->partitions.keys);
    return destination_publish(destination, record, error);
}

/* As an append of no rows would. The folder is then ours to write, and any files in it must fit the table. */
static bool create(const Job *given, const Site *site, const Schema *source, Cancel *cancel, Report *report,
                   GError **error)
{
    Job job = *given;
    job.append = true;
    job.delete_target = false;
    job.incremental = NULL;
    g_autoptr(Destination) destination = destination_open(&job, site, cancel, report, error);
    if (!destination || !destination_begin(destination, error))
        return false;
    g_clear_pointer(&destination->partitions.keys, schema_unref);
    g_autoptr(Schema) columns = part_columns(&job, source, &destination->partitions.keys, error);
    FileLayout layout;
    g_autoptr(Schema) fitted = columns ? destination_fit(destination, columns, &layout, error) : NULL;
    if (!fitted || report_is_dry_run(report))
        return fitted != NULL;
    if (destination->job->delete_target) /* A dropped table has left its files. */
        return publish_no_rows(destination, fitted, &layout, error);
    if (!hive_target_declare(destination->hive, error))
        return false;
    /* Unlocking takes away the folder that the lock made, and some readers fail on a table without one. */
    g_clear_pointer(&destination->publisher, publisher_free);
    const Location *folder = destination->location;
    return storage_make_folder(folder->storage, folder->path, DEFAULT_MODE, error);
}

bool hive_definition_create(const Job *given, const Site *site, const Schema *source, Cancel *cancel, Report *report,
                            GError **error)
{
    Job job = *given;
    job.hive_recreate = false;
    g_autoptr(HiveTarget) target = target_open_hive(&job, site, cancel, error);
    if (!target)
        return false;
    if (!hive_target_table(target))
        return create(&job, site, source, cancel, report, error);
    if (job.hive_create_only)
        return hive_settings_refuse_existing(&job, error);
    report_note(report, "Hive table %s already exists, and is left as it is", job.hive_table);
    return true;
}
