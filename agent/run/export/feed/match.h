#pragma once
#include "agent/job/job.h"

/* For each field of `wanted`, the field of `found` that has its name, or -1. A name also counts in another letter case,
 * and as an import of ours or Sqoop's would have changed it. */
int *match_names(const Schema *found, const Schema *wanted);

/* Whether each of the first `count` places that is filled is filled by the field at the same position. */
bool match_keeps_order(const int *places, size_t count);

/* For `call`, where some parameter has no column of its name: fills `places` by position, if the counts agree and no
 * name says otherwise. Returns whether it did. */
bool match_parameters_by_position(const Job *job, const Schema *found, const Schema *wanted, int *places);

/* Refuses a field of `found` that fills nothing, unless the job leaves it out, and one of `columns` that stays empty.
 */
bool match_check(const Job *job, const Schema *found, const Schema *wanted, const int *places, GError **error);
