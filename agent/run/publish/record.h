#pragma once
#include "formats/format.h"

#include <jansson.h>

/* A data file from staging to its final name. */
typedef struct {
    char *staged_name;
    char *folder;     /* Its partition, as "key=value/key=value"; NULL for none. Not kept in the record. */
    char *stem;       /* Its name before the extension, if not that of a part. Not for an append, nor kept. */
    char *final_name; /* Its path in the target. Set by the commit, unless that is a compaction. */
    uint64_t rows;
    uint64_t length;
    uint64_t checksum;  /* XXH3 of its bytes. */
    uint64_t ambiguous; /* Values that will not be read back as they were. Not kept in the record. */
} StagedFile;

void staged_file_free(StagedFile *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StagedFile, staged_file_free)

/* The target's data files, all together. */
typedef struct {
    uint64_t files;
    uint64_t bytes;
    uint64_t folders; /* The partition folders at the top. */
    bool all_ours;    /* Our commits account for every file. Otherwise the rest is unknown. */
    uint64_t rows;
    uint64_t checksum; /* The sum of the files', modulo 2^64. */
} Totals;

/* What an incremental job remembers. Shared by reference between records. */
typedef struct {
    json_t *values;
    StagedFile *attachment; /* A staged file that stays beside the job's newest record; may be NULL. */
    GBytes *content;        /* Of a new attachment, which the commit names and uploads. */
    bool is_unsettled;      /* Its run stopped before it was done. A commit on top keeps that known. */
} JobState;

JobState *job_state_new(json_t *values, StagedFile *attachment);       /* Takes both. */
void job_state_attach(JobState *self, uint64_t rows, GBytes *content); /* Takes `content`. */

typedef enum { COMMIT_IMPORT, COMMIT_MERGE, COMMIT_COMPACTION } CommitKind;

#define RECORD_VERSION 1

/* What one run committed. schemas/record.schema.json describes its JSON. */
typedef struct {
    /* Given by the run. */
    char *job;
    CommitKind kind;    /* A compaction does not count as a run of the job. */
    Schema *schema;     /* Of the files. */
    Schema *partitions; /* The columns that folders hold, outermost first. */
    FileLayout layout;
    GPtrArray *files;        /* Of StagedFile, in the order of their final names. */
    uint64_t rows;           /* Those that came from the source. */
    char *watermark;         /* Where an incremental job's next run starts, or NULL. */
    char *hive_table;        /* The one that is declared for the target, as database.table, or NULL. */
    bool hive_table_is_ours; /* We made it, so a DROP TABLE leaves the files. */
    JobState *state;         /* Moves into `states`. May be NULL. */
    /* Of StagedFile, with no staged name: the files that an append takes out, as it has rewritten their rows. */
    GPtrArray *superseded;

    /* Set by the commit. */
    char *id; /* The run's: 16 random hexadecimal digits. */
    GDateTime *time;
    GPtrArray *retire; /* Paths in the target that the commit removes. */
    Totals totals;
    GHashTable *last_commits; /* From each job that has data here to its newest commit's number. */
    GHashTable *states;       /* From each incremental one of them to its JobState. */
} Record;

/* Has no files yet. */
Record *record_new(const char *job, Schema *schema, const FileLayout *layout);
void record_free(Record *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Record, record_free)

/* Free the result with g_free. */
char *record_to_json(const Record *self);

/* The parts of that JSON that say what files hold, for other files to carry. `schema` starts empty. */
json_t *record_layout_to_json(const FileLayout *layout);
bool record_layout_from_json(const json_t *object, FileLayout *layout);
json_t *record_shape_to_json(const Schema *schema, const FileLayout *layout);
bool record_shape_from_json(const json_t *object, Schema *schema, FileLayout *layout);

/* Trusts nothing: it refuses a newer version, and any name that leads out of the target. */
Record *record_from_json(GBytes *json, GError **error);
