#pragma once
#include "agent/database/selection.h"

struct Selection {
    const Dialect *dialect;
    Table *table;
    bool is_query;
    bool is_wrapped;    /* `select` is from "(the query) q". */
    GPtrArray *outputs; /* The names of a query's columns. */
    char *verbatim;     /* The query, while it needs no change. Otherwise `select` is the statement. */
    Select select;
    Select outer; /* Has a list, and no `from`, if `columns` or `where` must be laid around `select`. */
    char *boundary_query;
    bool is_relaxed;

    /* A key that the selection lacks has no parts. */
    Key split_by;
    Key address;
    Key primary_key;
    char *why_undivided;
};

/* The job's SQL, without what would break it inside a larger statement. */
typedef struct {
    const Job *job;
    Connection *connection;
    Syntax syntax;
    Tokens *query;
    Tokens *split_by; /* NULL also for a column's name that is not valid SQL. */
    char *where;
    bool wants_key;
} Resolver;

/* The select list for the job's `columns`, which are among the `names` of `owner`. `hidden` may be NULL. */
char *resolve_columns(const Resolver *resolver, const char *owner, const char *const *names, const GPtrArray *hidden,
                      GError **error);

/* Makes `key` the job's split-by over `select`: one of `names`, if they are given, or else an expression.
 * With ERROR_NOT_FOUND or ERROR_FATAL, it means nothing there. */
bool resolve_split_by(const Resolver *resolver, const Select *select, const char *owner, const char *const *names,
                      Key *key, GError **error);

/* Sets the keys that the table of `self->select` has of its own. */
bool resolve_table_keys(Selection *self, const Resolver *resolver, GError **error);

bool resolve_query(Selection *self, const Resolver *resolver, GError **error);

/* The Select in which the columns of the table or query can be named. It may have no list yet. */
Select *selection_outermost(Selection *self);

/* Drops the keys if a view that the selection may read, at any depth, has an unstable word or hides its words. */
bool check_views(Selection *self, const Resolver *resolver, GError **error);

static inline bool picks_columns(const Job *job)
{
    return job->columns_count > 0 || job->exclude_columns_count > 0;
}
