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

/* What one run committed. schemas/record.schema.json describes its JSON. */
typedef struct {
    /* Given by the run. */
    char *job;
    Schema *schema;
    FileLayout layout;
    GPtrArray *files; /* Of StagedFile, in the order of their final names. */
    uint64_t rows;
} Record;

/* Has no files yet. */
Record *record_new(const char *job, Schema *schema, const FileLayout *layout);
void record_free(Record *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Record, record_free)
