#pragma once
#include "agent/database/connection.h"
#include "agent/database/sql/histogram.h"
#include "agent/database/sql/select.h"
#include "agent/database/sql/tokens.h"

/* How far the connections of one read can agree on a moment. */
typedef enum {
    ISOLATION_SHIFTING, /* Not even one statement sees one moment. */
    ISOLATION_NONE,     /* Not even two statements of one connection. */
    ISOLATION_PRIVATE,  /* Each connection keeps a moment of its own. */
    ISOLATION_MATCHED,  /* Transactions that begin together can tell whether they see the same. */
    ISOLATION_EXPORTED, /* Others can join a transaction for as long as it lasts. */
} Isolation;

/* What a transaction is going to read. */
typedef struct {
    const char *sql;
    const Table *table; /* The one table that it selects from, if that is known. */
    bool is_alone;      /* No other connection will need to see the same moment. */
} Reading;

/* What differs between SQL families, whichever driver reaches them. */
struct Dialect {
    const char *name;
    /* Run on each new connection, so that values and literals do not depend on the server's settings: UTC, ISO dates,
     * every digit of a float. Ends with NULL. */
    const char *const *session_settings;

    /* Spelling. */
    Syntax syntax;
    const char *is_null; /* Follows an expression. */
    void (*append_identifier)(GString *sql, const char *name);
    void (*append_string)(GString *sql, const char *text);
    /* Optional. SQL by which the server turns `value` into a literal, or into NULL if it would make a bad cut. */
    char *(*spell)(const char *value, const Field *field);
    /* Optional. quote_value for what is no number, where a plain string will not do. Binary is given in hex. */
    char *(*literal)(const char *text, Type type);
    /* Optional. What goes before and after a string for it to sort by its bytes, whatever its collation. */
    const char *as_bytes[2];
    bool has_limit;            /* Otherwise FETCH FIRST is tried. */
    bool needs_date_escapes;   /* A plain string may not be taken for a date. */
    bool has_database_names;   /* DATABASE.SCHEMA.TABLE */
    bool has_table_hints;      /* TABLE WITH (HINTS) */
    bool has_plain_subqueries; /* One may have neither WITH nor a mere ORDER BY. */
    const char *before_fetch;  /* Optional. What FETCH FIRST needs in place of an ORDER BY, with a space after it. */
    const char *big_count;     /* Optional. For COUNT(*), where that has 32 bits. */

    /* Values. */
    bool loosely_typed; /* A column may hold values of any type. */
    /* Optional. The kind of value that the server compares, for a column that only a string holds exactly. */
    Type (*compared_type)(const Field *field);
    /* Optional. A SELECT of the same columns, in which the server changes no value on its way to `schema`. */
    char *(*exact_select)(Connection *connection, const char *select, const Schema *schema, GError **error);

    /* The catalogue. A NULL `schema` is wherever the session looks for a bare name. */
    /* Fails with ERROR_NOT_FOUND unless the server would take exactly this name. */
    Table *(*find_table)(Connection *connection, const char *schema, const char *name, GError **error);
    /* Only for standard_find_table. The same, but takes the name as the catalogue stores it. */
    Table *(*find_stored_table)(Connection *connection, const char *schema, const char *name, GError **error);
    /* Schema and name of each table and view, and 1 if it is neither a view nor another's partition. The case of
     * `schema` does not matter. */
    Rows *(*list_tables)(Connection *connection, const char *schema, GError **error);
    /* Optional. A SELECT of the name and definition of each view that `names`, from quote_names_in, may stand for. */
    char *(*find_views)(const char *names);

    /* For Sqoop's eval and lists. All optional. */
    const char *find_databases; /* A SELECT of their names. */
    /* What Sqoop's list-tables gives, where list_tables gives more. */
    Rows *(*list_table_names)(Connection *connection, const char *schema, GError **error);
    const char *use_own_zone;   /* Gives the session the server's time zone again. */
    const char *forbid_changes; /* Makes the session read-only, or with `changing_words` its transaction. */
    /* For a server without read-only sessions, where a query is tried in a transaction that is never committed: the
     * words by which it could still leave a trace. */
    const char *changing_words;

    /* Snapshots. All optional; with none, the isolation is ISOLATION_NONE. */
    /* Begins a read-only transaction. With ISOLATION_EXPORTED it sets `*out_token`, by which others join. */
    bool (*begin)(Connection *connection, const Reading *reading, Isolation *out_isolation, char **out_token,
                  GError **error);
    /* Begins one on a further connection: at the moment of `token`, or at its own if that is NULL. */
    bool (*join)(Connection *connection, const Reading *reading, const char *token, GError **error);
    /* One try at beginning anew on all connections at once. Those that see the same get the same text in `moments`.
     * May fail with ERROR_LOCKED, when another try can follow. */
    bool (*match)(Connection **connections, size_t count, GPtrArray *moments, GError **error);
    const char *end; /* Undoes `begin` and `join`, where ROLLBACK does not. */

    /* Increments. All optional. */
    const char *now;           /* The server's time, to compare a date or timestamp with. */
    const char *epoch_seconds; /* The same, as a number. */
    const char *wall_clock;    /* The same in the server's own time zone, where the session has another. */
    /* A name for each other transaction that could still write. "" stands for those that have none. */
    Rows *(*list_open_transactions)(Connection *connection, GError **error);
    const char *read_uncommitted; /* Lets the session see what others have not committed, until `begin`. */
    bool relaxes_through_driver;  /* No statement does so, and the driver's read_uncommitted serves. */
    const char *digest[2];        /* What goes around a column for one value that sums up its rows. Needs the first. */
    /* For a binary column that counts changes: a value that none under it is still to commit. NULL for others. */
    const char *(*version_limit)(const Field *field);
    bool (*check_version_limit)(Connection *connection, const Table *table, GError **error); /* That it holds there. */
    /* A SELECT that gives a row if an index begins with the column. */
    char *(*find_index)(const Table *table, const char *column);

    /* Planning. All optional. */
    /* Fills `histogram` at a cost that does not grow with the table, or leaves it empty. */
    bool (*estimate)(Connection *connection, const Select *select, const Key *key, Grain grain, Histogram *histogram,
                     GError **error);
    /* Finds a part of a large table that stands for the whole, or leaves `sample` alone. */
    bool (*sample_table)(Connection *connection, const Select *select, unsigned tasks, TableSample *sample,
                         GError **error);
    /* The optimizer's idea of how many rows `sql` gives, which may be far off. */
    bool (*guess_rows)(Connection *connection, const char *sql, double *out_rows, GError **error);
    const char *random_million; /* A number from 0 up to 1,000,000, drawn anew for each row. */

    const struct ExportDialect *exporting; /* See export/dialect.h. */
};

#define DIALECT(name, product) extern const Dialect name##_dialect;
#include "agent/database/databases.def"

/* By the product name that an ODBC driver reports; standard SQL for one that is not known. */
const Dialect *dialect_for_product(const char *product);

/* Every dialect, for what must be judged before the server is known. NULL past the last. */
const Dialect *dialect_at(size_t index);
