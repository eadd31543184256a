#include "agent/hive/catalog.h"

#include "agent/hive/folder.h"
#include "agent/net/url.h"

#define OUTPUT_FORMAT "hive.ddl.output.format"

/* Empty if the result has no such cell. */
static const char *cell_at(const GPtrArray *rows, unsigned row, unsigned column)
{
    char **cells = row < rows->len ? rows->pdata[row] : NULL;
    return cells && column < g_strv_length(cells) ? cells[column] : "";
}

static GPtrArray *describe(HiveSession *session, const char *command, const HiveName *name, const char *const *settings,
                           GError **error)
{
    g_autoptr(GString) sql = hive_sql_on(command, name, "");
    return hive_session_query(session, sql->str, settings, error);
}

static HiveTable *describe_formatted(HiveSession *session, const HiveName *name, GError **error)
{
    g_autoptr(GPtrArray) rows = describe(session, "DESCRIBE FORMATTED ", name, NULL, error);
    g_autoptr(HiveTable) table = rows ? hive_table_from_formatted(rows, error) : NULL;
    if (!table || !hive_table_may_have_lost_spaces(table))
        return g_steal_pointer(&table);

    g_autoptr(GPtrArray) lines = describe(session, "SHOW CREATE TABLE ", name, NULL, error);
    for (unsigned i = 0; lines && i < lines->len; i++)
        hive_table_restore_spaces(table, cell_at(lines, i, 0));
    return lines ? g_steal_pointer(&table) : NULL;
}

static HiveTable *describe_table(HiveSession *session, const HiveName *name, GError **error)
{
    static const char *const as_json[] = {OUTPUT_FORMAT, "json", NULL};
    g_autoptr(GError) cause = NULL;
    g_autoptr(GPtrArray) rows = describe(session, "DESCRIBE EXTENDED ", name, as_json, &cause);
    if (rows)
        return hive_table_from_json(cell_at(rows, 0, 0), error);
    if (!error_is(cause, ERROR_FATAL)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    /* Sites with authorisation let clients change only listed settings. */
    return describe_formatted(session, name, error);
}

bool hive_catalog_look_up(HiveSession *session, const HiveName *name, HiveEntry *out_entry, GError **error)
{
    g_autoptr(GError) cause = NULL;
    HiveTable *table = describe_table(session, name, &cause);
    if (!table && !error_is(cause, ERROR_NOT_FOUND)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    *out_entry = (HiveEntry){table || hive_session_error_number(session) != HIVE_NO_SUCH_DATABASE, table};
    return true;
}

/* Empty if the server has no such setting. */
static char *read_setting(HiveSession *session, const char *key, GError **error)
{
    g_autofree char *sql = g_strconcat("SET ", key, NULL);
    g_autoptr(GPtrArray) rows = hive_session_query(session, sql, NULL, error);
    if (!rows)
        return NULL;
    const char *line = cell_at(rows, 0, 0);
    return g_strdup(g_str_has_prefix(line, key) && line[strlen(key)] == '=' ? line + strlen(key) + 1 : "");
}

/* The metastore's settings have an old name and a new one, which wins. */
static char *read_metastore_setting(HiveSession *session, const char *key, GError **error)
{
    g_autofree char *value = read_setting(session, key, error);
    if (!value || *value)
        return g_steal_pointer(&value);
    g_autofree char *old_key = g_strconcat("hive.", key, NULL);
    return read_setting(session, old_key, error);
}

static char *folder_in_warehouse(HiveSession *session, const char *warehouse, const HiveName *name, GError **error)
{
    g_autofree char *file_system = warehouse[0] == '/' ? read_setting(session, "fs.defaultFS", error) : g_strdup("");
    if (!file_system)
        return NULL;
    file_system[hive_folder_path(file_system) - file_system] = '\0';
    g_autofree char *root = g_strconcat(file_system, warehouse, NULL);
    g_autofree char *database = g_strconcat(name->database, ".db", NULL);
    return g_build_path("/", root, g_str_equal(name->database, "default") ? "" : database, name->table, NULL);
}

static char *folder_in_database(HiveSession *session, const HiveName *name, GError **error)
{
    g_autoptr(GString) sql = g_string_new("DESCRIBE DATABASE ");
    hive_append_identifier(sql, name->database);
    g_autoptr(GPtrArray) rows = hive_session_query(session, sql->str, NULL, error);
    return rows ? g_build_path("/", cell_at(rows, 0, 2), name->table, NULL) : NULL;
}

/* Where external tables have a warehouse of their own, Hive 3 always uses it. Hive 4 uses the database's folder,
 * unless that lies in the managed warehouse, as it does after an upgrade. */
static char *choose_folder(HiveSession *session, const HiveName *name, bool database_exists, GError **error)
{
    g_autofree char *external = read_metastore_setting(session, "metastore.warehouse.external.dir", error);
    if (!external)
        return NULL;
    if (!*external && database_exists)
        return folder_in_database(session, name, error);
    if (*external && (!database_exists || hive_session_server(session)->major_version < 4))
        return folder_in_warehouse(session, external, name, error);

    g_autofree char *managed = read_metastore_setting(session, "metastore.warehouse.dir", error);
    if (!managed)
        return NULL;
    if (!database_exists)
        return folder_in_warehouse(session, managed, name, error);
    g_autofree char *folder = folder_in_database(session, name, error);
    if (folder && path_is_inside(hive_folder_path(folder), hive_folder_path(managed)))
        return folder_in_warehouse(session, external, name, error);
    return g_steal_pointer(&folder);
}

char *hive_catalog_default_folder(HiveSession *session, const HiveName *name, bool database_exists, GError **error)
{
    g_autofree char *folder = choose_folder(session, name, database_exists, error);
    if (!folder || path_is_url(folder))
        return g_steal_pointer(&folder);
    fail(error, ERROR_FATAL,
         "Hive does not tell where it would put the table ('%s' is no URL)\nhint: give the job a target-dir", folder);
    return NULL;
}

static bool find_on_folder(HiveSession *session, const char *database, const char *pattern, const char *except,
                           const char *folder, char **out_table, GError **error)
{
    if (!hive_can_quote(database))
        return fail(error, ERROR_FATAL, "Hive cannot be asked about the database '%s'", database);
    g_autoptr(GString) sql = g_string_new("SHOW TABLE EXTENDED IN ");
    hive_append_identifier(sql, database);
    g_string_append_printf(sql, " LIKE '%s'", pattern);
    g_autoptr(GPtrArray) lines = hive_session_query(session, sql->str, NULL, error);
    const char *table = "";
    for (unsigned i = 0; lines && i < lines->len && !*out_table; i++) {
        const char *line = cell_at(lines, i, 0);
        if (g_str_has_prefix(line, "tableName:"))
            table = line + strlen("tableName:");
        const char *location = g_str_has_prefix(line, "location:") ? line + strlen("location:") : "";
        if (path_is_url(location) && hive_folder_path_holds(folder, location) && g_ascii_strcasecmp(table, except) != 0)
            *out_table = g_strdup_printf("%s.%s", database, table);
    }
    return lines != NULL;
}

bool hive_catalog_find_renamed(HiveSession *session, const HiveName *name, const char *folder, char **out_table,
                               GError **error)
{
    *out_table = NULL;
    g_autoptr(GPtrArray) databases = hive_session_query(session, "SHOW DATABASES", NULL, error);
    const char *any = hive_session_server(session)->major_version < 4 ? "*" : "%";
    g_autofree char *alike = g_strconcat(any, name->table, any, NULL);
    for (unsigned i = 0; databases && i < databases->len && !*out_table; i++) {
        const char *database = cell_at(databases, i, 0);
        const bool is_own = g_ascii_strcasecmp(database, name->database) == 0;
        g_autoptr(GError) cause = NULL;
        /* Other databases may be closed to this user. */
        if (!find_on_folder(session, database, is_own ? any : alike, is_own ? name->table : "", folder, out_table,
                            &cause) &&
            (is_own || !(error_is(cause, ERROR_FATAL) || error_is(cause, ERROR_NOT_FOUND)))) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
    }
    return databases != NULL;
}
