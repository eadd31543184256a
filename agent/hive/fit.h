#pragma once
#include "agent/hive/ddl.h"
#include "agent/hive/session.h"
#include "agent/hive/table.h"

/* Whether Hive will return exactly what is written. Each refusal gives the difference and a remedy. */

/* Refuses files that this server cannot find, see or decode. */
bool hive_check_readable(const HiveServer *server, const HiveFiles *files, GError **error);

/* Sets the format, and for text the style, of the table's files. Refuses a table that cannot be filled by putting
 * such files into its folder. */
bool hive_table_layout(const HiveTable *table, FileLayout *layout, GError **error);

/* Refuses a table with another folder, format or text style. */
bool hive_check_table_fits(const HiveTable *table, const HiveFiles *files, GError **error);
