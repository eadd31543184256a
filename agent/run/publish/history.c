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

static gboolean has_other_number(G_GNUC_UNUSED void *job, void *number, void *wanted)
{
    return number != wanted;
}

static void share_state(void *job, void *state, void *states)
{
    g_hash_table_insert(states, g_strdup(job), g_rc_box_acquire(state));
}

char *history_attachment(const char *state_folder, const Record *head, const char *job)
{
    const JobState *state = g_hash_table_lookup(head->states, job);
    if (!state || !state->attachment)
        return NULL;
    g_autofree char *folder =
        history_folder(state_folder, GPOINTER_TO_SIZE(g_hash_table_lookup(head->last_commits, job)));
    return path_in(folder, state->attachment->staged_name);
}

/* Returns the attachment that the new commit outdates, if any. */
static char *note_job(uint64_t number, Record *record)
{
    g_autofree char *job = g_utf8_make_valid(record->job, -1);
    char *outdated = history_attachment(STATE_FOLDER, record, job);
    g_hash_table_remove(record->states, job);
    if (record->state)
        g_hash_table_insert(record->states, g_strdup(job), g_steal_pointer(&record->state));
    g_hash_table_insert(record->last_commits, g_strdup(job), GSIZE_TO_POINTER(number));
    return outdated;
}

void history_extend(const GPtrArray *entries, const Record *head, bool keeps_jobs, uint64_t number, Record *record)
{
    if (head) {
        g_hash_table_foreach(head->last_commits, copy_last_commit, record->last_commits);
        g_hash_table_foreach(head->states, share_state, record->states);
    }
    g_autofree char *outdated = record->kind == COMMIT_COMPACTION ? NULL : note_job(number, record);
    if (!keeps_jobs)
        g_hash_table_foreach_remove(record->last_commits, has_other_number, GSIZE_TO_POINTER(number));
    for (unsigned i = 0; i < entries->len; i++) {
        const uint64_t old = commit_number(entries->pdata[i]);
        if (old > 0 && old + COMMITS_KEPT <= number &&
            !g_hash_table_find(record->last_commits, has_number, GSIZE_TO_POINTER(old)))
            g_ptr_array_add(record->retire, history_folder(STATE_FOLDER, old));
    }
    /* If its whole commit goes too, one of the two renames finds its source gone, which counts as done. */
    if (outdated)
        g_ptr_array_add(record->retire, g_steal_pointer(&outdated));
}

bool history_describe_files(Storage *storage, const char *state_folder, const GPtrArray *entries, GPtrArray *files,
                            GError **error)
{
    g_autoptr(GHashTable) wanted = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < files->len; i++)
        g_hash_table_insert(wanted, ((StagedFile *)files->pdata[i])->final_name, files->pdata[i]);
    uint64_t number = 0;
    for (history_find_head(entries, &number); number > 0 && g_hash_table_size(wanted) > 0; number--) {
        g_autofree char *folder = history_folder(state_folder, number);
        if (!entries_find(entries, strrchr(folder, '/') + 1))
            break;
        g_autoptr(Record) record = history_read(storage, folder, error);
        if (!record)
            return false;
        for (unsigned i = 0; i < record->files->len; i++) {
            const StagedFile *added = record->files->pdata[i];
            StagedFile *file = g_hash_table_lookup(wanted, added->final_name);
            if (g_hash_table_remove(wanted, added->final_name) && file->length == added->length) {
                file->rows = added->rows;
                file->checksum = added->checksum;
            }
        }
    }
    return true;
}
