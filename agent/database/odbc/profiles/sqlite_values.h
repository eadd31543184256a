#pragma once
#include "agent/database/odbc/profile.h"

/* The SQLite driver turns every value into a C string: a REAL keeps 15 digits, text ends at a NUL, and a blob
 * becomes X'HEX', which text may also spell. So the SELECT encodes what would be lost, and the binding decodes it. */
char *sqlite_exact_select(const char *select, const Schema *schema);
void sqlite_refine_binding(const Field *field, const OdbcColumn *column, OdbcBinding *binding);
