#pragma once
#include "agent/net/parallel.h"
#include "agent/storage/storage.h"

/* What the steps of the protocol are made of. */

#define STATE_FOLDER ".agent"
#define SUCCESS_FILE "_SUCCESS"
#define COMMIT_IN_DOUBT "the commit may have happened, and if so the next run finishes it: "

/* Returns "FOLDER/NAME". */
char *path_in(const char *folder, const char *name);

/* Returns "FOLDER/KIND-ID". */
char *path_of_run(const char *folder, const char *kind, const char *id);
bool has_entry_of_run(const GPtrArray *entries, const char *kind, const char *id);

/* The mode for our folders in a target: its own, so that its other writers can use them. */
unsigned shared_folder_mode(const Entry *target);

char *random_id(void);
bool is_run_id(const char *text); /* NULL is not. */

/* Tells absence from not knowing, which is an error. */
bool look_for(Storage *storage, const char *path, bool *out_exists, GError **error);

/* As storage_list, but a missing folder is empty. */
GPtrArray *list_if_present(Storage *storage, const char *path, GError **error);

/* Tries again after a passing fault. Only this run may use the name. */
bool write_small_file(Storage *storage, const char *path, const void *data, size_t size, GError **error);
bool write_small_file_until(Cancel *cancel, Storage *storage, const char *path, const void *data, size_t size,
                            GError **error);

/* Renames, and is content if `from` has gone, whoever moved it: every source's name is used only once.
 * If `waypoint` is given, `from` may come back as another file. Then it is also done once `to` exists, or `waypoint`,
 * the folder of `to`, does not. */
bool move_once(Storage *storage, const char *from, const char *to, const char *waypoint, GError **error);

/* Removes a run's folder from `state_folder` in one step, so that nobody can commit a part of it. */
bool discard_staging(Storage *storage, const char *state_folder, const char *name, GError **error);

/* As run_steps_on, with several at once where that hides a network's delay. */
bool run_steps(const Storage *storage, unsigned count, Step step, void *context, GError **error);
