#pragma once
#include "agent/database/selection.h"
#include "agent/run/incremental/state.h"

/* Asks the server about a job's check column. Only the server ever compares its values. */
typedef struct {
    Connection *connection;
    Select scope; /* The job's rows. */
    const char *name;
    char *sql; /* The name, quoted. */
    Type type;
} CheckColumn;

/* Looks the column up, and refuses a type that cannot serve. */
bool check_column_init(CheckColumn *self, const char *typed, const Selection *selection, Connection *connection,
                       GError **error);
void check_column_clear(CheckColumn *self);

/* What a user typed, as a value of the column. */
json_t *check_column_parse(const CheckColumn *self, const char *text, GError **error);

/* "column SIGN value"; NULL if there is no value. */
char *check_column_compare(const CheckColumn *self, const char *sign, const json_t *value);

/* Joins conditions by AND, and frees them. Each may be NULL, and so may the result. */
char *both(char *first, char *second);

/* Each takes `condition`, which may be NULL. A value that is not there is set to NULL. */
bool check_column_count(const CheckColumn *self, char *condition, uint64_t *out_count, GError **error);

/* For a dialect with `read_uncommitted`. Unlike a count, it changes when an update moves a row within the range, or a
 * delete makes up for an insert. */
char *check_column_digest(const CheckColumn *self, char *condition, GError **error);

bool check_column_extreme(const CheckColumn *self, const char *min_or_max, char *condition, json_t **out_value,
                          GError **error);
/* The value that `skipped` others are above or equal to. */
bool check_column_from_top(const CheckColumn *self, uint64_t skipped, char *condition, json_t **out_value,
                           GError **error);

/* False only if the catalogue says that no index begins with it. */
bool check_column_may_be_indexed(const CheckColumn *self);
