#pragma once
#include "agent/database/dialect.h"

/* Pieces of standard SQL that the families share. */

/* A longer value is not used as a cut, so that a sample of large keys stays small. */
#define MAX_CUT_LENGTH 1000

/* Encloses `text` in `quote`, doubling those inside. */
void standard_append_quoted(GString *sql, const char *text, char quote);
void standard_append_identifier(GString *sql, const char *name);
void standard_append_string(GString *sql, const char *text);

/* Runs statements, ending with NULL, until one fails. */
bool execute_each(Connection *connection, const char *const *statements, GError **error);

/* For find_table: sets ERROR_NOT_FOUND and returns NULL. */
Table *no_such_table(const char *name, GError **error);

/* A catalogue that the product lacks, or that the user may not read, seems to have no rows. */
Rows *ask_catalogue(Connection *connection, const char *sql, GError **error);

/* Adds the columns that SELECT * gives. */
bool add_described_columns(Connection *connection, Table *table, GError **error);

/* The standard stores a name that was created without quotes in upper case. This asks find_stored_table for both. */
Table *standard_find_table(Connection *connection, const char *schema, const char *name, GError **error);
