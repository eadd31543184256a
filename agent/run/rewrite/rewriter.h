#pragma once
#include "agent/job/job.h"
#include "agent/run/publish/publisher.h"

#define SMALL_FILE_BYTES UINT64_C(128000000) /* About a block of HDFS. */

/* Reads a target's files, and writes their rows to staged ones in the columns and layout of a record.
 * Threads may share it. */
typedef struct {
    const Job *job;
    Publisher *publisher;
    Record *record;
    Cancel *cancel;

    /* Set by rewriter_share_memory. */
    unsigned threads;
    bool writes_behind; /* Each has a second one to write. */
    size_t reader_memory;
    size_t writer_memory;
} Rewriter;

/* Decides how many of `tasks` can run at once in `memory`. */
void rewriter_share_memory(Rewriter *self, size_t memory, unsigned tasks);

/* One pass over a file. Errors name it, and a value that does not fit its column is one. */
typedef struct {
    Batch *batch;
    uint64_t first_row; /* The batch's place in the file. */
    Schema *found;      /* The file's own columns; NULL if it has no bytes. */

    /* Private. */
    const Rewriter *rewriter;
    const StagedFile *file;
    struct Checksum *checksum;
    Reader *reader;
} FilePass;

/* Batches have the record's columns; or, given `wanted`, those first, and then any that the format cannot skip. */
FilePass *file_pass_new(const Rewriter *rewriter, const StagedFile *file, Schema *wanted, GError **error);
/* A batch with no rows is the end. */
bool file_pass_next(FilePass *self, GError **error);
/* After the end: puts the rows and the XXH3 of the file in `out_file`. */
bool file_pass_measure(FilePass *self, StagedFile *out_file, GError **error);
void file_pass_free(FilePass *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FilePass, file_pass_free)

/* Lists the rows of the pass's batch that stay, and returns their number. */
typedef size_t (*RowChoice)(void *context, const FilePass *pass, uint32_t *out_rows);

/* Copies the rows of `files` (of StagedFile, all in one folder), in order, and measures each. `choose` may be NULL.
 * Returns the new StagedFiles, of which there is at least one. */
GPtrArray *rewriter_copy(const Rewriter *self, const GPtrArray *files, RowChoice choose, void *context, GError **error);

/* Has the record take out a file that was copied. */
void rewriter_supersede(const Rewriter *self, const StagedFile *file);

/* Refuses if a superseded file is not as it was published: its copy would pass the damage off as sound. */
bool rewriter_check_superseded(const Rewriter *self, GError **error);
