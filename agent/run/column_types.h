#pragma once
#include "agent/job/job.h"

/* Sets the type of each field by the job's `column-types`, else by its `types`. */
bool column_types_apply(const Job *job, FormatId format, Schema *schema, GError **error);
