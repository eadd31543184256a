#pragma once
#include "agent/database/connection.h"
#include "agent/run/publish/publisher.h"

/* One mapper's work, and the unit of retry: ranges in, files out. Plain data, all of it borrowed. */
typedef struct {
    unsigned index;
    const char *const *selects;     /* One per range, ending with NULL. */
    const char *const *key_columns; /* Name a row in messages; ends with NULL. */
    Schema *schema;
    WriterOptions output;
} Task;

typedef struct {
    GPtrArray *files;        /* Of StagedFile. */
    bool connection_is_idle; /* No read was left half done, so the connection can serve again. */
} TaskResult;

/* Reads the ranges on a borrowed connection into staged files. After a failure `out_result` has no files. */
bool task_run(const Task *self, Connection *connection, Publisher *publisher, Cancel *cancel, TaskResult *out_result,
              GError **error);
