#include "agent/database/dialects/standard.h"

/* SQLite takes an unknown name in double quotes for a string; one in backticks is always a name. */
static void append_identifier(GString *sql, const char *name)
{
    standard_append_quoted(sql, name, '`');
}

const Dialect sqlite_dialect = {
    .name = "SQLite",
    .session_settings = (const char *const[]){NULL},
    .append_identifier = append_identifier,
    .append_string = standard_append_string,
};
