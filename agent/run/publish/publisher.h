#pragma once
#include "agent/run/publish/record.h"
#include "agent/storage/storage.h"
#include "formats/pack.h"

/* Changes a target folder all at once, or not at all. Call the steps in the order given here.
 * docs/guarantees.md explains the protocol. */
typedef struct Publisher Publisher;

typedef enum { PUBLISH_CREATE, PUBLISH_REPLACE, PUBLISH_APPEND } PublishMode;

/* Whether files of earlier runs stay beside the new ones, if only in other partitions. */
static inline bool publish_keeps_files(PublishMode mode, const char *partition)
{
    return mode == PUBLISH_APPEND || partition;
}

/* The target as recovery left it. */
typedef struct {
    const Record *head;     /* The last commit; NULL if there is none. */
    const char *data_file;  /* The path in it of one of its data files; NULL if it has none. */
    bool was_changed;       /* Something else has added or deleted files or top partitions since the head. */
    bool head_is_unsettled; /* The head's run stopped between its commit and publisher_settle. */
} TargetState;

/* Fails with ERROR_LOCKED while another run holds the target. `target` must outlive the publisher. */
Publisher *publisher_lock(const Location *target, GError **error);

/* For a dry run: takes no lock, and no later step changes anything. Staged files go nowhere, and the last step is
 * publisher_check_commit. */
Publisher *publisher_look(const Location *target, GError **error);
bool publisher_check_commit(Publisher *self, Record *record, GError **error);

/* Finishes what an earlier run committed, and removes what it only staged. The publisher owns the result. */
const TargetState *publisher_recover(Publisher *self, GError **error);

/* Refuses now what would fail later: an existing target for PUBLISH_CREATE (ERROR_EXISTS), files that are no dataset
 * for PUBLISH_REPLACE, a folder that cannot be written. With a `partition`, as "key=value/key=value", the mode holds
 * for that folder alone, and the others stay. */
bool publisher_begin(Publisher *self, PublishMode mode, const char *partition, GError **error);

/* The attachment of a job's state in the head, checked against its checksum. Empty if there is none. */
GBytes *publisher_read_attachment(Publisher *self, const char *job, GError **error);

/* Every data file of the target, partitions included, as a StagedFile with folder, final name and length.
 * Having looked into every partition, it may set `was_changed`. */
GPtrArray *publisher_list_files(Publisher *self, GError **error);

/* Gives each of those files the rows and checksum that it was published with, if a commit still lists it. */
bool publisher_describe_files(Publisher *self, GPtrArray *files, GError **error);

/* Whether the files staged from now on may be read back, or given another folder, before the commit. On S3 that costs a
 * copy within the store. */
void publisher_stage_aside(Publisher *self, bool is_wanted);

/* On HDFS, lets small files that are not staged aside wait in memory, to be uploaded by publisher_commit. `cancel`
 * stops those uploads. */
void publisher_hold_small_files(Publisher *self, Cancel *cancel);

/* What each open sink holds in memory. */
size_t publisher_sink_bytes(const Publisher *self);

/* Opens a hidden file with a name of its own. Thread-safe. The sink keeps the name, length and checksum in `file`,
 * which must outlive it and have its folder. A file that the commit does not list is discarded. */
Sink *publisher_stage(Publisher *self, unsigned task, StagedFile *file, const char *extension, Cancel *cancel,
                      GError **error);

/* Writes what publisher_join reads on another machine. The publisher that it gives can only stage files, whose names
 * end with `attempt`, and this one can commit them. */
void publisher_invite(Publisher *self, Pack *invitation);
Publisher *publisher_join(const Location *target, Pack *invitation, const char *attempt);
/* Files that have been staged, both ways. Reading appends to `files`. */
void publisher_pack_files(Pack *pack, GPtrArray *files);

/* Reads a file that this run has staged aside, or one of publisher_list_files. Thread-safe. */
Source *publisher_open_file(Publisher *self, const StagedFile *file);

/* The point of no return. Names the record's files. After a failure the target is as it was, unless
 * the error is ERROR_OUTCOME_UNKNOWN; then the next run finds out. */
bool publisher_commit(Publisher *self, Record *record, GError **error);

/* Moves the committed files into view. If it fails, the next run's recovery does the rest. */
bool publisher_finish(Publisher *self, GError **error);

/* Notes that nothing more is owed for the head, such as Hive's DDL. May also follow publisher_recover. */
bool publisher_settle(Publisher *self, GError **error);

/* What the user should know although nothing failed, such as old data that could not be deleted. Of strings. */
const GPtrArray *publisher_warnings(const Publisher *self);

/* Discards what was not committed, and unlocks. */
void publisher_free(Publisher *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Publisher, publisher_free)
