#pragma once
#include "agent/database/odbc/session.h"

Reader *odbc_reader_open(OdbcSession *session, const char *select, Schema *schema, GError **error);
