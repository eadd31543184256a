#pragma once
#include "agent/run/publish/dataset.h"
#include "agent/run/publish/held_files.h"
#include "agent/run/publish/history.h"
#include "agent/run/publish/inventory.h"
#include "agent/run/publish/lock.h"
#include "agent/run/publish/staged_sink.h"
#include "agent/run/publish/steps.h"

/* The steps that depend on what a file system can do at once. Each does its part of the function of like name. */
typedef struct {
    bool (*lock)(Publisher *self, GError **error); /* Sets `history`. */
    /* Optional. Runs while `head` is being read, and may set `entries` for `recover` to keep or to clear. */
    bool (*look_ahead)(Publisher *self, GError **error);
    bool (*recover)(Publisher *self, GError **error); /* Given `head`, sets `head_is_unsettled`. */
    bool (*begin)(Publisher *self, GError **error);
    Sink *(*stage)(Publisher *self, const StagedFile *file, const char *extension, Cancel *cancel, GError **error);
    bool (*name_files)(const Publisher *self, Record *record, GError **error);
    /* `state` is NULL unless it has an attachment to upload. */
    bool (*commit)(Publisher *self, const Record *record, GBytes *json, const JobState *state, GError **error);
    bool (*finish)(Publisher *self, GError **error);
    bool (*settle)(Publisher *self, GError **error);
    void (*clean_up)(Publisher *self); /* Also after a failed `lock`. */
    size_t sink_bytes;
} Protocol;

extern const Protocol rename_protocol, upload_protocol;
typedef struct Uploads Uploads;

struct Publisher {
    const Protocol *protocol;
    const Location *target;
    Storage *storage;
    char *id;
    char *state_folder;
    Entry *folder;        /* The target as we found it; NULL if it was missing. */
    GPtrArray *made;      /* The folders that were missing, from the target up. */
    unsigned folder_mode; /* The target's, so that its other writers can use our folders. */
    bool only_looks;
    GPtrArray *warnings;

    /* As recovery found them. */
    History *history;
    GPtrArray *entries; /* Of the target; listed again for the commit. */
    Record *head;
    char *data_file;
    TargetState state;

    PublishMode mode;
    char *partition;
    char *staging;    /* tmp-ID; NULL before it is made and once it is committed. */
    int files_staged; /* Atomic. */
    bool stages_aside;
    char *name_ending; /* Of one that has joined another. */
    Record *committed;

    /* Of rename_protocol. */
    Lock *lock;
    GPtrArray *head_entries;
    HeldFiles *held;           /* NULL unless small files wait for the commit. */
    Cancel *cancel;            /* Of their uploads. */
    GPtrArray *closed_entries; /* Of ready-ID. */
    /* Of upload_protocol. */
    Uploads *uploads;
};

Publisher *publisher_new(const Location *target);

static inline Dataset publisher_dataset(const Publisher *self, const GPtrArray *entries)
{
    return (Dataset){self->target, self->folder, entries, self->head};
}

/* Adds what a commit must retire for the mode, given the target's listing; or refuses the mode. */
bool publisher_choose_retired(const Publisher *self, const GPtrArray *entries, GPtrArray *retire, GError **error);

/* For one that only looks: whether the target, or the nearest folder above it that exists, can be written. */
bool publisher_check_writable(const Publisher *self, GError **error);
bool publisher_look_at_head(Publisher *self, GError **error);

/* Gives the record its final names, what it retires, its totals and its jobs. */
bool publisher_complete_record(Publisher *self, Record *record, GError **error);
/* Refuses a description of a commit that is too large to read back. */
bool publisher_check_size(const Publisher *self, GBytes *json, GError **error);

/* Names files as Sqoop does. */
bool renames_name_files(const Publisher *self, Record *record, GError **error);
bool renames_commit(Publisher *self, const Record *record, GBytes *json, const JobState *state, GError **error);
