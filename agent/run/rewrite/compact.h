#pragma once
#include "agent/run/schedule.h"

/* A JobAction: joins the small files of the job's target. docs/merging.md says which. */
bool compact_job(const Job *job, const RunContext *context, Cancel *cancel, Report *report, GError **error);
