#pragma once
#include "agent/run/destination.h"

/* The steps of a job with a `merge-key`; for any other they do nothing. docs/merging.md describes them. */

/* Before the source is touched: refuses a target that has lost files. */
bool merge_check_target(const Destination *destination, bool accept_gaps, GError **error);

/* Before any row is read: refuses a key that the record's columns do not have. */
bool merge_check_key(const Job *job, const Record *record, GError **error);

/* Once the record has its files and their rows: stages copies of the old files that hold any of their keys, less those
 * rows, and has the record put the copies in their place. */
bool merge_into_target(const Destination *destination, Record *record, bool accept_gaps, Cancel *cancel,
                       GError **error);
