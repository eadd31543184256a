#pragma once
#include "agent/job/problems.h"

/* Holds a job's `text`, `compression` and `record-class` against its `format`. */
void format_check(const Node *job, Problems *problems);
