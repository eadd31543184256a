#pragma once
#include "agent/run/publish/publisher.h"
#include "agent/run/task.h"

/* Writes a task's batches to staged files, at least one, starting the next at about 1 GB.
 * Appends a StagedFile for each to `files`. Every argument but `task` and `options` must outlive the writer. */
Writer *file_series_new(const Task *task, const WriterOptions *options, Publisher *publisher, Cancel *cancel,
                        GPtrArray *files);
