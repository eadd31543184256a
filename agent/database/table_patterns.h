#pragma once
#include "agent/database/crew.h"
#include "agent/database/sql/table.h"
#include "agent/job/job.h"

/* Finds a job's `tables`, less its `exclude-tables`, each once. Returns Tables. A pattern ignores case, and leaves out
 * views and partitions. An entry that matches nothing is an error, unless it is a pattern to exclude. */
GPtrArray *tables_match(const Job *job, Crew crew, GError **error);

/* Stops counting at `rows`. Negative if it cannot tell. */
double table_count_up_to(const Table *table, Connection *connection, unsigned rows);
/* Whether the table has at most `rows`, at a cost that does not grow past that. False if it cannot tell. */
bool table_is_small(const Table *table, Connection *connection, unsigned rows);
