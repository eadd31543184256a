#pragma once
#include "agent/run/publish/record.h"

/* How a record spells its enums. */

static const char *const quoting_names[] = {
    [QUOTING_UNSET] = "", [QUOTING_MINIMAL] = "minimal", [QUOTING_ALL] = "all", [QUOTING_NONE] = "none"};

static const char *const kind_names[] = {
    [COMMIT_IMPORT] = "import", [COMMIT_MERGE] = "merge", [COMMIT_COMPACTION] = "compaction"};
