#pragma once
#include "agent/database/dialect.h"

/* Pieces of standard SQL that the families share. */

/* Encloses `text` in `quote`, doubling those inside. */
void standard_append_quoted(GString *sql, const char *text, char quote);
void standard_append_identifier(GString *sql, const char *name);
void standard_append_string(GString *sql, const char *text);
