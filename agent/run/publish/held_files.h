#pragma once
#include "agent/storage/storage.h"

/* Keeps small files in memory, so that they can be uploaded side by side with the commit's record. HDFS may sleep for
 * 400 ms on closing a file, and a small run then waits for that once. Thread-safe. */
typedef struct HeldFiles HeldFiles;

HeldFiles *held_files_new(Storage *storage);

/* As storage_create. The file goes to `path` as usual if it grows large, or if too much is held already. */
Sink *held_files_create(HeldFiles *self, const char *path, Cancel *cancel);

/* What was committed for `path`; NULL if it has been uploaded. */
GBytes *held_files_find(HeldFiles *self, const char *path);

void held_files_free(HeldFiles *self);
