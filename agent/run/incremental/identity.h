#pragma once
#include "agent/job/job.h"

#include <jansson.h>

/* What makes a job, and a row, the same as in an earlier run. */

/* Of the source, the table or query, `where`, the mode and the check column. It holds no secret. */
char *job_fingerprint(const Job *job);

/* The columns that tell rows apart, as indexes (size_t): in append mode the job's `key`, else the primary key if it is
 * read; otherwise all. `*out_is_key` says whether it is a key. */
GArray *identity_choose(const IncrementalSettings *settings, const char *const *primary_key, const Schema *schema,
                        bool *out_is_key, GError **error);

json_t *identity_to_json(const GArray *columns, const Schema *schema);

/* Refuses a column that has gone, or whose values would now hash differently. */
GArray *identity_from_json(json_t *names, const Schema *schema, GError **error);
