#pragma once
#include "agent/database/pool.h"
#include "agent/database/sql/table.h"

#define SMALL_TABLE_ROWS 10000

/* The job of one table of a `tables` job. It borrows most of its settings from that one. */
typedef struct {
    Job job;
    bool is_large;
} TableJob;

/* Returns a TableJob for each table, asking on up to `parallel` connections. A small table gets one mapper. */
GPtrArray *table_jobs_list(const Job *job, Pool *pool, unsigned parallel, Cancel *cancel, GError **error);

/* `pattern` with the table's name, as Hive allows it, for each "*". */
char *table_job_hive_table(const char *pattern, const char *table_name);

/* As a user would type it for `table`. */
char *table_job_spell(const Table *table);
