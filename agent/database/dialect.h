#pragma once
#include "agent/database/connection.h"

/* What differs between SQL families, whichever driver reaches them. */
struct Dialect {
    const char *name;
    /* Run on each new connection, so that values and literals do not depend on the server's settings: UTC, ISO dates,
     * every digit of a float. Ends with NULL. */
    const char *const *session_settings;
    void (*append_identifier)(GString *sql, const char *name);
    void (*append_string)(GString *sql, const char *text);
};

extern const Dialect postgres_dialect, mysql_dialect, sqlite_dialect, standard_dialect;

/* By the product name that an ODBC driver reports; standard SQL for one that is not known. */
const Dialect *dialect_for_product(const char *product);
