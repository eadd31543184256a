#pragma once
#include "agent/run/hive_target.h"
#include "agent/run/incremental/state_dir.h"
#include "agent/run/publish/publisher.h"
#include "agent/run/report.h"

/* Where an import lands: a locked folder, and perhaps a Hive table on it. */
typedef struct Destination {
    const Job *job;
    Job replacing; /* What `job` points to, if a dropped table's files are to go. */
    const Site *site;
    Report *report;
    Location *location;
    Publisher *publisher;
    const TargetState *state;
    HiveTarget *hive;    /* NULL without `hive-table`. */
    StateDir *state_dir; /* NULL without `incremental.state-dir`. */
    HivePartitions partitions;
    bool sorts_each_range;  /* So a partition may get many files from a mapper, to be gathered. */
    bool table_has_rows;    /* Of a table that is filled by INSERT, when the folder has no record of them. */
    bool table_was_emptied; /* The same kind of table has lost all the rows that increments gave it. */
} Destination;

/* Finds the folder, locks it, and finishes what an earlier run committed. The arguments must outlive the result.
 * Given the report of a dry run, it only looks. */
Destination *destination_open(const Job *job, const Site *site, Cancel *cancel, Report *report, GError **error);
/* The same in two steps. */
Destination *destination_lock(const Job *job, const Site *site, Cancel *cancel, Report *report, GError **error);
bool destination_recover(Destination *self, GError **error);

/* Whether the last commit is this job's, and its run stopped before it was done. */
bool destination_own_run_is_unsettled(const Destination *self);

/* Whether the job can run only once, and an earlier run of it stopped after its commit. */
bool destination_awaits_resume(const Destination *self);
/* Does what that run still owed, and reports its rows. Then it fails, unless they are the rows asked for. */
bool destination_resume(Destination *self, bool accept_gaps, GError **error);
bool destination_check_resume_suffices(const Destination *self, GError **error);

/* Confirms a state in the state-dir that is only announced, if its rows were delivered. */
bool destination_confirm_state(Destination *self, GError **error);

/* Whether files of earlier runs stay beside this run's. */
bool destination_keeps_files(const Destination *self);

/* Refuses a folder that the job may not write, before the source is touched. */
bool destination_begin(Destination *self, GError **error);

/* Picks the layout, gives the fields of `schema` their names and types in the files, and refuses what the folder or
 * Hive could not take. Returns the files' columns, which may be in another order. */
Schema *destination_fit(Destination *self, Schema *schema, FileLayout *out_layout, GError **error);

/* The last checks before the commit, with which destination_publish starts. */
bool destination_check_record(Destination *self, Record *record, GError **error);
/* Puts a record's rows and files in the report. */
void report_record(Report *report, const Record *record);

/* Commits the record's staged files, moves them into view and declares the table. */
bool destination_publish(Destination *self, Record *record, GError **error);

void destination_free(Destination *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Destination, destination_free)
