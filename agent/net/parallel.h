#pragma once
#include "formats/error.h"

/* Calls `step` for each index below `count`, on this thread and others. After a failure it starts no further step, and
 * gives the first error. */
typedef bool (*Step)(void *context, unsigned index, GError **error);
bool run_steps_on(unsigned most_threads, unsigned count, Step step, void *context, GError **error);
