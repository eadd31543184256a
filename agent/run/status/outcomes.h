#pragma once
#include "agent/job/job.h"
#include "agent/run/report.h"

/* How a job's last runs on this host ended. A failure may be that the target cannot be reached, so these are kept on
 * the local disk: in $STATE_DIRECTORY, else in $XDG_STATE_HOME/agent. No data depends on them. */
typedef struct Outcomes Outcomes;

/* The system's services have a folder for each user under /var/lib and this. A run by hand reads those too. */
#define SERVICE_STATE_FOLDER "agent"

typedef struct {
    GDateTime *time;
    char *error;  /* NULL for a success. */
    char *target; /* May be NULL. */
    bool published;
} Outcome;

/* The same file is another job with another site file (which may be NULL) or other `variables`. */
Outcomes *outcomes_load(const Job *job, const char *site_file, GHashTable *variables);

/* `name` is the job's, or that of one of its tables' reports. Both tell what was known at loading, or NULL. */
const Outcome *outcomes_last_success(const Outcomes *self, const char *name);
const Outcome *outcomes_failure(const Outcomes *self, const char *name); /* Unless a success came after. */
bool outcomes_have_failure(const Outcomes *self);

/* Finding the lock taken is neither a success nor a failure. Fails only if a failure could not be kept. */
bool outcomes_save(Outcomes *self, const Report *report, GError **error);

void outcomes_free(Outcomes *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outcomes, outcomes_free)
