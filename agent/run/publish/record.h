#pragma once
#include "formats/format.h"

/* A data file from staging to its final name. */
typedef struct {
    char *staged_name;
    char *final_name; /* Set by the commit. */
    uint64_t rows;
    uint64_t length;
    uint64_t checksum; /* XXH3 of its bytes. */
} StagedFile;

void staged_file_free(StagedFile *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StagedFile, staged_file_free)

/* The target's data files, all together. */
typedef struct {
    uint64_t files;
    uint64_t bytes;
    bool all_ours; /* Our commits account for every file. Otherwise the rest is unknown. */
    uint64_t rows;
    uint64_t checksum; /* The sum of the files', modulo 2^64. */
} Totals;

#define RECORD_VERSION 1

/* What one run committed. schemas/record.schema.json describes its JSON. */
typedef struct {
    /* Given by the run. */
    char *job;
    Schema *schema;
    FileLayout layout;
    GPtrArray *files; /* Of StagedFile, in the order of their final names. */
    uint64_t rows;

    /* Set by the commit. */
    char *id; /* The run's: 16 random hexadecimal digits. */
    GDateTime *time;
    GPtrArray *retire; /* Paths in the target that the commit removes. */
    Totals totals;
    GHashTable *last_commits; /* From each job that has data here to its newest commit's number. */
} Record;

/* Has no files yet. */
Record *record_new(const char *job, Schema *schema, const FileLayout *layout);
void record_free(Record *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Record, record_free)

/* Free the result with g_free. */
char *record_to_json(const Record *self);

/* Trusts nothing: it refuses a newer version, and any name that leads out of the target. */
Record *record_from_json(GBytes *json, GError **error);
