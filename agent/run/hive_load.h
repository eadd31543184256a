#pragma once
#include "agent/run/destination.h"

/* A table that is filled by INSERT from the job's own folder, where each commit has a subfolder. Without such a table
 * these steps only keep other jobs out of that kind of folder. docs/hive.md says what a crash can do. */

/* After recovery: inserts what an earlier run committed, or refuses to go on if that may have been done already. */
bool hive_load_recover(Destination *destination, GError **error);

/* Before the commit: gives the record's files their subfolder. */
bool hive_load_place(const Destination *destination, Record *record, GError **error);

/* Once the record's files are in view and the table has their columns. May be repeated. */
bool hive_load_insert(const Destination *destination, const Record *record, GError **error);
