#pragma once
#include "agent/run/destination.h"

/* The columns of a run's files: those of `source`, fitted to what the Hive table and the target's files have already.
 * Sets the names and types in `source` to match, and `layout` to store timestamps as another program's files do. */
Schema *precedent_follow(const Destination *destination, bool keeps_files, Schema *source, FileLayout *layout,
                         GError **error);
