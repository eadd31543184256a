#pragma once
#include "agent/job/problems.h"

/* A job is an import or an export, and most keys belong to one of the two. */

bool direction_is_export(const Node *job);

/* Whether the job, with its own keys alone, can take `key` from the site's defaults. */
bool direction_takes_default(const Node *job, const char *key);

void direction_check(const Node *job, Problems *problems);
