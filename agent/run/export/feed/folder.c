#include "agent/run/export/feed/folder.h"

#include "agent/hive/partition_names.h"
#include "agent/run/publish/steps.h"

#define SQOOP_LARGE_OBJECTS "_lob"

Folder *folder_list(const char *path, const Site *site, GError **error)
{
    g_autoptr(Folder) self = g_new0(Folder, 1);
    self->files = g_ptr_array_new();
    self->keys = schema_new();
    self->location = location_open(path, site, error);
    self->listing = self->location ? listing_take(self->location, error) : NULL;
    if (!self->listing || !listing_check_files(self->listing, error) || !listing_check_size(self->listing, error))
        return NULL;
    g_ptr_array_extend(self->files, self->listing->files, NULL, NULL);
    return g_steal_pointer(&self);
}

static bool pick_partition(Folder *self, const Pair *pair, GError **error)
{
    const Field *key = self->keys->fields, *end = key + self->keys->count;
    while (key < end && g_ascii_strcasecmp(key->name, pair->name) != 0 && !g_str_equal(key->source_name, pair->name))
        key++;
    if (key == end)
        return fail(error, ERROR_NOT_FOUND, "'%s' has no folders named %s=...\nhint: check the job's 'partition'",
                    self->location->url, pair->name);
    const char *wanted = g_str_equal(pair->value, HIVE_NULL_PARTITION) ? NULL : pair->value;
    unsigned kept = 0;
    for (unsigned i = 0; i < self->files->len; i++) {
        DataFile *file = self->files->pdata[i];
        if (g_strcmp0(g_hash_table_lookup(file->keys, key->name), wanted) == 0)
            self->files->pdata[kept++] = file;
    }
    g_ptr_array_set_size(self->files, (int)kept);
    return kept > 0 ||
           fail(error, ERROR_NOT_FOUND, "'%s' has no file in the partition %s=%s\nhint: check the job's 'partition'",
                self->location->url, key->name, pair->value);
}

static bool follow_record(Folder *self, const Job *job, GError **error)
{
    const Record *head = self->listing->head;
    self->columns = schema_ref(head->schema);
    self->format = head->layout.format;
    self->text = head->layout.text;
    return !job->format || job->format == self->format ||
           fail(error, ERROR_FATAL, "'%s' holds %s files, but the job says %s\nhint: remove 'format'",
                self->location->url, format_get(self->format)->name, format_get(job->format)->name);
}

/* The files hold only references to such values, which would pass for the values. */
static bool check_no_large_objects(const Folder *self, GError **error)
{
    g_autofree char *path = path_in(self->location->path, SQOOP_LARGE_OBJECTS);
    bool found = false;
    if (self->listing->is_folder && !look_for(self->location->storage, path, &found, error))
        return false;
    return !found || fail(error, ERROR_FATAL,
                          "'%s' keeps large values apart, in Sqoop's " SQOOP_LARGE_OBJECTS ", which cannot be read\n"
                          "hint: import the table again with this program, which keeps them in the files",
                          self->location->url);
}

/* Hadoop takes a path for a pattern, as in DIR/part-*. The whole folder is listed, so that its record still counts. */
static Folder *list_matches(const char *path, const Site *site, GError **error)
{
    g_autofree char *pattern = g_path_get_basename(path);
    g_autoptr(GError) cause = NULL;
    Folder *self = folder_list(path, site, &cause);
    if (self || !error_is(cause, ERROR_NOT_FOUND) || !strpbrk(pattern, "*?")) {
        if (cause)
            g_propagate_error(error, g_steal_pointer(&cause));
        return self;
    }
    g_autofree char *parent = g_strndup(path, (size_t)(g_strrstr(path, pattern) - path));
    self = folder_list(*parent ? parent : ".", site, error);
    for (unsigned i = self ? self->files->len : 0; i-- > 0;) {
        const char *name = ((const DataFile *)self->files->pdata[i])->name;
        g_autofree char *first = g_strndup(name, strcspn(name, "/"));
        if (!g_pattern_match_simple(pattern, first))
            g_ptr_array_remove_index(self->files, i);
    }
    return self;
}

Folder *folder_open(const Job *job, const Site *site, GError **error)
{
    g_autoptr(Folder) self = list_matches(job->export_dir, site, error);
    if (!self)
        return NULL;
    if (self->files->len == 0) {
        fail(error, ERROR_NOT_FOUND, "'%s' holds no data file%s\nhint: check 'export-dir'", self->location->url,
             self->listing->files->len > 0 ? " that matches" : "");
        return NULL;
    }
    listing_add_keys(self->listing, self->keys);
    for (unsigned i = 0; i < job->partition_count; i++)
        if (!pick_partition(self, &job->partition[i], error))
            return NULL;
    const bool usable = self->listing->head ? follow_record(self, job, error) : check_no_large_objects(self, error);
    return usable ? g_steal_pointer(&self) : NULL;
}

void folder_free(Folder *self)
{
    g_ptr_array_unref(self->files);
    schema_unref(self->keys);
    g_clear_pointer(&self->columns, schema_unref);
    g_clear_pointer(&self->values, g_hash_table_unref);
    g_clear_pointer(&self->listing, listing_free);
    g_clear_pointer(&self->location, location_free);
    g_free(self);
}
