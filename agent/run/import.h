#pragma once
#include "agent/run/incremental/increment.h"
#include "agent/run/schedule.h"

/* A JobAction: copies one table or query to HDFS and Hive. `cancel` stops it only up to its commit.
 * The context's options are IncrementOptions. */
bool import_job(const Job *job, const RunContext *context, Cancel *cancel, Report *report, GError **error);
