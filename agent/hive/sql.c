#include "agent/hive/sql.h"

#include <string.h>

/* The widths of the metastore's columns. */
#define MAX_DATABASE_LENGTH 128
#define MAX_TABLE_LENGTH 256

bool hive_is_plain_name(const char *name)
{
    return *name && !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")];
}

bool hive_can_quote(const char *name)
{
    for (const char *at = name; *at; at++)
        if (g_ascii_iscntrl(*at) || strchr("`'\"\\$;", *at))
            return false;
    return *name;
}

static char *normalise(const char *part)
{
    const size_t length = strlen(part);
    const bool quoted = length >= 2 && part[0] == '`' && part[length - 1] == '`';
    return quoted ? g_ascii_strdown(part + 1, (gssize)length - 2) : g_ascii_strdown(part, -1);
}

static bool check_part(const char *kind, const char *name, size_t limit, GError **error)
{
    if (strlen(name) > limit)
        return fail(error, ERROR_FATAL, "the Hive %s's name is too long\nhint: use at most %zu characters", kind,
                    limit);
    return hive_is_plain_name(name) ||
           fail(error, ERROR_FATAL,
                "'%s' cannot name a Hive %s\nhint: write database.table or table, in letters, digits and '_'", name,
                kind);
}

bool hive_name_parse(const char *text, const char *default_database, HiveName *out_name, GError **error)
{
    const char *dot = strchr(text, '.');
    g_autofree char *database = dot ? g_strndup(text, (size_t)(dot - text)) : g_strdup(default_database);
    *out_name = (HiveName){normalise(database), normalise(dot ? dot + 1 : text)};
    return check_part("database", out_name->database, MAX_DATABASE_LENGTH, error) &&
           check_part("table", out_name->table, MAX_TABLE_LENGTH, error);
}

void hive_name_release(HiveName *self)
{
    g_clear_pointer(&self->database, g_free);
    g_clear_pointer(&self->table, g_free);
}

void hive_append_identifier(GString *sql, const char *name)
{
    g_assert(hive_can_quote(name));
    g_string_append_printf(sql, "`%s`", name);
}

void hive_append_name(GString *sql, const HiveName *name)
{
    hive_append_identifier(sql, name->database);
    g_string_append_c(sql, '.');
    hive_append_identifier(sql, name->table);
}

GString *hive_sql_on(const char *before, const HiveName *name, const char *after)
{
    GString *sql = g_string_new(before);
    hive_append_name(sql, name);
    return g_string_append(sql, after);
}

void hive_append_string(GString *sql, const char *text)
{
    g_string_append_c(sql, '\'');
    for (const char *c = text; *c; c++) {
        /* Before it parses, the server substitutes ${...} and strips comments, with its own idea of quoting. */
        if (g_ascii_iscntrl(*c) || strchr("'\"$;", *c))
            g_string_append_printf(sql, "\\%03o", (unsigned)*c);
        else if (*c == '\\')
            g_string_append(sql, "\\\\");
        else
            g_string_append_c(sql, *c);
    }
    g_string_append_c(sql, '\'');
}
