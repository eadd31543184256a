#pragma once
#include "agent/cli/arguments.h"
#include "agent/job/draft.h"
#include "agent/job/site.h"

/* The site and the jobs that a command line names. */
typedef struct {
    Site *site;
    GPtrArray *jobs; /* Of Job: the valid ones. */
} JobSet;

/* Loads and checks every file, and prints each mistake. Returns whether there was none. */
bool job_set_load(JobSet *self, const Arguments *arguments);
void job_set_clear(JobSet *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JobSet, job_set_clear)

/* These too print each mistake. The second checks a draft as `agent check` would. */
Site *load_site(const Arguments *arguments);
Job *load_draft(const Draft *draft, const Site *site);
