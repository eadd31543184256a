#include "agent/run/status/target_status.h"

#include "agent/run/publish/history.h"
#include "agent/run/publish/lock.h"
#include "agent/run/publish/steps.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>

/* Asks the kernel, since even a shared lock taken for a moment could turn a run away. */
static char *find_local_holder(const char *state_folder, int *out_process)
{
    struct stat folder;
    g_autofree char *locks = NULL;
    if (stat(state_folder, &folder) != 0 || !g_file_get_contents("/proc/locks", &locks, NULL, NULL))
        return NULL;
    g_autofree char *pattern = g_strdup_printf("^\\d+: FLOCK +ADVISORY +WRITE (\\d+) %02x:%02x:%" G_GUINT64_FORMAT " ",
                                               major(folder.st_dev), minor(folder.st_dev), (guint64)folder.st_ino);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, locks, 0, &match))
        return NULL;
    g_autofree char *process = g_match_info_fetch(match, 1);
    *out_process = (int)g_ascii_strtoll(process, NULL, 10);
    return g_strdup(g_get_host_name());
}

static bool read_last_commit(TargetStatus *self, Storage *storage, const char *state_folder, uint64_t head_number,
                             const char *job_name, GError **error)
{
    g_autofree char *head_folder = history_folder(state_folder, head_number);
    g_autoptr(Record) head = history_read(storage, head_folder, error);
    if (!head)
        return false;
    g_autofree char *key = g_utf8_make_valid(job_name, -1);
    const uint64_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(head->last_commits, key));
    if (number == 0)
        return true;
    if (number != head_number) {
        g_autofree char *folder = history_folder(state_folder, number);
        self->last_commit = history_read(storage, folder, error);
        return self->last_commit != NULL;
    }
    g_autoptr(GPtrArray) entries = storage_list(storage, head_folder, error);
    if (!entries)
        return false;
    self->is_unsettled = has_entry_of_run(entries, "todo", head->id);
    self->last_commit = g_steal_pointer(&head);
    return true;
}

bool target_status_read(TargetStatus *self, const Location *target, const char *job_name, GError **error)
{
    g_autofree char *state_folder = path_in(target->path, STATE_FOLDER);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GPtrArray) entries = storage_list(target->storage, state_folder, &cause);
    if (error_is(cause, ERROR_NOT_FOUND))
        return true;
    if (!entries) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    self->lock_host = target->storage->driver->lock_folder ? find_local_holder(state_folder, &self->lock_process)
                                                           : lock_find_holder(entries, &self->lock_process);
    uint64_t head_number;
    return !history_find_head(entries, &head_number) ||
           read_last_commit(self, target->storage, state_folder, head_number, job_name, error);
}

void target_status_clear(TargetStatus *self)
{
    g_clear_pointer(&self->last_commit, record_free);
    g_clear_pointer(&self->lock_host, g_free);
}
