#include "agent/database/dialects/standard.h"

void standard_append_quoted(GString *sql, const char *text, char quote)
{
    g_string_append_c(sql, quote);
    for (; *text; text++) {
        if (*text == quote)
            g_string_append_c(sql, quote);
        g_string_append_c(sql, *text);
    }
    g_string_append_c(sql, quote);
}

void standard_append_identifier(GString *sql, const char *name)
{
    standard_append_quoted(sql, name, '"');
}

void standard_append_string(GString *sql, const char *text)
{
    standard_append_quoted(sql, text, '\'');
}

const Dialect standard_dialect = {
    .name = "SQL",
    .session_settings = (const char *const[]){NULL},
    .append_identifier = standard_append_identifier,
    .append_string = standard_append_string,
};
