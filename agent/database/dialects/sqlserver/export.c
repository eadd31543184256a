#include "agent/database/dialects/sqlserver/parts.h"
#include "agent/database/export/dialect.h"

/* Without counts an upsert cannot tell whether it found its row. */
static const char *const session_settings[] = {"SET NOCOUNT OFF; SET XACT_ABORT ON", NULL};

/* Of a column or a parameter `c`. */
#define TYPE "TYPE_NAME(c.system_type_id)"
#define IS_NARROW TYPE " IN ('char', 'varchar')"
#define IS_WIDE TYPE " IN ('nchar', 'nvarchar')"
#define CHARACTERS "CASE WHEN " IS_NARROW " THEN c.max_length WHEN " IS_WIDE " THEN c.max_length / 2 END"
/* The max_length of a text is that of its pointer. */
#define BYTES "CASE WHEN " TYPE " <> 'text' THEN c.max_length END"
#define SECOND_DIGITS "CASE WHEN " TYPE " LIKE '%%time%%' AND " TYPE " <> 'timestamp' THEN c.scale END"
#define DATABASE_COLLATION "CAST(DATABASEPROPERTYEX(%s, 'Collation') AS nvarchar(128))"
#define FINE_LIMITS(collation)                                                                                         \
    "CASE WHEN " IS_WIDE " THEN 'UTF-16LE' WHEN " IS_NARROW " OR " TYPE " = 'text' THEN REPLACE(CONCAT('CP',"          \
    " CAST(COLLATIONPROPERTY(" collation ", 'CodePage') AS int)), 'CP65001', 'UTF-8') END, " BYTES ", " SECOND_DIGITS  \
    ", CASE " TYPE " WHEN 'datetime' THEN 'ticks' WHEN 'smalldatetime' THEN 'minutes'"                                 \
    " WHEN 'datetimeoffset' THEN 'zone' END"

/* The server fills the period of a temporal table, and the like in a ledger. */
static bool mark_periods(Connection *connection, const Table *table, ExportTarget *target, GError **error)
{
    g_autoptr(Rows) rows = sqlserver_columns_with(connection, table, "generated_always_type", error);
    for (size_t row = 0; rows && row < rows->count; row++) {
        Limits *limits = g_hash_table_lookup(target->limits, rows_get(rows, row, 0));
        if (limits)
            limits->is_generated = true;
    }
    return rows != NULL;
}

static bool describe_table(Connection *connection, const Table *table, ExportTarget *target, GError **error)
{
    g_autofree char *sys = sqlserver_catalogue(table->schema);
    g_autofree char *id = sqlserver_object_id(table);
    g_autoptr(Rows) rows =
        query_printf(connection, error,
                     "SELECT c.name, " CHARACTERS ", NULL, 0, 0, CASE WHEN c.is_computed = 1 OR " TYPE
                     " = 'timestamp' THEN 1 ELSE 0 END, c.is_identity, " FINE_LIMITS(
                         "c.collation_name") " FROM %s.columns c WHERE c.object_id = %s",
                     sys, id);
    if (!rows || !vendor_add_limits(target, rows, error) || !mark_periods(connection, table, target, error))
        return false;
    for (size_t row = 0; row < rows->count && !table->is_view; row++)
        if (rows_number(rows, row, 6) != 0) {
            target->identity = g_strdup(rows_get(rows, row, 0));
            target->allow_identity = g_strdup_printf("SET IDENTITY_INSERT %s ON", table->sql);
        }
    return true;
}

static char *find_parameters(const char *schema, const char *name)
{
    g_autoptr(Table) routine = table_new(&sqlserver_dialect, schema, name);
    g_autofree char *sys = sqlserver_catalogue(schema);
    g_autofree char *id = sqlserver_object_id(routine);
    /* A parameter has the collation of its procedure's database. */
    g_autofree char *database = schema_database(schema);
    g_autofree char *home = database ? quote_string(&sqlserver_dialect, database) : g_strdup("DB_NAME()");
    g_autofree char *call = g_strconcat("{call ", routine->sql, NULL);
    g_autofree char *verb = quote_string(&sqlserver_dialect, call);
    return g_strdup_printf(
        "SELECT p.object_id, %s, SUBSTRING(c.name, 2, 128), CASE c.is_output WHEN 0 THEN 'IN' WHEN 1 THEN 'OUT' END,"
        " CASE " TYPE " WHEN 'bit' THEN 'boolean' WHEN 'float' THEN 'double' WHEN 'money' THEN 'decimal'"
        " WHEN 'smallmoney' THEN 'decimal' WHEN 'smalldatetime' THEN 'datetime' WHEN 'image' THEN 'blob'"
        " WHEN 'timestamp' THEN 'binary' ELSE COALESCE(" TYPE ", 'other') END, c.[precision],"
        " CASE WHEN " TYPE " IN ('decimal', 'numeric', 'money', 'smallmoney') THEN c.scale END, c.scale, " CHARACTERS
        ", " FINE_LIMITS(
            DATABASE_COLLATION) " FROM %s.procedures p LEFT JOIN %s.parameters c"
                                " ON c.object_id = p.object_id WHERE p.object_id = %s ORDER BY c.parameter_id",
        verb, home, sys, sys, id);
}

/* Any user may take such a lock. It belongs to the database whose procedure is called, and ends with the session. */
static char *lock_table(const Table *table)
{
    g_autofree char *sys = sqlserver_catalogue(table->schema);
    g_autofree char *id = sqlserver_object_id(table);
    return g_strdup_printf("DECLARE @outcome int, @name nvarchar(255) = CONCAT('agent ', %s);"
                           " EXEC @outcome = %s.sp_getapplock @name, 'Exclusive', 'Session', -1;"
                           " IF @outcome < 0 RAISERROR('cannot wait for other exports: sp_getapplock gave %%d', 16, 1,"
                           " @outcome)",
                           id, sys);
}

const ExportDialect sqlserver_exporting = {
    .session_settings = session_settings,
    .from_nothing = "",
    .time_separator = 'T',
    .counts_triggers_first = true,
    .describe_table = describe_table,
    .find_parameters = find_parameters,
    .lock_table = lock_table,
};
