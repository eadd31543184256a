#include "agent/run/export/feed/hive_files.h"

#include "agent/hive/columns.h"
#include "agent/hive/fit.h"
#include "agent/hive/folder.h"
#include "agent/hive/partition_names.h"
#include "agent/run/export/feed/padding.h"
#include "agent/run/publish/steps.h"
#include "agent/run/read/data_file.h"
#include "formats/widening.h"

static bool find_layout(const HiveTable *table, FileLayout *out_layout, GError **error)
{
    static const char *const switches[] = {"transactional", "parquet.column.index.access",
                                           "serialization.last.column.takes.rest", "is_archived"};
    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++)
        if (hive_table_says(table, switches[i], "true"))
            return fail(error, ERROR_FATAL, "it has the property '%s'", switches[i]);
    if (hive_table_is_orc(table))
        return fail(error, ERROR_FATAL, "it is ORC");
    return hive_table_layout(table, false, out_layout, error) &&
           (!format_has_text_style(out_layout->format) || text_style_check(&out_layout->text, error));
}

/* Hive takes what a partition does not say from its table. Which wins where both say it depends on where it was set. */
static bool inherit(HiveTable *partition, const HiveTable *table, GError **error)
{
    static const char *const spelling[] = {"field.delim", "escape.delim", "serialization.null.format",
                                           "skip.header.line.count"};
    for (size_t i = 0; i < G_N_ELEMENTS(spelling); i++) {
        const char *own = hive_table_property(partition, spelling[i]), *other = hive_table_property(table, spelling[i]);
        if (own && (other ? !g_str_equal(own, other) : !*own))
            return fail(error, ERROR_FATAL, "a partition has its own '%s'", spelling[i]);
    }
    GHashTableIter properties;
    g_hash_table_iter_init(&properties, table->properties);
    for (void *key, *value; g_hash_table_iter_next(&properties, &key, &value);)
        if (!g_hash_table_contains(partition->properties, key))
            g_hash_table_insert(partition->properties, g_strdup(key), g_strdup(value));
    g_free(partition->kind);
    partition->kind = g_strdup(table->kind);

    for (unsigned i = 0; i < partition->column_names->len; i++)
        if (i >= table->column_names->len ||
            !g_str_equal(partition->column_names->pdata[i], table->column_names->pdata[i]) ||
            !g_str_equal(partition->column_types->pdata[i], table->column_types->pdata[i]))
            return fail(error, ERROR_FATAL, "a partition has other columns than the table");
    return true;
}

/* Hive converts what a file holds in another type, and shows an instant by its own zone. */
static bool check_types(const Schema *in_file, const Folder *folder, GError **error)
{
    for (const Field *field = in_file->fields; field < in_file->fields + in_file->count; field++) {
        const int index = schema_find(folder->columns, field->name);
        if (index < 0)
            continue;
        const Type found = field->type, declared = folder->columns->fields[index].type;
        const bool is_alike = found.id == declared.id ? found.id != TYPE_DECIMAL || type_holds(declared, found)
                                                      : !type_is_timestamp(found) && type_holds(declared, found);
        if (!is_alike && !(found.id == TYPE_INT && declared.id >= TYPE_TINYINT && declared.id < TYPE_INT))
            return fail(error, ERROR_FATAL, "its files hold the column '%s' in another type", field->name);
        if (folder->format == FORMAT_AVRO && strpbrk(field->name, G_CSET_A_2_Z))
            return fail(error, ERROR_FATAL, "its files spell the column '%s' with capitals", field->name);
    }
    return true;
}

static bool try_file(const Folder *folder, const DataFile *file, bool is_first, GError **error)
{
    /* Shows too that we may read the files. */
    const FormatId format = is_first ? data_file_format(folder->listing, file, error) : folder->format;
    /* A fault in one that we published is left for the export to find. */
    if (!format || file->recorded)
        return format != FORMAT_UNSET;
    if (format != folder->format)
        return fail(error, ERROR_FATAL, "its file '%s' is %s", file->name, format_get(format)->name);
    if (format_has_text_style(format))
        return !g_str_has_suffix(file->name, ".lzo") && !g_str_has_suffix(file->name, ".lzo_deflate")
                   ? true
                   : fail(error, ERROR_FATAL, "it is compressed with LZO");
    g_autoptr(Schema) in_file = NULL;
    g_autoptr(Reader) reader =
        data_file_open(folder->listing, file, format, &(ReaderOptions){0}, NULL, &in_file, error);
    return reader && check_types(in_file, folder, error);
}

typedef struct {
    const Folder *folder;
    unsigned first; /* The first file with any bytes. */
} Trial;

static bool try_file_at(void *trial, unsigned index, GError **error)
{
    const Trial *self = trial;
    const DataFile *file = self->folder->files->pdata[index];
    if (file->entry.length > 0)
        return try_file(self->folder, file, index == self->first, error);
    return self->folder->format == FORMAT_TEXT || file->recorded || fail(error, ERROR_FATAL, "it has an empty file");
}

/* Each may have had another writer. */
static bool try_files(const Folder *folder, GError **error)
{
    const GPtrArray *files = folder->files;
    Trial trial = {.folder = folder};
    while (trial.first < files->len && ((const DataFile *)files->pdata[trial.first])->entry.length == 0)
        trial.first++;
    return run_steps(folder->listing->location->storage, files->len, try_file_at, &trial, error);
}

static Folder *open_folder(const Site *site, const HiveTarget *hive, const HiveTable *place, GError **error)
{
    FileLayout layout = {0};
    if (!find_layout(place, &layout, error))
        return NULL;
    if (hive_folder_is_local(place->location) && !hive_session_server(hive_target_session(hive))->is_this_host) {
        fail(error, ERROR_FATAL, "its files are on the server's own disk");
        return NULL;
    }
    g_autoptr(Schema) columns = hive_table_schema(hive_target_table(hive), layout.format, NULL);
    if (!columns || strpbrk(hive_folder_path(place->location), "*?[{\\")) {
        fail(error, ERROR_FATAL, columns ? "its location may be a pattern" : "a column is nested, or has a rare type");
        return NULL;
    }
    g_autoptr(Folder) folder = folder_list(place->location, site, error);
    if (!folder)
        return NULL;
    folder->columns = g_steal_pointer(&columns);
    folder->format = layout.format;
    folder->text = layout.text;
    folder->is_hives = true;
    const bool is_flat = folder->listing->keys->len == 0 || fail(error, ERROR_FATAL, "its files lie in subfolders");
    return is_flat && try_files(folder, error) ? g_steal_pointer(&folder) : NULL;
}

static Folder *open_partition(const Site *site, const HiveTarget *hive, const Schema *keys, const char *name,
                              GHashTable *locations, GError **error)
{
    g_autoptr(HiveTable) partition = NULL;
    if (!hive_partition_describe(hive_target_session(hive), hive_target_name(hive), keys, name, &partition, error))
        return NULL;
    if (!partition) {
        fail(error, ERROR_FATAL, "Hive does not describe its partition %s", name);
        return NULL;
    }
    /* Asked for 01 of a number, Hive describes 1. */
    if (!g_hash_table_add(locations, g_strdup(partition->location))) {
        fail(error, ERROR_FATAL, "Hive gives its partition %s the location of another", name);
        return NULL;
    }
    Folder *folder =
        inherit(partition, hive_target_table(hive), error) ? open_folder(site, hive, partition, error) : NULL;
    if (!folder)
        return NULL;
    g_auto(GStrv) levels = g_strsplit(name, "/", -1);
    folder->values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (size_t i = 0; i < keys->count; i++) {
        schema_add_copy(folder->keys, &keys->fields[i]);
        g_autofree char *value = partition_name_value(levels[i]);
        g_hash_table_insert(folder->values, g_strdup(keys->fields[i].name),
                            g_str_equal(value, HIVE_NULL_PARTITION) ? NULL : padding_apply(&keys->fields[i], value));
    }
    return folder;
}

GPtrArray *hive_files_find(const Site *site, const HiveTarget *hive, const Schema *keys, const GPtrArray *partitions,
                           GError **error)
{
    const HiveTable *table = hive_target_table(hive);
    if (!find_layout(table, &(FileLayout){0}, error))
        return NULL;
    for (size_t i = 0; i < keys->count; i++) {
        if (!hive_is_plain_name(keys->fields[i].name)) {
            fail(error, ERROR_FATAL, "its key '%s' has an unusual name", keys->fields[i].name);
            return NULL;
        }
    }
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func((GDestroyNotify)folder_free);
    g_autoptr(GHashTable) locations = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = 0; i < (partitions ? partitions->len : 1); i++) {
        Folder *folder = partitions ? open_partition(site, hive, keys, partitions->pdata[i], locations, error)
                                    : open_folder(site, hive, table, error);
        if (!folder)
            return NULL;
        g_ptr_array_add(folders, folder);
    }
    return g_steal_pointer(&folders);
}
