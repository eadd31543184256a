#pragma once
#include <glib.h>

/* Each takes a template per column of `select`, in which @ stands for the column. NULL is the column as it is. */

/* A SELECT of those expressions for the same rows in the same order, or NULL if every template is NULL. `name` must
 * differ from that of any wrapping inside. */
char *mysql_wrap_columns(const char *name, const char *select, const char *const *templates, size_t count);

/* A SELECT of one row, in which each column is a NULL of its own type. It reads no rows. */
char *mysql_probe_columns(const char *select, const char *const *templates, size_t count);
