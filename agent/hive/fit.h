#pragma once
#include "agent/hive/ddl.h"
#include "agent/hive/session.h"
#include "agent/hive/table.h"

/* Whether Hive will return exactly what is written. Each refusal gives the difference and a remedy. */

/* What keeps a table from being filled one way or the other, such as "a view"; else NULL. */
const char *hive_table_special_kind(const HiveTable *table);

bool hive_table_is_transactional(const HiveTable *table);

/* Whether files put into the table's folder would not be its rows. */
bool hive_table_needs_insert(const HiveTable *table);

/* Sets the format, and for text the style, of the table's files, or with `by_insert` of files that hold just the
 * values that it can. Refuses a table that cannot be filled. */
bool hive_table_layout(const HiveTable *table, bool by_insert, FileLayout *layout, GError **error);

/* Refuses a table with another folder, format or text style. */
bool hive_check_table_fits(const HiveTable *table, bool by_insert, const HiveFiles *files, GError **error);
