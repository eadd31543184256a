#pragma once
#include "agent/database/snapshot.h"
#include "agent/run/report.h"
#include "agent/run/task.h"

/* Runs each task on a thread of its own, and retries it while the snapshot lives. The first task to fail for good
 * fires `cancel`, which stops the rest. Appends what all made, in task order, to `products`. */
bool local_engine_run(const Task *tasks, size_t count, Snapshot *snapshot, Consumer *consumer, Cancel *cancel,
                      GPtrArray *products, Report *report, GError **error);
