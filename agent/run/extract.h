#pragma once
#include "agent/database/pool.h"
#include "agent/run/report.h"
#include "agent/run/task.h"

/* Reads a job's rows at one moment, in parallel tasks, into `consumer`. Starts again if that moment is lost.
 * Returns the products in task order, and fills in the report's snapshot, nulled and notes. */
GPtrArray *extract(const Job *job, Pool *pool, Consumer *consumer, Cancel *cancel, Report *report, GError **error);
