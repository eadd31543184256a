#pragma once
#include "agent/run/publish/publisher.h"

/* What a folder's own entries mean for a commit. */
typedef struct {
    const Location *target;   /* The target, or one partition of it. */
    const Entry *folder;      /* That folder itself; NULL if this run made it. */
    const GPtrArray *entries; /* Its listing. */
    const Record *head;       /* May be NULL. */
} Dataset;

/* Adds the names that a commit must retire, _SUCCESS first; or refuses the mode for this folder. */
bool dataset_choose_retired(const Dataset *self, PublishMode mode, GPtrArray *retire, GError **error);

bool is_data_file(const Entry *entry);
bool is_crc_file(const Entry *entry);
bool is_partition_folder(const Entry *entry);

/* Whether Hadoop's programs would give a file this name. */
bool has_data_name(const char *name);
