#pragma once
#include "agent/cli/command.h"
#include "agent/cli/job_set.h"

/* The jobs as they read on one day of --date, or else today. */
typedef struct {
    const char *date; /* NULL without --date. */
    GHashTable *variables;
    JobSet set;
} Day;

/* Adds each Day to `days`, oldest first, and prints each mistake. EXIT_USAGE if nothing may run. */
ExitStatus days_load(GPtrArray *days, const Arguments *arguments);
void day_free(void *data);
