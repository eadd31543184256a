#pragma once
#include "agent/database/odbc/session.h"

/* Each sets `error` from what the last call left on its handle, and returns false. */
bool odbc_fail_to_connect(const OdbcSession *session, GError **error);
bool odbc_fail_statement(const OdbcSession *session, SQLHSTMT statement, GError **error);

bool odbc_statement_has_state(SQLHSTMT statement, const char *state);

/* Names the drivers that are installed, and the packages of the usual ones. */
char *odbc_missing_driver_hint(void);
