/* What publishing is on every file system. A Protocol supplies the rest. */
#include "agent/run/publish/publisher_private.h"

#include "agent/storage/s3/s3.h"
#include "agent/storage/source.h"

#include <xxhash.h>

/* Notes the target's mode, or else the folders that the lock is about to make. */
static bool look_at_target(Publisher *self, GError **error)
{
    g_autoptr(GError) cause = NULL;
    self->folder = storage_status(self->storage, self->target->path, &cause);
    if (self->folder) {
        self->folder_mode = shared_folder_mode(self->folder);
        return self->folder->is_folder ||
               fail(error, ERROR_FATAL, "the target '%s' is a file\nhint: name a folder", self->target->url);
    }
    if (!error_is(cause, ERROR_NOT_FOUND)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    g_autofree char *path = g_strdup(self->target->path);
    for (bool exists = storage_is_s3(self->storage); !exists && !g_str_equal(path, "/");) {
        g_ptr_array_add(self->made, path);
        path = g_path_get_dirname(path);
        if (!look_for(self->storage, path, &exists, error))
            return false;
    }
    return true;
}

Publisher *publisher_new(const Location *target)
{
    Publisher *self = g_new(Publisher, 1);
    *self = (Publisher){
        .protocol = storage_is_s3(target->storage) ? &upload_protocol : &rename_protocol,
        .target = target,
        .storage = target->storage,
        .id = random_id(),
        .state_folder = path_in(target->path, STATE_FOLDER),
        .made = g_ptr_array_new_with_free_func(g_free),
        .folder_mode = DEFAULT_MODE,
        .warnings = g_ptr_array_new_with_free_func(g_free),
    };
    return self;
}

Publisher *publisher_look(const Location *target, GError **error)
{
    g_autoptr(Publisher) self = publisher_new(target);
    self->only_looks = true;
    if (look_at_target(self, error))
        self->history = history_open(self->storage, self->state_folder, error);
    return self->history ? g_steal_pointer(&self) : NULL;
}

Publisher *publisher_lock(const Location *target, GError **error)
{
    g_autoptr(Publisher) self = publisher_new(target);
    return look_at_target(self, error) && self->protocol->lock(self, error) ? g_steal_pointer(&self) : NULL;
}

static void mark_unsettled_state(const Publisher *self)
{
    const bool is_cut_short = self->state.head_is_unsettled && self->head->kind != COMMIT_COMPACTION;
    JobState *state = is_cut_short ? g_hash_table_lookup(self->head->states, self->head->job) : NULL;
    if (state)
        state->is_unsettled = true;
}

static bool read_head(void *publisher, unsigned index, GError **error)
{
    Publisher *self = publisher;
    if (index > 0)
        return self->protocol->look_ahead(self, error);
    self->head = history_record(self->history, self->history->head, error);
    return self->head != NULL;
}

const TargetState *publisher_recover(Publisher *self, GError **error)
{
    const bool looks_ahead = !self->only_looks && self->protocol->look_ahead;
    if (self->history->head > 0 && !run_steps(self->storage, looks_ahead ? 2 : 1, read_head, self, error))
        return NULL;
    self->state.head = self->head;
    if (!(self->only_looks ? publisher_look_at_head : self->protocol->recover)(self, error))
        return NULL;
    mark_unsettled_state(self);
    if (!self->entries)
        self->entries = (self->only_looks ? list_if_present : storage_list)(self->storage, self->target->path, error);
    if (!self->entries || !inventory_find_data_file(self->target, self->entries, &self->data_file, error))
        return NULL;
    self->state.data_file = self->data_file;
    self->state.was_changed = self->head && inventory_differs(self->entries, self->head);
    return &self->state;
}

bool publisher_begin(Publisher *self, PublishMode mode, const char *partition, GError **error)
{
    self->mode = mode;
    self->partition = g_strdup(partition);
    g_autoptr(GPtrArray) retire = g_ptr_array_new_with_free_func(g_free);
    if (!publisher_choose_retired(self, self->entries, retire, error))
        return false;
    if ((mode == PUBLISH_APPEND || partition) && self->state.was_changed)
        g_ptr_array_add(self->warnings,
                        g_strdup("something else has added or deleted files in the target since the last "
                                 "run, so its totals start again from the files that are there; rows that were deleted "
                                 "are not read again"));
    if (self->only_looks)
        return publisher_check_writable(self, error);
    self->staging = path_of_run(self->state_folder, "tmp", self->id);
    return self->protocol->begin(self, error);
}

void publisher_stage_aside(Publisher *self, bool is_wanted)
{
    self->stages_aside = is_wanted;
}

void publisher_hold_small_files(Publisher *self, Cancel *cancel)
{
    if (self->protocol != &rename_protocol || self->storage->driver->is_posix)
        return;
    self->held = held_files_new(self->storage);
    self->cancel = cancel;
}

size_t publisher_sink_bytes(const Publisher *self)
{
    return self->protocol->sink_bytes;
}

GBytes *publisher_read_attachment(Publisher *self, const char *job, GError **error)
{
    g_autofree char *path = self->head ? history_attachment(self->history, self->head, job) : NULL;
    if (!path)
        return g_bytes_new(NULL, 0);
    const StagedFile *file = ((const JobState *)g_hash_table_lookup(self->head->states, job))->attachment;
    g_autoptr(GBytes) bytes = storage_read(self->storage, path, 0, MIN(file->length, G_MAXINT), error);
    if (!bytes || XXH3_64bits(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) == file->checksum)
        return g_steal_pointer(&bytes);
    fail(error, ERROR_FATAL, "it is damaged\nhint: restore it, or load the target afresh with 'run --reload'");
    storage_blame(self->storage, "use", path, error);
    return NULL;
}

GPtrArray *publisher_list_files(Publisher *self, GError **error)
{
    GPtrArray *files = inventory_list(self->target, NULL, error);
    if (!files || !self->head)
        return files;
    uint64_t bytes = 0;
    for (unsigned i = 0; i < files->len; i++)
        bytes += ((const StagedFile *)files->pdata[i])->length;
    self->state.was_changed |= files->len != self->head->totals.files || bytes != self->head->totals.bytes;
    return files;
}

bool publisher_describe_files(Publisher *self, GPtrArray *files, GError **error)
{
    return history_describe_files(self->history, files, error);
}

Source *publisher_open_file(Publisher *self, const StagedFile *file)
{
    g_autofree char *path =
        file->staged_name ? path_in(self->staging, file->staged_name) : path_in(self->target->path, file->final_name);
    return storage_source_new(self->storage, path, file->length);
}

Sink *publisher_stage(Publisher *self, unsigned task, StagedFile *file, const char *extension, Cancel *cancel,
                      GError **error)
{
    g_free(file->staged_name);
    file->staged_name = g_strdup_printf("%s-%03u-%05d%s", self->id, task, g_atomic_int_add(&self->files_staged, 1),
                                        self->name_ending ? self->name_ending : "");
    Sink *sink = self->only_looks ? discarding_sink_new() : self->protocol->stage(self, file, extension, cancel, error);
    if (sink)
        return staged_sink_new(sink, file);
    explain_lost_staging(error);
    return NULL;
}

bool publisher_check_size(const Publisher *self, GBytes *json, GError **error)
{
    return g_bytes_get_size(json) <= STORAGE_READ_ALL_LIMIT ||
           fail(error, ERROR_FATAL, "'%s' has too many files to change in one commit\nhint: delete some first",
                self->target->url);
}

bool publisher_commit(Publisher *self, Record *record, GError **error)
{
    const JobState *state = record->state && record->state->attachment ? record->state : NULL;
    if (state)
        state->attachment->staged_name = g_strconcat(self->id, "-0", NULL);
    if (!publisher_complete_record(self, record, error))
        return false;
    char *text = record_to_json(record);
    g_autoptr(GBytes) json = g_bytes_new_take(text, strlen(text));
    /* Finishing works from the record as any other run would read it. */
    g_autoptr(Record) stored = publisher_check_size(self, json, error) ? record_from_json(json, error) : NULL;
    if (!stored || !self->protocol->commit(self, stored, json, state, error))
        return false;
    self->committed = g_steal_pointer(&stored);
    g_clear_pointer(&self->staging, g_free);
    return true;
}

bool publisher_finish(Publisher *self, GError **error)
{
    return self->protocol->finish(self, error);
}

bool publisher_settle(Publisher *self, GError **error)
{
    return (!self->committed && !self->head) || self->protocol->settle(self, error);
}

const GPtrArray *publisher_warnings(const Publisher *self)
{
    return self->warnings;
}

void publisher_free(Publisher *self)
{
    if (!self->only_looks)
        self->protocol->clean_up(self);
    g_free(self->id);
    g_free(self->state_folder);
    g_clear_pointer(&self->folder, entry_free);
    g_ptr_array_unref(self->made);
    g_ptr_array_unref(self->warnings);
    g_clear_pointer(&self->history, history_free);
    g_clear_pointer(&self->entries, g_ptr_array_unref);
    g_clear_pointer(&self->head, record_free);
    g_clear_pointer(&self->held, held_files_free);
    g_free(self->data_file);
    g_free(self->partition);
    g_free(self->name_ending);
    g_free(self->staging);
    g_clear_pointer(&self->committed, record_free);
    g_free(self);
}
