#pragma once
#include "agent/database/dialects/vendor.h"

#define CURRENT_SCHEMA "SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA')"

extern const struct ExportDialect oracle_exporting;

/* Picks the table's rows from a view of the dictionary, whose column "owner" may have a `prefix`. */
char *oracle_is_of(const Table *table, const char *prefix);

Table *oracle_find_stored_table(Connection *connection, const char *schema, const char *name, GError **error);
Rows *oracle_list_tables(Connection *connection, const char *schema, GError **error);
char *oracle_find_views(const char *names);
char *oracle_find_index(const Table *table, const char *column);
bool oracle_sample_table(Connection *connection, const Select *select, unsigned tasks, TableSample *sample,
                         GError **error);
