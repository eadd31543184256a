#pragma once
#include "agent/job/job.h"
#include "agent/run/publish/publisher.h"
#include "agent/run/report.h"

/* A job's state in a folder of its own, where it outlives the target. Two folders cannot change at once, so a new state
 * is announced before the target's commit and confirmed once the rows are in view. A run that finds a state that was
 * only announced asks that target. docs/incremental.md gives the cases. Call the steps in the order given here. */
typedef struct StateDir StateDir;

/* The job's folder under its `state-dir`. Deleting it forgets the state. */
char *state_dir_folder_name(const char *job);

/* The last confirmed run, with its time, rows and watermark; NULL in `out_record` if none. It takes no lock. */
bool state_dir_last_commit(const Job *job, const Site *site, Record **out_record, GError **error);

/* Locks the folder. Call it before the target is recovered, which stops the run that it may speak of. */
StateDir *state_dir_open(const Job *job, const Site *site, Report *report, GError **error);

/* Finds what became of an announced state, given this run's recovered target. If only some of that state's rows are
 * left, it refuses unless `accept_gaps`. The state stays unconfirmed, as this run may fail too. */
bool state_dir_resolve(StateDir *self, const Location *target, Publisher *publisher, const TargetState *state,
                       bool accept_gaps, GError **error);

uint64_t state_dir_last_run(const StateDir *self);     /* The highest number given out; zero if none. */
const JobState *state_dir_state(const StateDir *self); /* The one in force, or NULL. */
GBytes *state_dir_read_attachment(StateDir *self, GError **error);

/* `record` is about to be committed to `target`. */
bool state_dir_announce(StateDir *self, const Location *target, const Record *record, GError **error);
/* Confirms the state that was announced, or else one whose rows state_dir_resolve found. */
bool state_dir_confirm(StateDir *self, GError **error);

void state_dir_free(StateDir *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StateDir, state_dir_free)
