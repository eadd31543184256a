#pragma once
#include "agent/run/status/outcomes.h"
#include "agent/run/status/target_status.h"

/* All that is known of one job or table. It borrows everything. */
typedef struct {
    const Report *report; /* Has the name and the folder, or why that could not be read. */
    const TargetStatus *target;
    const Outcome *failure;  /* May be NULL. */
    GDateTime *last_success; /* May be NULL. A run with nothing new makes it later than the last commit. */
    const char *state;
} JobStatus;

void status_print(const JobStatus *self, bool json);
