#pragma once
#include "agent/database/dialects/standard.h"

/* The entries of postgres_dialect that have files of their own. */

Table *postgres_find_table(Connection *connection, const char *schema, const char *name, GError **error);
Rows *postgres_list_tables(Connection *connection, const char *schema, GError **error);
char *postgres_find_views(const char *names);

char *postgres_find_index(const Table *table, const char *column);

/* A WITH clause that makes `family` the oids of a table and of its partitions and heirs. */
char *postgres_with_family(const char *table_sql);

bool postgres_begin(Connection *connection, const Reading *reading, Isolation *out_isolation, char **out_token,
                    GError **error);
bool postgres_join(Connection *connection, const Reading *reading, const char *token, GError **error);

/* Sets `*out_condition` to SQL that holds if the server would round or cut the text `t`, or a member of it, to store it
 * as that type; or to NULL if it never would. `checks_times` says that the client looks at the times in it. */
bool postgres_find_rounding(Connection *connection, int64_t type, int64_t modifier, bool checks_times,
                            char **out_condition, GError **error);

Rows *postgres_list_open_transactions(Connection *connection, GError **error);

bool postgres_estimate(Connection *connection, const Select *select, const Key *key, Grain grain, Histogram *histogram,
                       GError **error);
bool postgres_sample_table(Connection *connection, const Select *select, unsigned tasks, TableSample *sample,
                           GError **error);
