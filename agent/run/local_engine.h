#pragma once
#include "agent/database/snapshot.h"
#include "agent/run/report.h"
#include "agent/run/task.h"

/* Runs each task on a thread of its own, and retries it while the snapshot lives. The first task to fail for good
 * fires `cancel`, which stops the rest. Appends the files of all, in task order, to `files`. */
bool local_engine_run(const Task *tasks, size_t count, Snapshot *snapshot, Publisher *publisher, Cancel *cancel,
                      GPtrArray *files, Report *report, GError **error);
