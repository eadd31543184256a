#pragma once
#include "agent/hive/session.h"
#include "agent/hive/sql.h"
#include "agent/hive/table.h"

/* What the server has under a table's name. */
typedef struct {
    bool database_exists;
    HiveTable *table; /* NULL if there is none; else the caller's. */
} HiveEntry;

bool hive_catalog_look_up(HiveSession *session, const HiveName *name, HiveEntry *out_entry, GError **error);

/* Hadoop's URL of the folder that the server would give an external table of this name. */
char *hive_catalog_default_folder(HiveSession *session, const HiveName *name, bool database_exists, GError **error);

/* Looks for another table on the folder that `name` had, as a rename leaves it: among all tables of its database, and
 * those of other databases whose names hold its own. Sets `*out_table` to database.table, or to NULL. */
bool hive_catalog_find_renamed(HiveSession *session, const HiveName *name, const char *folder, char **out_table,
                               GError **error);
