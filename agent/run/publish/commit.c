/* From staged files to the one rename that commits them. */
#include "agent/run/publish/publisher_private.h"

typedef struct {
    Publisher *publisher;
    const Record *record;
    GBytes *json;
    const char *ready;
    const JobState *state;    /* NULL unless it has an attachment. */
    GPtrArray *state_entries; /* Of the state folder, once ready-ID is there. */
} Closing;

static bool upload(const Publisher *self, const char *name, GBytes *content, GError **error)
{
    g_autofree char *path = path_in(self->staging, name);
    size_t size = 0;
    const void *data = content ? g_bytes_get_data(content, &size) : NULL;
    return write_small_file_until(self->cancel, self->storage, path, data ? data : "", size, error);
}

enum { UPLOAD_RECORD, UPLOAD_SUCCESS, UPLOAD_ATTACHMENT, UPLOAD_FIRST_HELD };

static bool upload_small_file(void *closing, unsigned index, GError **error)
{
    const Closing *self = closing;
    const Publisher *publisher = self->publisher;
    if (index == UPLOAD_RECORD)
        return upload(publisher, RECORD_FILE, self->json, error);
    if (index == UPLOAD_ATTACHMENT)
        return !self->state || upload(publisher, self->state->attachment->staged_name, self->state->content, error);
    if (index == UPLOAD_SUCCESS) {
        g_autofree char *success = g_strconcat(SUCCESS_FILE "-", publisher->id, NULL);
        return upload(publisher, success, NULL, error);
    }
    const StagedFile *file = self->record->files->pdata[index - UPLOAD_FIRST_HELD];
    g_autofree char *path = path_in(publisher->staging, file->staged_name);
    GBytes *content = held_files_find(publisher->held, path);
    return !content || upload(publisher, file->staged_name, content, error);
}

static bool make_durable(const Publisher *self, const char *ready, GError **error)
{
    for (unsigned i = 0; i < self->made->len; i++) {
        g_autofree char *parent = g_path_get_dirname(self->made->pdata[i]);
        if (!storage_sync_folder(self->storage, parent, error))
            return false;
    }
    return storage_sync_folder(self->storage, ready, error) &&
           (self->head || storage_sync_folder(self->storage, self->target->path, error));
}

static bool check_staged(const GPtrArray *entries, const char *name, uint64_t length, GError **error)
{
    const Entry *entry = entries_find(entries, name);
    return (entry && entry->length == length) ||
           fail(error, ERROR_NOT_FOUND, "the staged file '%s' is missing or cut short", name);
}

/* A write can bring a deleted tmp-ID back without its earlier files. Nothing writes to ready-ID. */
static bool check_whole(const Closing *self, const GPtrArray *entries, GError **error)
{
    const char *id = self->record->id;
    if (!has_entry_of_run(entries, "old", id) || !has_entry_of_run(entries, "todo", id) ||
        !has_entry_of_run(entries, SUCCESS_FILE, id))
        return fail(error, ERROR_NOT_FOUND, "part of this run's staging is missing");
    for (unsigned i = 0; i < self->record->files->len; i++) {
        const StagedFile *file = self->record->files->pdata[i];
        if (!check_staged(entries, file->staged_name, file->length, error))
            return false;
    }
    const StagedFile *attachment = self->state ? self->state->attachment : NULL;
    if (attachment && !check_staged(entries, attachment->staged_name, attachment->length, error))
        return false;
    return check_staged(entries, RECORD_FILE, g_bytes_get_size(self->json), error);
}

/* They only take room, so a failure here stops nothing. */
static void discard_failed_attempts(const Closing *self, const GPtrArray *entries)
{
    g_autoptr(GHashTable) kept = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < self->record->files->len; i++)
        g_hash_table_add(kept, ((StagedFile *)self->record->files->pdata[i])->staged_name);
    if (self->state)
        g_hash_table_add(kept, self->state->attachment->staged_name);
    for (unsigned i = 0; i < entries->len; i++) {
        const char *name = ((const Entry *)entries->pdata[i])->name;
        g_autofree char *path = path_in(self->ready, name);
        if (g_str_has_prefix(name, self->record->id) && !g_hash_table_contains(kept, name))
            storage_remove(self->publisher->storage, path, false, NULL);
    }
}

static bool list_after_closing(void *closing, unsigned index, GError **error)
{
    Closing *self = closing;
    Publisher *publisher = self->publisher;
    if (index == 0)
        return (publisher->closed_entries = storage_list(publisher->storage, self->ready, error)) != NULL;
    return (self->state_entries = storage_list(publisher->storage, publisher->state_folder, error)) != NULL;
}

static bool close_staging(Closing *closing, GError **error)
{
    Publisher *self = closing->publisher;
    const unsigned uploads = UPLOAD_FIRST_HELD + (self->held ? closing->record->files->len : 0);
    if (!run_steps(self->storage, uploads, upload_small_file, closing, error) ||
        !move_once(self->storage, self->staging, closing->ready, NULL, error) ||
        !run_steps(self->storage, 2, list_after_closing, closing, error) ||
        !check_whole(closing, self->closed_entries, error))
        return false;
    discard_failed_attempts(closing, self->closed_entries);
    return make_durable(self, closing->ready, error);
}

static bool check_head_unchanged(const Publisher *self, const GPtrArray *entries, GError **error)
{
    uint64_t number = 0;
    const Entry *head = history_find_head(entries, &number);
    if (number != self->history->head || (head && head->id != entries_find(self->history->entries, head->name)->id))
        return lock_report_takeover(self->target, error);
    /* A local disk reuses the ids of deleted folders. */
    if (!head || (head->id != 0 && !self->storage->driver->is_posix))
        return true;
    g_autofree char *folder = history_folder(self->state_folder, number);
    g_autoptr(Record) record = history_read(self->storage, folder, error);
    return record && (g_str_equal(record->id, self->head->id) || lock_report_takeover(self->target, error));
}

/* With ready-ID gone no late request can commit it, so what the next folder holds is the last word. */
static bool resolve_doubt(const Publisher *self, const char *next, const GError *doubt, GError **error)
{
    g_autofree char *ready = g_strconcat("ready-", self->id, NULL);
    g_autoptr(GError) cause = NULL;
    g_autoptr(Record) found = NULL;
    const bool is_gone = discard_staging(self->storage, self->state_folder, ready, &cause);
    if (is_gone)
        found = history_read(self->storage, next, &cause);
    if (found)
        return g_str_equal(found->id, self->id) || lock_report_takeover(self->target, error);
    if (is_gone && error_is(cause, ERROR_NOT_FOUND))
        return fail(error, error_is(doubt, ERROR_OUTCOME_UNKNOWN) ? ERROR_RETRY : doubt->code, "%s", doubt->message);
    return fail(error, ERROR_OUTCOME_UNKNOWN, COMMIT_IN_DOUBT "%s", cause->message);
}

static bool rename_to_next(const Publisher *self, const char *ready, GError **error)
{
    g_autofree char *next = history_folder(self->state_folder, self->history->head + 1);
    g_autoptr(GError) doubt = NULL;
    if (storage_rename(self->storage, ready, next, &doubt))
        return true;
    /* A passing fault should not cost the whole read. */
    if (error_is_transient(doubt))
        move_once(self->storage, ready, next, NULL, NULL);
    return resolve_doubt(self, next, doubt, error) || explain_lost_staging(error);
}

bool renames_commit(Publisher *self, const Record *record, GBytes *json, const JobState *state, GError **error)
{
    g_autofree char *ready = path_of_run(self->state_folder, "ready", self->id);
    Closing closing = {self, record, json, ready, state, NULL};
    const bool is_closed = close_staging(&closing, error);
    g_autoptr(GPtrArray) entries = closing.state_entries;
    if (!is_closed)
        return explain_lost_staging(error);
    return check_head_unchanged(self, entries, error) && rename_to_next(self, ready, error);
}
