#pragma once
#include "agent/database/connection.h"

/* Where a name has three parts, its "schema" is the database, this byte, and the schema, which may be empty. */
#define DATABASE_END '\x1f'

/* NULL if there is none. `schema` may be NULL. */
char *schema_database(const char *schema);
const char *schema_own_name(const char *schema);

/* A table or view, as the catalogue describes it. The lists hold strings and end with NULL. */
typedef struct {
    char *schema; /* NULL if the name is used bare. */
    char *name;
    char *sql; /* Both, quoted. */
    GPtrArray *columns;
    GPtrArray *hidden; /* Those of them that are read only when a job names them. */
    GPtrArray *primary_key;
    bool key_allows_null;
    GPtrArray *address; /* SQL for where a row is stored, which holds within one snapshot. May be empty. */
    char *row_number;   /* SQL for a unique integer by which a row is found at once. May be NULL. */
    bool is_view;
    bool can_lock;
    bool can_sample;
    bool has_transactions;
    double row_bytes; /* On average; zero if not known. */
} Table;

Table *table_new(const Dialect *dialect, const char *schema, const char *name);
void table_free(Table *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* Adds the columns from rows that begin with a name and its place in the primary key, counted from 1. */
void table_add_columns(Table *self, const Rows *rows);

/* Takes apart `[[database.]schema.]name`, where a part may be in "", `` or []. `*out_schema` may become NULL. */
bool table_parse_name(const char *text, char **out_schema, char **out_name, GError **error);

/* Finds the table that a user typed: that name, else the only one that differs in case. */
Table *table_look_up(Connection *connection, const char *text, GError **error);

/* The same rule for a column: returns one of `names`, or NULL. `typed` may be in quotes. */
const char *match_name(const char *typed, const char *const *names);

/* Fails with ERROR_NOT_FOUND, as "`owner` has no column", and points to the nearest of `names`. */
bool fail_no_column(const char *owner, const char *typed, const char *const *names, GError **error);
bool fail_no_field(const char *owner, const char *typed, const Schema *schema, GError **error);

static inline GPtrArray *names_new(void)
{
    return g_ptr_array_new_null_terminated(1, g_free, true);
}

static inline const char *const *names_of(const GPtrArray *names)
{
    return (const char *const *)names->pdata;
}
