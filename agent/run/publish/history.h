#pragma once
#include "agent/run/publish/record.h"
#include "agent/storage/storage.h"

/* A target's commits: the numbered folders in its state folder, each with a record. */

#define RECORD_FILE "record.json"

/* Finds the highest in the state folder's listing. Its number is 0, and the result NULL, if there is none. */
const Entry *history_find_head(const GPtrArray *entries, uint64_t *out_number);

char *history_folder(const char *state_folder, uint64_t number);
Record *history_read(Storage *storage, const char *commit_folder, GError **error);

/* Notes `record` as its job's newest, beside those of `kept` (which may be NULL), and retires the commits in
 * `entries` that are neither recent nor a job's newest. */
void history_extend(const GPtrArray *entries, const Record *kept, uint64_t number, Record *record);

/* Moves a commit's files into view. Anyone may, at any time and again. `entries` is its folder's listing. */
bool history_finish(const Location *target, const char *commit_folder, const Record *record, const GPtrArray *entries,
                    GPtrArray *warnings, GError **error);
