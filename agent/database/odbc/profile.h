#pragma once
#include "agent/database/connection.h"
#include "agent/database/odbc/attributes.h"
#include "formats/value/parse.h"

#include <sqlext.h>

#define ODBC_MAX_BLOCK_ROWS 1024

typedef struct OdbcSession OdbcSession;
typedef struct OdbcStatement OdbcStatement;

/* A result's column as the driver reports it. */
typedef struct {
    SQLSMALLINT sql_type;
    size_t size; /* Characters, bytes or digits; zero if unknown. */
    int digits;  /* After the point. */
    bool is_unsigned;
} OdbcColumn;

/* How a column is fetched. */
typedef struct {
    SQLSMALLINT c_type;
    ValueParser parse; /* Is given the bytes of the C type; for SQL_C_WCHAR, their UTF-8. */
    size_t width;      /* Bytes that hold any value, terminator included; zero if nothing bounds them. */
    /* Optional. Prints, in PRINT_ROOM bytes, a rejected value that is not text. Returns the end, or NULL if it is. */
    char *(*print)(char *out, const char *bytes, size_t size);
} OdbcBinding;

typedef struct {
    char state[SQL_SQLSTATE_SIZE + 1];
    SQLINTEGER native;
    char message[2 * SQL_MAX_MESSAGE_LENGTH];
} OdbcDiagnostic;

/* Where SQLGetData can be trusted. Drivers claim more in SQL_GETDATA_EXTENSIONS than they do. */
typedef enum {
    GET_DATA_UNBOUND, /* In a single row, after the last bound column: all that the standard promises. */
    GET_DATA_BOUND,   /* In a single row, also from the start of a bound column. */
    GET_DATA_BLOCK,   /* Also in any row of a block. */
} OdbcGetData;

/* What is particular to one ODBC driver. Every member is optional: zero gives the standard's behaviour. */
typedef struct {
    const char *library;   /* Part of the driver's file name. */
    bool speaks_utf8;      /* In the narrow functions and SQL_C_CHAR. Otherwise text travels as UTF-16. */
    bool cancels_by_idle;  /* SQLCancel frees a statement under its thread, but on an idle one stops the connection. */
    bool keeps_large_rows; /* Their memory goes back only when the statement is freed. */
    bool warns_of_errors;  /* It takes a server's error with a SQLSTATE of class 01 for a warning. */
    bool takes_64_bit_integers;   /* As parameters. Otherwise integers go as text. */
    bool hides_errors;            /* One that cuts a result short may come as a warning, or as the next result. */
    bool connects_by_utf16;       /* A narrow connection string is taken for Latin-1. */
    bool has_short_lengths;       /* Its SQLLEN has 32 bits. */
    bool needs_timestamp_structs; /* As text, a timestamp follows the session's format. */
    size_t max_short_bytes;       /* Of a parameter that is not of a long type. */
    OdbcGetData get_data;
    Braces braces;

    /* Turns on streaming, and turns off whatever changes values. */
    void (*configure)(Attributes *attributes);
    bool (*holds_whole_result)(const OdbcSession *session, const Attributes *attributes);
    /* Chances to give memory back: once a driver that holds a whole result has it, and once any read has ended. */
    void (*result_is_held)(void);
    void (*end_read)(void);
    /* Improves on `code`, the class that the standard's SQLSTATEs give. */
    ErrorCode (*classify)(const OdbcDiagnostic *diagnostic, ErrorCode code);
    /* Rewrites any statement that the driver's own scanner would misread. */
    char *(*protect_sql)(const char *sql);
    void (*set_up_statement)(OdbcStatement *statement, bool streams);
    /* Stops what SQLCancel does not. Runs on another thread. */
    void (*cancel)(const OdbcSession *session);
    /* Turns the driver's own SQL types into the standard's. */
    void (*correct_column)(OdbcColumn *column);
    /* Improves on the standard's types, by setting each field's source_type and source_code. */
    bool (*refine_types)(OdbcSession *session, const char *select, const OdbcColumn *columns, Schema *schema,
                         GError **error);
    /* Wraps a SELECT so that the driver passes its values on exactly. Columns are best renamed by position, since two
     * may share a name. It may add the columns and rows of filler that pieces.h describes. */
    char *(*exact_select)(const char *select, const Schema *schema);
    void (*refine_binding)(const Field *field, const OdbcColumn *column, OdbcBinding *binding);
} OdbcProfile;

#define ODBC_PROFILE(name) extern const OdbcProfile odbc_##name##_profile;
#include "agent/database/databases.def"

/* `library` may be NULL. A driver that is not known gets the standard's profile. */
const OdbcProfile *odbc_profile_for_library(const char *library);

/* The attributes that open sqlite:PATH. */
Attributes *odbc_sqlite_attributes(const char *path, GError **error);
