/* Moves a commit's files into view. Every step may be repeated, by anyone. */
#include "agent/run/publish/history.h"

#include "agent/run/publish/steps.h"

typedef struct {
    const Location *target;
    const char *folder;
    const Record *record;
    const GPtrArray *entries;
    GPtrArray *partitions; /* The folders that files are still to go into, with their parents. */
} Commit;

static bool retire(const Commit *self, unsigned index, GError **error)
{
    g_autofree char *from = path_in(self->target->path, self->record->retire->pdata[index]);
    g_autofree char *old = path_of_run(self->folder, "old", self->record->id);
    g_autofree char *to = g_strdup_printf("%s/%u", old, index);
    return move_once(self->target->storage, from, to, old, error);
}

static bool retire_after_first(void *commit, unsigned index, GError **error)
{
    return retire(commit, index + 1, error);
}

/* The first goes alone, since it is _SUCCESS. Once old-ID is renamed, no late repeat can take a new file. */
static bool retire_all(Commit *self, const char *gone, GError **error)
{
    Storage *storage = self->target->storage;
    const unsigned count = self->record->retire->len;
    g_autofree char *old = path_of_run(self->folder, "old", self->record->id);
    if (count > 0 && !(retire(self, 0, error) && run_steps(storage, count - 1, retire_after_first, self, error)))
        return false;
    return move_once(storage, old, gone, NULL, error) &&
           (count == 0 || storage_sync_folder(storage, self->folder, error));
}

static bool place(const Commit *self, const char *staged_name, const char *final_name, GError **error)
{
    if (!entries_find(self->entries, staged_name))
        return true;
    g_autofree char *from = path_in(self->folder, staged_name);
    g_autofree char *to = path_in(self->target->path, final_name);
    g_autoptr(GError) cause = NULL;
    if (move_once(self->target->storage, from, to, NULL, &cause))
        return true;
    if (error_is(cause, ERROR_EXISTS))
        return fail(error, ERROR_FATAL,
                    "cannot publish '%s/%s': something else has taken that name\nhint: move it away, then run again",
                    self->target->url, final_name);
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

static bool place_data_file(void *commit, unsigned index, GError **error)
{
    const StagedFile *file = ((const Commit *)commit)->record->files->pdata[index];
    return place(commit, file->staged_name, file->final_name, error);
}

static GPtrArray *partitions_to_fill(const Commit *self)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 0; i < self->record->files->len; i++) {
        const StagedFile *file = self->record->files->pdata[i];
        const char *name = entries_find(self->entries, file->staged_name) ? file->final_name : "";
        for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/')) {
            g_autofree char *folder = g_strdup_printf("%s/%.*s", self->target->path, (int)(slash - name), name);
            if (!g_hash_table_contains(seen, folder)) {
                g_hash_table_add(seen, folder);
                g_ptr_array_add(folders, g_steal_pointer(&folder));
            }
        }
    }
    return folders;
}

typedef struct {
    const Commit *commit;
    unsigned mode;
} Filling;

static bool make_partition(void *context, unsigned index, GError **error)
{
    const Filling *self = context;
    return storage_make_folder(self->commit->target->storage, self->commit->partitions->pdata[index], self->mode,
                               error);
}

static bool sync_partition(void *commit, unsigned index, GError **error)
{
    const Commit *self = commit;
    return storage_sync_folder(self->target->storage, self->partitions->pdata[index], error);
}

/* Partitions get the target's mode, so that its other writers can add to them. */
static bool place_data_files(Commit *self, GError **error)
{
    Storage *storage = self->target->storage;
    const unsigned count = self->partitions->len;
    if (count > 0) {
        g_autoptr(Entry) root = storage_status(storage, self->target->path, error);
        if (!root || !run_steps(storage, count, make_partition, &(Filling){self, shared_folder_mode(root)}, error))
            return false;
    }
    return run_steps(storage, self->record->files->len, place_data_file, self, error) &&
           run_steps(storage, count, sync_partition, self, error);
}

bool history_is_finished(const Record *record, const GPtrArray *entries)
{
    return !has_entry_of_run(entries, "old", record->id) && !has_entry_of_run(entries, SUCCESS_FILE, record->id) &&
           !has_entry_of_run(entries, "gone", record->id);
}

bool history_finish(const Location *target, const char *commit_folder, const Record *record, const GPtrArray *entries,
                    GPtrArray *warnings, GError **error)
{
    const bool has_old = has_entry_of_run(entries, "old", record->id);
    Storage *storage = target->storage;
    Commit self = {target, commit_folder, record, entries, NULL};
    g_autoptr(GPtrArray) partitions = self.partitions = partitions_to_fill(&self);
    g_autofree char *state_folder = g_path_get_dirname(commit_folder);
    g_autofree char *gone = path_of_run(commit_folder, "gone", record->id);
    g_autofree char *success = g_strconcat(SUCCESS_FILE "-", record->id, NULL);
    if (!storage_sync_folder(storage, state_folder, error) || (has_old && !retire_all(&self, gone, error)) ||
        !place_data_files(&self, error) || !place(&self, success, SUCCESS_FILE, error) ||
        !storage_sync_folder(storage, target->path, error))
        return false;

    g_autoptr(GError) cause = NULL;
    if (!storage_remove(storage, gone, true, &cause))
        g_ptr_array_add(warnings,
                        g_strconcat("the old data is out of view but still takes room: ", cause->message, NULL));
    return true;
}
