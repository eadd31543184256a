#pragma once
#include "formats/error.h"

/* A table's name, in lower case as Hive keeps it. */
typedef struct {
    char *database;
    char *table;
} HiveName;

/* Reads "database.table" or "table". Either part may be in backticks. Release `out_name` even after a failure. */
bool hive_name_parse(const char *text, const char *default_database, HiveName *out_name, GError **error);
void hive_name_release(HiveName *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HiveName, hive_name_release)

/* Whether it is made of ASCII letters, digits and "_". Hive accepts some other names, then fails to read them. */
bool hive_is_plain_name(const char *name);

/* Whether backticks keep the name as it is: nothing keeps "${" in an identifier from being substituted. Ask it of any
 * name that the server gave. */
bool hive_can_quote(const char *name);

/* The name must be one that can be quoted. */
void hive_append_identifier(GString *sql, const char *name);
void hive_append_name(GString *sql, const HiveName *name);

/* A statement, or its start, with the table's name between two texts. */
GString *hive_sql_on(const char *before, const HiveName *name, const char *after);

/* Any UTF-8 text, as a literal that means exactly that text. */
void hive_append_string(GString *sql, const char *text);
