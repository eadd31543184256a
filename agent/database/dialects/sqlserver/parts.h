#pragma once
#include "agent/database/dialects/vendor.h"

extern const struct ExportDialect sqlserver_exporting;

/* Each database has a catalogue of its own: "sys" or "[name].sys". */
char *sqlserver_catalogue(const char *schema);
char *sqlserver_object_id(const Table *table);
/* The names of the columns that have a `flag` of sys.columns set. A server that is older than the flag gives none. */
Rows *sqlserver_columns_with(Connection *connection, const Table *table, const char *flag, GError **error);

Table *sqlserver_find_table(Connection *connection, const char *schema, const char *name, GError **error);
Rows *sqlserver_list_tables(Connection *connection, const char *schema, GError **error);
char *sqlserver_find_views(const char *names);
char *sqlserver_find_index(const Table *table, const char *column);
bool sqlserver_sample_table(Connection *connection, const Select *select, unsigned tasks, TableSample *sample,
                            GError **error);
char *sqlserver_exact_select(Connection *connection, const char *select, const Schema *schema, GError **error);
