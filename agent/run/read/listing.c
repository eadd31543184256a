#include "agent/run/read/listing.h"

#include "agent/hive/partition_names.h"
#include "agent/run/publish/dataset.h"
#include "agent/run/publish/steps.h"
#include "agent/run/read/commits.h"

#define HADOOP_WORK_FOLDER "_temporary"
#define LOSS_HINT "\nhint: run its job again, or read the files one by one"

static void data_file_free(void *data)
{
    DataFile *self = data;
    g_free(self->name);
    g_free(self->path);
    g_hash_table_unref(self->keys);
    g_free(self);
}

/* Hive leaves a "%" that starts no escape as it is. */
static char *unescape(const char *start, const char *end)
{
    char *text = g_uri_unescape_segment(start, end, NULL);
    return text ? text : g_strndup(start, (size_t)(end - start));
}

static void add_key(Listing *self, DataFile *file, const char *folder)
{
    const char *equals = strchr(folder, '=');
    g_autofree char *raw_key = unescape(folder, equals);
    char *key = g_utf8_make_valid(raw_key, -1);
    if (!g_ptr_array_find_with_equal_func(self->keys, key, g_str_equal, NULL))
        g_ptr_array_add(self->keys, g_strdup(key));
    const char *value = equals + 1;
    g_hash_table_replace(file->keys, key,
                         g_str_equal(value, HIVE_NULL_PARTITION) ? NULL : unescape(value, value + strlen(value)));
}

static void add_file(Listing *self, const char *name, const char *path, const Entry *entry)
{
    DataFile *file = g_new(DataFile, 1);
    *file = (DataFile){.name = g_strdup(name), .path = g_strdup(path), .entry = *entry};
    file->entry.name = NULL;
    file->keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_auto(GStrv) parts = g_strsplit(name, "/", -1);
    for (char **part = parts; part[0] && part[1]; part++)
        add_key(self, file, *part);
    g_ptr_array_add(self->files, file);
}

static bool is_hidden(const Entry *entry)
{
    return entry->name[0] == '.' || (entry->name[0] == '_' && !is_partition_folder(entry));
}

/* `prefix` is empty, or ends with a slash. */
static bool add_folder(Listing *self, const char *folder, const char *prefix, GError **error)
{
    g_autoptr(GPtrArray) entries = storage_list(self->location->storage, folder, error);
    if (!entries)
        return false;
    if (entries_find(entries, HADOOP_WORK_FOLDER) && !self->success)
        return fail(error, ERROR_FATAL,
                    "'%s' is half written: it holds '%s" HADOOP_WORK_FOLDER "' and no " SUCCESS_FILE "\n"
                    "hint: wait for the program that writes it, or run that again",
                    self->location->url, prefix);
    for (unsigned i = 0; i < entries->len; i++) {
        const Entry *entry = entries->pdata[i];
        if (is_hidden(entry))
            continue;
        g_autofree char *path = g_build_path("/", folder, entry->name, NULL);
        g_autofree char *name = g_strconcat(prefix, entry->name, entry->is_folder ? "/" : NULL, NULL);
        if (!entry->is_folder)
            add_file(self, name, path, entry);
        else if (!is_partition_folder(entry))
            return fail(error, ERROR_FATAL,
                        "'%s' holds the folder '%s', which is not named key=value\n"
                        "hint: read that folder by itself, or move it away",
                        self->location->url, name);
        else if (!add_folder(self, path, name, error))
            return false;
    }
    return true;
}

static bool find_success(Listing *self, GError **error)
{
    g_autofree char *path = path_in(self->location->path, SUCCESS_FILE);
    g_autoptr(GError) cause = NULL;
    self->success = storage_status(self->location->storage, path, &cause);
    if (self->success || error_is(cause, ERROR_NOT_FOUND))
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

/* _SUCCESS is the first to go and the last to come when data is published. So it is looked at before the files, and
 * again after them. */
static Listing *list_files(const Location *location, GError **error)
{
    g_autoptr(Entry) entry = storage_status(location->storage, location->path, error);
    if (!entry)
        return NULL;
    g_autoptr(Listing) self = g_new(Listing, 1);
    *self = (Listing){
        .location = location,
        .files = g_ptr_array_new_with_free_func(data_file_free),
        .keys = g_ptr_array_new_with_free_func(g_free),
        .missing = g_ptr_array_new(),
        .is_folder = entry->is_folder,
        .records = g_ptr_array_new_with_free_func((GDestroyNotify)record_free),
    };
    if (!self->is_folder)
        add_file(self, strrchr(location->path, '/') + 1, location->path, entry);
    else if (!find_success(self, error) || !add_folder(self, location->path, "", error))
        return NULL;
    return g_steal_pointer(&self);
}

Listing *listing_take(const Location *location, GError **error)
{
    g_autoptr(Listing) self = list_files(location, error);
    if (!self)
        return NULL;
    g_autofree char *folder = self->is_folder ? g_strdup(location->path) : g_path_get_dirname(location->path);
    const bool may_be_ours = self->is_folder || g_str_has_prefix(strrchr(location->path, '/'), "/part-");
    return !may_be_ours || commits_describe(self, folder, error) ? g_steal_pointer(&self) : NULL;
}

static bool is_same_entry(const Entry *a, const Entry *b)
{
    return a && b ? a->id == b->id && a->modified_ms == b->modified_ms && a->length == b->length : a == b;
}

bool listing_check_unchanged(const Listing *self, GError **error)
{
    g_autoptr(Listing) now = list_files(self->location, error);
    if (!now)
        return false;
    bool same = is_same_entry(self->success, now->success) && self->files->len == now->files->len;
    for (unsigned i = 0; same && i < self->files->len; i++) {
        const DataFile *before = self->files->pdata[i];
        const DataFile *after = now->files->pdata[i];
        same = g_str_equal(before->name, after->name) && is_same_entry(&before->entry, &after->entry);
    }
    return same ||
           fail(error, ERROR_FATAL, "'%s' changed while it was being read\nhint: try again", self->location->url);
}

bool listing_check_files(const Listing *self, GError **error)
{
    return self->missing->len == 0 || fail(error, ERROR_FATAL, "'%s' has lost '%s' since it was published" LOSS_HINT,
                                           self->location->url, (const char *)self->missing->pdata[0]);
}

bool listing_check_size(const Listing *self, GError **error)
{
    uint64_t bytes = 0;
    for (unsigned i = 0; i < self->files->len; i++)
        bytes += ((const DataFile *)self->files->pdata[i])->entry.length;
    return !self->head || !self->is_folder || bytes >= self->head->totals.bytes ||
           fail(error, ERROR_FATAL,
                "'%s' has %" G_GUINT64_FORMAT " bytes, fewer than the %" G_GUINT64_FORMAT
                " that were published" LOSS_HINT,
                self->location->url, bytes, self->head->totals.bytes);
}

void listing_add_keys(const Listing *self, Schema *schema)
{
    for (size_t i = 0; self->head && i < self->head->partitions->count; i++)
        schema_add_copy(schema, &self->head->partitions->fields[i]);
    for (unsigned i = 0; i < self->keys->len; i++)
        if (!schema_has_name(schema, self->keys->pdata[i]))
            schema_add(schema, self->keys->pdata[i], (Type){.id = TYPE_STRING}, NULL);
}

void listing_free(Listing *self)
{
    g_ptr_array_unref(self->files);
    g_ptr_array_unref(self->keys);
    g_ptr_array_unref(self->missing);
    g_clear_pointer(&self->success, entry_free);
    g_ptr_array_unref(self->records);
    g_free(self);
}
