#include "agent/run/publish/history.h"

#include "agent/run/publish/steps.h"

#include <inttypes.h>

#define COMMITS_KEPT 100

/* Zero for any other entry. */
static uint64_t commit_number(const Entry *entry)
{
    guint64 number = 0;
    if (entry->is_folder && entry->name[0] != '0')
        g_ascii_string_to_unsigned(entry->name, 10, 1, G_MAXINT64 - 1, &number, NULL);
    return number;
}

const Entry *history_find_head(const GPtrArray *entries, uint64_t *out_number)
{
    const Entry *head = NULL;
    *out_number = 0;
    for (unsigned i = 0; i < entries->len; i++) {
        const uint64_t number = commit_number(entries->pdata[i]);
        if (number > *out_number) {
            head = entries->pdata[i];
            *out_number = number;
        }
    }
    return head;
}

char *history_folder(const char *state_folder, uint64_t number)
{
    return g_strdup_printf("%s/%" PRIu64, state_folder, number);
}

Record *history_read(Storage *storage, const char *commit_folder, GError **error)
{
    g_autofree char *path = path_in(commit_folder, RECORD_FILE);
    g_autoptr(GBytes) json = storage_read_all(storage, path, error);
    Record *record = json ? record_from_json(json, error) : NULL;
    if (json && !record)
        storage_blame(storage, "use the commit record", path, error);
    return record;
}

static void copy_last_commit(void *job, void *number, void *last_commits)
{
    g_hash_table_insert(last_commits, g_strdup(job), number);
}

static gboolean has_number(G_GNUC_UNUSED void *job, void *number, void *wanted)
{
    return number == wanted;
}

void history_extend(const GPtrArray *entries, const Record *kept, uint64_t number, Record *record)
{
    if (kept)
        g_hash_table_foreach(kept->last_commits, copy_last_commit, record->last_commits);
    g_hash_table_insert(record->last_commits, g_utf8_make_valid(record->job, -1), GSIZE_TO_POINTER(number));
    for (unsigned i = 0; i < entries->len; i++) {
        const uint64_t old = commit_number(entries->pdata[i]);
        if (old > 0 && old + COMMITS_KEPT <= number &&
            !g_hash_table_find(record->last_commits, has_number, GSIZE_TO_POINTER(old)))
            g_ptr_array_add(record->retire, history_folder(STATE_FOLDER, old));
    }
}

typedef struct {
    const Location *target;
    const char *folder;
    const Record *record;
    const GPtrArray *entries;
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

bool history_finish(const Location *target, const char *commit_folder, const Record *record, const GPtrArray *entries,
                    GPtrArray *warnings, GError **error)
{
    const bool has_old = has_entry_of_run(entries, "old", record->id);
    if (!has_old && !has_entry_of_run(entries, SUCCESS_FILE, record->id) &&
        !has_entry_of_run(entries, "gone", record->id))
        return true;

    Storage *storage = target->storage;
    Commit self = {target, commit_folder, record, entries};
    g_autofree char *state_folder = g_path_get_dirname(commit_folder);
    g_autofree char *gone = path_of_run(commit_folder, "gone", record->id);
    g_autofree char *success = g_strconcat(SUCCESS_FILE "-", record->id, NULL);
    if (!storage_sync_folder(storage, state_folder, error) || (has_old && !retire_all(&self, gone, error)) ||
        !run_steps(storage, record->files->len, place_data_file, &self, error) ||
        !place(&self, success, SUCCESS_FILE, error) || !storage_sync_folder(storage, target->path, error))
        return false;

    g_autoptr(GError) cause = NULL;
    if (!storage_remove(storage, gone, true, &cause))
        g_ptr_array_add(warnings,
                        g_strconcat("the old data is out of view but still takes room: ", cause->message, NULL));
    return true;
}
