#pragma once
#include "agent/cli/sqoop/flags.h"

/* From flags to a job's keys. Each function serves one group of flags, and prints a warning for what it ignores. */

/* --password, -P and a password in the URL become `password-env` with this name. */
#define PASSWORD_VARIABLE "SQOOP_PASSWORD"

/* `source`, from the connection's flags; and the -D properties. */
bool translate_source(const Flags *flags, Draft *draft, GError **error);
/* Part of the above: refuses the -D properties that we can neither honour nor ignore. */
bool properties_check(const Flags *flags, GError **error);
/* The queue and the name, which take effect where the site says 'engine: yarn'. */
void translate_yarn(const Flags *flags, Draft *draft);
/* Lists those that describe the cluster, and so have no place in a job file. NULL if there is none. */
char *properties_of_site(const Flags *flags);
/* `table` with the --schema after "--", or `query`; and `columns` and `where`. */
bool translate_selection(const Flags *flags, Draft *draft, GError **error);
/* `text`, as an import writes it, or with `reading` as an export or merge parses it. */
bool translate_text(const Flags *flags, bool reading, Draft *draft, GError **error);
/* Sets `path` to what replaces Hive's delimiters, if a flag asks for that. */
bool translate_hive_delimiters(const Flags *flags, Draft *draft, const char *path, GError **error);
/* `types` and `column-types`. */
bool translate_types(const Flags *flags, Draft *draft, GError **error);
/* `hive-table` and what goes with it, from the Hive and HCatalog flags. --hive-import is taken as given. */
bool translate_hive(const Flags *flags, Draft *draft, GError **error);
/* `export-hive-table` and `partition`, from the HCatalog flags. */
bool translate_hive_export(const Flags *flags, Draft *draft, GError **error);
/* Where an import's files go: to a folder, or to a Hive table. */
bool translate_folder(const Flags *flags, Draft *draft, GError **error);
bool translate_hive_target(const Flags *flags, Draft *draft, GError **error);
/* `format`, `compression` and `text` of an import. */
bool translate_files(const Flags *flags, Draft *draft, GError **error);
/* `hbase`, and where an increment keeps its state. */
bool translate_hbase(const Flags *flags, Draft *draft, GError **error);
/* `format` and `compression`. */
bool translate_format(const Flags *flags, Draft *draft, GError **error);

/* Sets `path` to the value of the flag `name`, if it was given; to true for a flag that takes no value. */
void translate_copy(const Flags *flags, const char *name, Draft *draft, const char *path);
/* The same for a list with commas. */
void translate_list(const Flags *flags, const char *name, Draft *draft, const char *path);
/* The same for "a=b,c=d". `convert` may be NULL; it returns the job's spelling of a value, or NULL with an error. */
bool translate_pairs(const Flags *flags, const char *name, char *(*convert)(const char *value, GError **error),
                     Draft *draft, const char *path, GError **error);

/* The value of an argument after "--", such as "schema"; NULL if it is not there. */
const char *translate_extra(const Flags *flags, const char *name);

void url_add_parameter(GString *url, const char *name, const char *value);
/* --connect, with the settings of --connection-param-file as parameters. */
char *connection_url(const Flags *flags, GError **error);

/* Like translate_copy, with the --schema before the name. */
void translate_table(const Flags *flags, const char *name, Draft *draft, const char *path);
/* `tables`, for all of the --schema. */
void translate_all_tables(const Flags *flags, Draft *draft);

/* What a Java string literal or a properties file with this text stands for. */
char *java_unescape(const char *text);

/* The full name of the Java class that Sqoop would generate. */
char *record_class_name(const Flags *flags);
