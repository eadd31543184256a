#pragma once
#include "agent/run/publish/publisher.h"

/* What a target's own entries mean for a commit. */
typedef struct {
    const Location *target;
    const Entry *folder;      /* The target itself; NULL if this run made it. */
    const GPtrArray *entries; /* Its listing. */
    const Record *head;       /* May be NULL. */
} Dataset;

/* Prefers a name that Hadoop's programs would give. NULL if there is none. */
const char *dataset_data_file(const Dataset *self);

/* Adds the names that a commit must retire, _SUCCESS first; or refuses the mode for this folder. */
bool dataset_choose_retired(const Dataset *self, PublishMode mode, GPtrArray *retire, GError **error);

/* Gives the record's files their final names, and sets its totals. */
void dataset_add_files(const Dataset *self, PublishMode mode, Record *record);

/* Whether data files came or went since the head's commit. */
bool dataset_was_changed(const Dataset *self);
