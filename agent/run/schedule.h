#pragma once
#include "agent/run/report.h"
#include "agent/run/sources.h"

/* One of the `parallel` places. */
typedef struct Turn Turn;
/* Lets the next step start, once this one has only the file system left to wait for. `self` may be NULL. */
void turn_pass_on(Turn *self);

/* What the jobs of one command share. */
typedef struct {
    const Site *site;
    Sources *sources;
    const void *options; /* The action's own. */
    Turn *turn;          /* Only a small table of a `tables` job may pass its turn on. */
} RunContext;

/* Does a command's work for one table or query, from any thread. `cancel` also fires at the job's `timeout`. */
typedef bool (*JobAction)(const Job *job, const RunContext *context, Cancel *cancel, Report *report, GError **error);

typedef struct {
    JobAction action;
    const void *options;
    unsigned parallel;     /* The most actions at once, not counting those that have passed their turn on. */
    uint64_t wait_seconds; /* For a target that another run has locked. */
    Cancel *cancel;
    /* Gets each report in the order of the jobs, one at a time. `origin` is one of the jobs given. */
    void (*deliver)(const Job *origin, Report *report, void *data);
    /* Optional. Asked about each job by its own name, and then about each of its tables. */
    bool (*wants)(const Job *origin, const char *name, void *data);
    /* Optional. Called on a job's own thread, as it starts and as it ends. */
    Meter *(*start_meter)(const char *name);
    void (*stop_meter)(Meter *meter);
    void *data;
} Schedule;

/* Runs the action for each job, or for each table of a `tables` job, side by side. Those that name the same folder or
 * Hive table take turns in order, as do the large tables of a job and the exports to one database. One that would
 * replace what an earlier one writes fails. */
void schedule_run(const Schedule *self, const GPtrArray *jobs, const Site *site);
