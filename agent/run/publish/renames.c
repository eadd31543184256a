/* The steps around the commit, where a rename is atomic. docs/guarantees.md gives the reason for each. */
#include "agent/run/publish/publisher_private.h"

static bool lock(Publisher *self, GError **error)
{
    GPtrArray *entries = NULL;
    self->lock = lock_take(self->target, self->state_folder, self->folder_mode, self->id, &entries, error);
    if (self->lock)
        self->history = history_from_listing(self->storage, self->state_folder, entries);
    return self->lock != NULL;
}

static bool look_ahead(Publisher *self, GError **error)
{
    self->head_entries = storage_list(self->storage, history_commit_folder(self->history, self->history->head), error);
    self->entries = self->head_entries ? storage_list(self->storage, self->target->path, error) : NULL;
    return self->entries != NULL;
}

static bool finish_head(Publisher *self, GError **error)
{
    self->state.head_is_unsettled = has_entry_of_run(self->head_entries, "todo", self->head->id);
    if (history_is_finished(self->head, self->head_entries))
        return true;
    g_clear_pointer(&self->entries, g_ptr_array_unref);
    const char *folder = history_commit_folder(self->history, self->history->head);
    return history_finish(self->target, folder, self->head, self->head_entries, self->warnings, error);
}

/* This is what stops a paused run from committing later. */
static bool discard_other_runs(Publisher *self, GError **error)
{
    const GPtrArray *entries = self->history->entries;
    for (unsigned i = 0; i < entries->len; i++) {
        const char *name = ((const Entry *)entries->pdata[i])->name;
        if ((g_str_has_prefix(name, "tmp-") || g_str_has_prefix(name, "ready-")) &&
            !discard_staging(self->storage, self->state_folder, name, error))
            return false;
    }
    return true;
}

static bool recover(Publisher *self, GError **error)
{
    return (!self->head || finish_head(self, error)) && discard_other_runs(self, error);
}

static bool prepare(void *publisher, unsigned index, GError **error)
{
    static const char *const kinds[] = {"old", "todo"};
    const Publisher *self = publisher;
    if (index == G_N_ELEMENTS(kinds))
        return !self->folder || storage_check_writable(self->storage, self->target->path, error);
    g_autofree char *path = path_of_run(self->staging, kinds[index], self->id);
    return storage_make_folder(self->storage, path, self->folder_mode, error);
}

static bool begin(Publisher *self, GError **error)
{
    return run_steps(self->storage, 3, prepare, self, error);
}

static Sink *stage(Publisher *self, const StagedFile *file, G_GNUC_UNUSED const char *extension, Cancel *cancel,
                   GError **error)
{
    g_autofree char *path = path_in(self->staging, file->staged_name);
    if (self->held && !self->stages_aside)
        return held_files_create(self->held, path, cancel);
    return storage_create(self->storage, path, cancel, error);
}

static bool finish(Publisher *self, GError **error)
{
    g_autofree char *folder = history_folder(self->state_folder, self->history->head + 1);
    return history_finish(self->target, folder, self->committed, self->closed_entries, self->warnings, error);
}

static bool settle(Publisher *self, GError **error)
{
    const Record *record = self->committed ? self->committed : self->head;
    g_autofree char *folder = history_folder(self->state_folder, self->history->head + (self->committed ? 1 : 0));
    g_autofree char *todo = path_of_run(folder, "todo", record->id);
    return storage_remove(self->storage, todo, true, error) && storage_sync_folder(self->storage, folder, error);
}

/* Whatever fails here is left to the next run. Only empty folders are removed, so no other run can lose by it. */
static void clean_up(Publisher *self)
{
    static const char *const kinds[] = {"tmp", "ready"};
    for (size_t i = 0; self->staging && i < G_N_ELEMENTS(kinds); i++) {
        g_autofree char *name = g_strconcat(kinds[i], "-", self->id, NULL);
        if (!discard_staging(self->storage, self->state_folder, name, NULL))
            break;
    }
    const bool has_no_history = !(self->history && self->history->head > 0) && !self->committed;
    if (self->lock)
        lock_release(self->lock, has_no_history);
    for (unsigned i = 0; has_no_history && i < self->made->len; i++)
        if (!storage_remove(self->storage, self->made->pdata[i], false, NULL))
            break;
    g_clear_pointer(&self->head_entries, g_ptr_array_unref);
    g_clear_pointer(&self->closed_entries, g_ptr_array_unref);
}

const Protocol rename_protocol = {
    .lock = lock,
    .look_ahead = look_ahead,
    .recover = recover,
    .begin = begin,
    .stage = stage,
    .name_files = renames_name_files,
    .commit = renames_commit,
    .finish = finish,
    .settle = settle,
    .clean_up = clean_up,
};
