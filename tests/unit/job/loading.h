#pragma once
#include "agent/job/load.h"

#include <criterion/criterion.h>

/* The least that a job needs. */
#define SOURCE "source: mysql://db/shop\n"
#define JOB SOURCE "table: orders\ntarget-dir: out\n"

/* Each test runs in a scratch folder of its own: give these to its suite. */
void enter_scratch_folder(void);
void leave_scratch_folder(void);

void write_file(const char *path, const char *text);

/* These fail the test on any mistake. `site` may be NULL; `variables` is name, value, ..., NULL, or NULL. */
Site *load_site(const char *path, const char *text);
GPtrArray *load_jobs(const char *path, const char *text, const Site *site, const char *const *variables);
Job *load_job(const char *text);
Job *load_job_at_site(const char *site_text, const char *text);
