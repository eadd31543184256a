#pragma once
#include "formats/schema.h"

/* Whether nothing bounds the size of a value. */
bool postgres_odbc_is_long(const Field *field);

/* Appends the long column c`index` to a select list over postgres_odbc_select's rows. */
void postgres_odbc_append_long(GString *values, const Field *field, size_t index);

/* Selects `values` from `rows`, whose columns are c0, c1 and so on. If any is long, adds the filler of pieces.h. */
char *postgres_odbc_select(const char *values, const char *rows, const Schema *schema);
