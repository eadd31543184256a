#include "agent/database/dialects/mysql/parts.h"

#include <string.h>

/* The rest of sql_mode stays, as the SQL in a job was written for it. A reader may wait long for a slow target, but
 * not behind an ALTER, which may itself be waiting for another of our connections. */
static const char *const session_settings[] = {
    "SET SESSION time_zone = '+00:00', sql_select_limit = 18446744073709551615, net_write_timeout = 3600,"
    " wait_timeout = 86400, lock_wait_timeout = 30,"
    " sql_mode = REPLACE(@@sql_mode, 'PAD_CHAR_TO_FULL_LENGTH', '')",
    NULL,
};

static void append_identifier(GString *sql, const char *name)
{
    standard_append_quoted(sql, name, '`');
}

/* What a backslash or an empty string means depends on sql_mode; hexadecimal does not. */
static void append_string(GString *sql, const char *text)
{
    if (*text && !strchr(text, '\\')) {
        standard_append_string(sql, text);
        return;
    }
    g_string_append(sql, "_utf8mb4 X'");
    for (; *text; text++)
        g_string_append_printf(sql, "%02X", (unsigned char)*text);
    g_string_append_c(sql, '\'');
}

const Dialect mysql_dialect = {
    .name = "MySQL",
    .session_settings = session_settings,
    .append_identifier = append_identifier,
    .append_string = append_string,
};
