#pragma once
#include "agent/database/export/target.h"

/* The alias of the table and that of the new rows, in statements over both. */
#define OLD_ROW "agent_old"
#define NEW_ROW "agent_new"

/* What differs between SQL families in an export. A member that is not set is what the family lacks. */
typedef struct ExportDialect {
    const char *const *session_settings; /* After them the server refuses what it would mend. Ends with NULL. */
    const char *from_nothing;            /* Follows the list of a SELECT of one row of constants. Must be set. */
    const char
        *merge_source; /* A table of one row to MERGE from, where a SELECT's list cannot hold a bare parameter. */
    bool holds_nan;
    bool holds_infinity;
    bool refuses_nul;      /* In strings. */
    unsigned exact_digits; /* A decimal with more is rounded, whatever its column declares. */
    bool has_one_writer;
    bool takes_empty_for_null;  /* Of strings and bytes. */
    bool counts_triggers_first; /* Their rows come as results before the statement's own. */
    char time_separator;        /* Between a parameter's date and time, where a space will not do. */
    const char *around_time[2]; /* What makes a timestamp of a parameter's text, where the server needs telling. */

    /* The type that a parameter is cast to in order to match this key, or NULL. */
    const char *(*key_type)(const Field *field);

    /* Fills in what the columns' types do not say: the target's limits and flags. */
    bool (*describe_table)(Connection *connection, const Table *table, ExportTarget *target, GError **error);

    /* A SELECT of a routine's parameters, in order. One row of NULLs stands for none. Columns: an id of the routine,
     * the statement that calls it up to its arguments, and then name, mode, type, precision, scale, digits of a second
     * and length as INFORMATION_SCHEMA has them, with " unsigned" after such a type. Those of limits_read_fine may
     * follow. `schema` may be NULL. */
    char *(*find_parameters)(const char *schema, const char *name);
    /* Optional. Adds to the limits of the routine that has this name in those rows. */
    bool (*describe_routine)(Connection *connection, const char *specific_name, ExportTarget *target, GError **error);

    /* Waits for every other export to the table to end. If it gives a row, anything but 1 is a failure. */
    char *(*lock_table)(const Table *table);

    /* A SELECT that gives a row if `staging` may hold or show rows of `target`. */
    char *(*find_shared_rows)(const Table *staging, const Table *target);

    /* Updates `table` from `source`, a temporary table, where `join` holds. Without it, rows go one by one. */
    char *(*update_from)(const char *table, const char *source, const char *join, const char *const *columns);
    const char *explain;  /* Precedes a statement to have its rights checked, and not run it. */
    const char *unlogged; /* Precedes TABLE, with a space after it, to create one that need not survive a crash. */
    const char *analyse;  /* Precedes the name of a table that has just been filled. */

    /* A SELECT that names the open transaction, and a function of that name that says what became of it:
     * "committed", "aborted" or "in progress". */
    const char *transaction_name;
    const char *transaction_status;
} ExportDialect;

extern const ExportDialect postgres_exporting, mysql_exporting, sqlite_exporting, standard_exporting;

/* "PREFIXa = NEW_ROW.a, PREFIXb = NEW_ROW.b", for columns that are quoted. */
char *assignments_from_new_row(const char *prefix, const char *const *columns);
