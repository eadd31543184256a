#pragma once
#include "agent/database/export/row_sql.h"
#include "agent/database/export/target.h"

/* The SQL of an export whose rows have the columns `schema`. */
typedef struct {
    const ExportTarget *target;
    Schema *schema;
    GPtrArray *names; /* The columns, quoted. */
    char *list;       /* The same, with commas between them. */
    GArray *keys;     /* Of size_t: the columns of `update-key`. */
    GArray *others;
} Statements;

/* Refuses a key that is not among the columns. `target` must outlive the result. */
Statements *statements_new(const ExportTarget *target, Schema *schema, const Job *job, GError **error);
void statements_free(Statements *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Statements, statements_free)

/* For one row. `table` is quoted. */
RowSql *statements_insert(const Statements *self, const char *table);
RowSql *statements_insert_if_absent(const Statements *self);
RowSql *statements_update(const Statements *self);
RowSql *statements_call(const Statements *self);

/* For all rows of `source`, a table with the same columns. */
char *statements_create(const Statements *self, const char *kind, const char *source); /* CREATE kindTABLE */
char *statements_find_repeated_key(const Statements *self, const char *source);
char *statements_update_all(const Statements *self, const char *source);
char *statements_insert_all(const Statements *self, const char *source, bool only_absent);
/* What follows a list of NEW_ROW's columns to select those whose key the target lacks. */
char *statements_from_absent(const Statements *self, const char *source);

/* The key's columns, with commas between them. */
char *statements_key_list(const Statements *self);

/* Fails unless the user's `condition` is whole: an unclosed parenthesis or comment could reach past it. */
char *statements_delete_where(const Statements *self, const char *condition, GError **error);
