#pragma once
#include "agent/run/publish/record.h"
#include "agent/storage/storage.h"

/* A target's commits: the numbered folders in its state folder, each with a record. */

#define RECORD_FILE "record.json"

/* Finds the highest in the state folder's listing. Its number is 0, and the result NULL, if there is none. */
const Entry *history_find_head(const GPtrArray *entries, uint64_t *out_number);

char *history_folder(const char *state_folder, uint64_t number);
Record *history_read(Storage *storage, const char *commit_folder, GError **error);

/* Notes `record` as its job's newest, beside those of `head` (which may be NULL) if it `keeps_jobs`, and retires the
 * commits in `entries` that are neither recent nor a job's newest. */
void history_extend(const GPtrArray *entries, const Record *head, bool keeps_jobs, uint64_t number, Record *record);

/* The path of a job's attachment, or NULL. */
char *history_attachment(const char *state_folder, const Record *head, const char *job);

/* Fills in rows and checksum of each StagedFile, given its final name and length, if a commit still lists it. */
bool history_describe_files(Storage *storage, const char *state_folder, const GPtrArray *entries, GPtrArray *files,
                            GError **error);

/* Moves a commit's files into view. Anyone may, at any time and again. `entries` is its folder's listing. */
bool history_finish(const Location *target, const char *commit_folder, const Record *record, const GPtrArray *entries,
                    GPtrArray *warnings, GError **error);
