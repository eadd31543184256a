#pragma once
#include "agent/run/destination.h"

/* After recovery, for a folder whose files have outlived their Hive table. With `replace-if-dropped` it makes the run
 * replace them all, or refuses if they may still be wanted. Otherwise it notes that they come back.
 * It refuses any replace of files that a renamed table still has. */
bool dropped_table_consider(Destination *destination, GError **error);
