#pragma once
#include "agent/run/publish/record.h"
#include "agent/storage/storage.h"

#define RECORD_FILE "record.json"

/* How far the work on a commit is: its files are not all in view yet; they are; nothing more is owed. */
typedef enum { PROGRESS_COMMITTED, PROGRESS_PUBLISHED, PROGRESS_SETTLED } Progress;

/* A target's commits at one moment. Each has a number, and a folder with its record in the state folder. */
typedef struct {
    Storage *storage;
    char *state_folder;
    uint64_t head;       /* The highest number, or 0. */
    GHashTable *folders; /* From a number to a path. */
    GPtrArray *entries;  /* The state folder's listing. On S3 only a run that locks has it. */
    Progress progress;   /* Of the head, on S3. Ask history_progress. */
    char *lock_host;     /* That of a live run that holds a lock which names it; else NULL. */
    int lock_process;
} History;

/* Takes no lock and writes nothing. A missing state folder has no commits. */
History *history_open(Storage *storage, const char *state_folder, GError **error);
History *history_new(Storage *storage, const char *state_folder);
void history_add(History *self, uint64_t number, const char *folder_name);
void history_free(History *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(History, history_free)

/* NULL if that commit is not kept. */
const char *history_commit_folder(const History *self, uint64_t number);
Record *history_record(const History *self, uint64_t number, GError **error);
bool history_progress(const History *self, const Record *head, Progress *out_progress, GError **error);

/* Notes `record`, the next commit, as its job's newest, beside those of `head` (which may be NULL) if it `keeps_jobs`,
 * and retires the commits that are neither recent nor a job's newest. */
void history_extend(const History *self, const Record *head, bool keeps_jobs, Record *record);

/* Reads what that retires: ".agent/N", or ".agent/N/FILE" for an attachment. Returns N, or 0 for any other path. */
uint64_t history_parse_path(const char *path, const char **out_file);

/* The path of a job's attachment, or NULL. */
char *history_attachment(const History *self, const Record *head, const char *job);

/* Fills in rows and checksum of each StagedFile, given its final name and length, if a commit still lists it. */
bool history_describe_files(const History *self, GPtrArray *files, GError **error);

/* Where a commit is a rename, its folder is named by its number. */

History *history_from_listing(Storage *storage, const char *state_folder, GPtrArray *entries); /* Takes `entries`. */
/* Finds the highest in the state folder's listing. Its number is 0, and the result NULL, if there is none. */
const Entry *history_find_head(const GPtrArray *entries, uint64_t *out_number);
char *history_folder(const char *state_folder, uint64_t number);
Record *history_read(Storage *storage, const char *commit_folder, GError **error);

/* Moves a commit's files into view. Anyone may, at any time and again. `entries` is its folder's listing. */
bool history_finish(const Location *target, const char *commit_folder, const Record *record, const GPtrArray *entries,
                    GPtrArray *warnings, GError **error);
bool history_is_finished(const Record *record, const GPtrArray *entries);
