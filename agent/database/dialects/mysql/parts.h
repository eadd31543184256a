#pragma once
#include "agent/database/dialects/standard.h"

/* The entries of mysql_dialect that have files of their own. */

char *mysql_exact_select(Connection *connection, const char *select, const Schema *schema, GError **error);

Table *mysql_find_table(Connection *connection, const char *schema, const char *name, GError **error);
Rows *mysql_list_all_tables(Connection *connection, const char *schema, GError **error);
char *mysql_find_views(const char *names);

char *mysql_find_index(const Table *table, const char *column);

/* The condition that picks a table's rows in a view of information_schema. */
char *mysql_catalogue_condition(const char *schema, const char *name);

bool mysql_begin(Connection *connection, const Reading *reading, Isolation *out_isolation, char **out_token,
                 GError **error);
bool mysql_join(Connection *connection, const Reading *reading, const char *token, GError **error);
bool mysql_match(Connection **connections, size_t count, GPtrArray *moments, GError **error);

bool mysql_estimate(Connection *connection, const Select *select, const Key *key, Grain grain, Histogram *histogram,
                    GError **error);
bool mysql_guess_rows(Connection *connection, const char *sql, double *out_rows, GError **error);

/* Whether the binary log sees every write, as it may not on a replica, and the server tells enough about it. */
bool mysql_log_is_complete(Connection *connection, bool *out_complete, GError **error);

/* The place in the log that the transaction sees, as MariaDB and Percona Server report it; else empty. */
char *mysql_log_position(Connection *connection, GError **error);

/* For stock MySQL: a text that changes with each commit that is logged, and whether none is in flight. */
char *mysql_log_commits(Connection *connection, GError **error);
bool mysql_log_is_quiet(Connection *connection, bool *out_quiet, GError **error);
/* Whether the server has had an XA COMMIT of the kind that comes into sight only after the log is done with it. */
bool mysql_has_late_commits(Connection *connection, bool *out_late, GError **error);
/* Fails with ERROR_LOCKED unless every XA COMMIT that has been logged so far can be seen. */
bool mysql_check_none_prepared(Connection *connection, GError **error);
