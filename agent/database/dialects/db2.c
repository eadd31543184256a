/* The tables of SYSIBM are those that Db2 has both on Linux and on z/OS. */
#include "agent/database/dialects/vendor.h"
#include "agent/database/export/dialect.h"

#define UTC_NOW "(CURRENT TIMESTAMP - CURRENT TIMEZONE)"

/* Of a column or a parameter. */
#define CHARACTERS "CASE WHEN TYPENAME IN ('CHARACTER', 'VARCHAR', 'GRAPHIC', 'VARGRAPHIC') THEN LENGTH END"
/* For a character that the code page lacks, the server stores a substitute and only warns. */
#define CHARACTER_SET                                                                                                  \
    "CASE WHEN CODEPAGE = 1208 THEN 'UTF-8' WHEN CODEPAGE = 819 THEN 'ISO-8859-1' WHEN CODEPAGE = 912 THEN "           \
    "'ISO-8859-2'"                                                                                                     \
    " WHEN CODEPAGE = 923 THEN 'ISO-8859-15' WHEN CODEPAGE BETWEEN 1250 AND 1258"                                      \
    " THEN 'CP' || CAST(CODEPAGE AS CHAR(4)) END"
#define FINE_LIMITS CHARACTER_SET ", " CHARACTERS ", CASE WHEN TYPENAME = 'TIMESTAMP' THEN SCALE END, ''"

static char *creator_of(const char *schema)
{
    return schema ? quote_string(&db2_dialect, schema) : g_strdup("CURRENT SCHEMA");
}

static char *literal(const char *text, Type type)
{
    g_autofree char *time = type_is_timestamp(type) ? vendor_spell_timestamp(text, ' ') : NULL;
    return type.id == TYPE_BINARY ? NULL : quote_string(&db2_dialect, time ? time : text);
}

static Table *find_exactly(Connection *connection, const char *schema, const char *name, GError **error)
{
    g_autoptr(Table) table = table_new(connection->dialect, schema, name);
    g_autofree char *creator = creator_of(schema);
    g_autofree char *quoted = quote_string(connection->dialect, name);
    g_autofree char *sql = g_strdup_printf("SELECT NAME FROM SYSIBM.SYSCOLUMNS WHERE TBCREATOR = %s AND TBNAME = %s"
                                           " AND KEYSEQ > 0 ORDER BY KEYSEQ",
                                           creator, quoted);
    g_autoptr(Rows) key =
        add_described_columns(connection, table, error) ? ask_catalogue(connection, sql, error) : NULL;
    for (size_t row = 0; key && row < key->count; row++)
        g_ptr_array_add(table->primary_key, g_strdup(rows_get(key, row, 0)));
    return key ? g_steal_pointer(&table) : NULL;
}

static Rows *list_tables(Connection *connection, const char *schema, GError **error)
{
    g_autofree char *creator = creator_of(schema);
    g_autofree char *sql = g_strdup_printf("SELECT RTRIM(CREATOR), NAME, CASE WHEN TYPE = 'T' THEN 1 ELSE 0 END"
                                           " FROM SYSIBM.SYSTABLES WHERE UPPER(CREATOR) = UPPER(%s) ORDER BY 2",
                                           creator);
    return ask_catalogue(connection, sql, error);
}

/* On z/OS the text is empty, which counts as unreadable. */
static char *find_views(const char *names)
{
    return g_strdup_printf("SELECT NAME, TEXT FROM SYSIBM.SYSVIEWS WHERE LOWER(NAME) IN (%s)"
                           " AND (CREATOR = CURRENT SCHEMA OR LOWER(CREATOR) IN (%s))",
                           names, names);
}

/* Db2 has no snapshot that leaves writers alone, and a statement sees what commits while it runs. */
static bool begin(Connection *connection G_GNUC_UNUSED, const Reading *reading G_GNUC_UNUSED, Isolation *out_isolation,
                  char **out_token G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    *out_isolation = ISOLATION_SHIFTING;
    return true;
}

/* The server cuts spaces off a long string, and digits off a time. Only Db2 on Linux, Unix and Windows has SYSCAT. */
static bool describe_table(Connection *connection, const Table *table, ExportTarget *target, GError **error)
{
    g_autofree char *creator = creator_of(table->schema);
    g_autofree char *name = quote_string(connection->dialect, table->name);
    g_autofree char *sql =
        g_strdup_printf("SELECT COLNAME, " CHARACTERS
                        ", CAST(NULL AS INTEGER), 0, 0, CASE WHEN GENERATED = 'A' AND IDENTITY = 'N' THEN 1"
                        " ELSE 0 END, 0, " FINE_LIMITS " FROM SYSCAT.COLUMNS WHERE TABSCHEMA = %s AND TABNAME = %s",
                        creator, name);
    g_autoptr(GError) cause = NULL;
    g_autoptr(Rows) rows = connection_query(connection, sql, &cause);
    if (rows)
        return vendor_add_limits(target, rows, error);
    if (error_is(cause, ERROR_NOT_FOUND))
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

static char *find_parameters(const char *schema, const char *name)
{
    g_autofree char *creator = creator_of(schema);
    g_autofree char *quoted = quote_string(&db2_dialect, name);
    return g_strdup_printf(
        "SELECT r.ID, 'CALL \"' || REPLACE(RTRIM(r.HOME), '\"', '\"\"') || '\".\"' ||"
        " REPLACE(r.NAME, '\"', '\"\"') || '\"', PARMNAME,"
        " CASE WHEN ROWTYPE = 'P' THEN 'IN' WHEN ROWTYPE IS NOT NULL THEN 'OUT' END,"
        " CASE WHEN CODEPAGE = 0 AND TYPENAME LIKE '%%CHAR%%' THEN 'binary' ELSE RTRIM(TYPENAME) END, LENGTH,"
        " CASE WHEN TYPENAME = 'DECIMAL' THEN SCALE END, SCALE, " CHARACTERS ", " FINE_LIMITS
        " FROM (SELECT ROUTINEID AS ID, ROUTINESCHEMA AS HOME, ROUTINENAME AS NAME, SPECIFICNAME FROM SYSCAT.ROUTINES"
        " WHERE ROUTINESCHEMA IN (%s, UPPER(%s)) AND ROUTINENAME IN (%s, UPPER(%s)) AND ROUTINETYPE = 'P'"
        " AND ROUTINEMODULEID IS NULL) r LEFT JOIN SYSCAT.ROUTINEPARMS p ON p.ROUTINESCHEMA = r.HOME"
        " AND p.SPECIFICNAME = r.SPECIFICNAME AND p.ROUTINEMODULEID IS NULL ORDER BY 1, ORDINAL",
        creator, creator, quoted, quoted);
}

static const ExportDialect db2_exporting = {
    .from_nothing = " FROM SYSIBM.SYSDUMMY1",
    .merge_source = "SYSIBM.SYSDUMMY1",
    .describe_table = describe_table,
    .find_parameters = find_parameters,
};

const Dialect db2_dialect = {
    .name = "Db2",
    .session_settings = (const char *const[]){NULL},
    .syntax = {.nested_comments = true, .folds_to_upper = true},
    .is_null = "IS NULL",
    .append_identifier = standard_append_identifier,
    .append_string = standard_append_string,
    .literal = literal,
    .big_count = "COUNT_BIG(*)",
    .has_plain_subqueries = true,
    .exporting = &db2_exporting,
    .compared_type = vendor_compared_type,
    .find_table = standard_find_table,
    .find_stored_table = find_exactly,
    .list_tables = list_tables,
    .find_databases = "SELECT DISTINCT RTRIM(CREATOR) FROM SYSIBM.SYSTABLES ORDER BY 1",
    .changing_words = "NEXT NEXTVAL",
    .find_views = find_views,
    .begin = begin,
    .now = UTC_NOW,
    .wall_clock = "CURRENT TIMESTAMP",
    .epoch_seconds = "BIGINT(DAYS(" UTC_NOW ") - DAYS('1970-01-01')) * 86400 + MIDNIGHT_SECONDS(" UTC_NOW ")"
                     " FROM SYSIBM.SYSDUMMY1",
    .relaxes_through_driver = true, /* z/OS has no SET CURRENT ISOLATION. */
    .random_million = "RAND() * 1000000",
};
