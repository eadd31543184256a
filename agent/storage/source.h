#pragma once
#include "agent/storage/storage.h"

/* Reads a file whose length a listing gave. `storage` must outlive the result. Errors give the cause alone, as those of
 * the format's reader do: see storage_blame. */
Source *storage_source_new(Storage *storage, const char *path, uint64_t length);
