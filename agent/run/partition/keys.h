#pragma once
#include "agent/job/job.h"
#include "agent/run/publish/publisher.h"

/* A job's partition keys: those of `partition`, and then those of `partition-by`. */

static inline bool job_has_partitions(const Job *job)
{
    return job->partition_count + job->partition_by_count > 0;
}

/* The folder that `partition` names; "" if the job has none. */
char *partition_fixed_folder(const Job *job, GError **error);

/* Whether a replace by `job` would leave the rows of `other`, which has the same target. */
bool partition_replace_spares(const Job *job, const Job *other);

/* Finds the columns of `partition-by` in `source`, gives them their names and types there, and puts their places in
 * `out_places`. Returns all the keys. */
Schema *partition_keys_choose(const Job *job, Schema *source, size_t *out_places, GError **error);

/* Refuses keys, of which there may be none, that the target's files do not lie under. */
bool partition_keys_check_same(const Schema *keys, const TargetState *target, GError **error);
