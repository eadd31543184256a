#include "agent/database/dialects/oracle/parts.h"
#include "agent/database/export/dialect.h"

/* The server puts a question mark for what the database's character set lacks. */
#define CHARACTER_SET                                                                                                  \
    "(SELECT CASE WHEN value LIKE '%%MSWIN125_' THEN 'CP' || SUBSTR(value, -4) WHEN value LIKE '%%ISO8859P%%'"         \
    " THEN 'ISO-8859-' || SUBSTR(value, INSTR(value, '8859P') + 5) WHEN value = 'US7ASCII' THEN 'ASCII' END"           \
    " FROM nls_database_parameters WHERE parameter = 'NLS_CHARACTERSET')"
#define CHARACTER_SET_IF_NARROW "CASE WHEN data_type IN ('CHAR', 'VARCHAR2', 'CLOB', 'LONG') THEN " CHARACTER_SET " END"

/* For key_type, since the driver describes some CHARs as it does NCHARs. `rows` end with the dictionary's. */
static void name_padded_types(Schema *columns, const Rows *rows)
{
    for (size_t row = 0; row < rows->count; row++) {
        const char *type = rows_get(rows, row, rows->schema->count - 1);
        for (Field *field = columns->fields; type && field < columns->fields + columns->count; field++)
            if (g_str_has_suffix(type, "CHAR") && g_str_equal(field->source_name, rows_get(rows, row, 0))) {
                g_free(field->source_type_name);
                field->source_type_name = g_strdup(type);
            }
    }
}

static bool describe_table(Connection *connection, const Table *table, ExportTarget *target, GError **error)
{
    g_autofree char *is_it = oracle_is_of(table, "");
    g_autoptr(Rows) rows = query_printf(
        connection, error,
        "SELECT column_name, 0, CASE WHEN data_type = 'NUMBER' AND (data_scale < 0 OR data_precision IS NULL)"
        " THEN data_scale END, 0, CASE WHEN default_on_null = 'YES' THEN 1 ELSE 0 END,"
        " CASE WHEN virtual_column = 'YES' THEN 1 ELSE 0 END, 0, " CHARACTER_SET_IF_NARROW ", 0,"
        " CASE WHEN data_type LIKE 'TIMESTAMP%%' THEN data_scale END, NULL,"
        " CASE data_type WHEN 'NUMBER' THEN 40 WHEN 'FLOAT' THEN ROUND(data_precision * 0.30103 + 0.5) END,"
        " data_type FROM all_tab_cols WHERE %s",
        is_it);
    if (!rows)
        return false;
    name_padded_types(target->columns, rows);
    return vendor_add_limits(target, rows, error);
}

/* The part before a dot is a schema, or a package of the session's. ALL_ARGUMENTS omits a procedure without any. */
static char *find_parameters(const char *schema, const char *name)
{
    g_autofree char *literal = quote_string(&oracle_dialect, name);
    g_autofree char *first = schema ? quote_string(&oracle_dialect, schema) : g_strdup(CURRENT_SCHEMA);
    return g_strdup_printf(
        "SELECT p.object_id || '.' || p.subprogram_id, 'BEGIN \"' || p.owner || '\".\"' || p.object_name || CASE WHEN"
        " p.procedure_name IS NOT NULL THEN '\".\"' || p.procedure_name ELSE '' END || '\"', argument_name,"
        " CASE WHEN data_type IS NOT NULL THEN in_out END, CASE data_type WHEN 'DATE' THEN 'timestamp'"
        " WHEN 'FLOAT' THEN 'text' WHEN 'BINARY_FLOAT' THEN 'real' WHEN 'BINARY_DOUBLE' THEN 'double'"
        " ELSE data_type END, data_precision, CASE WHEN data_type = 'NUMBER' THEN data_scale END,"
        " CASE WHEN data_type = 'DATE' THEN 0 END, 0, " CHARACTER_SET_IF_NARROW ", 0, NULL, NULL"
        " FROM all_procedures p LEFT JOIN all_arguments a ON a.object_id = p.object_id"
        " AND a.subprogram_id = p.subprogram_id AND a.data_level = 0"
        " WHERE p.object_type IN ('PROCEDURE', 'FUNCTION') AND p.object_name IN (%s, UPPER(%s))"
        " AND p.owner IN (%s, UPPER(%s)) OR %d = 1 AND p.object_type = 'PACKAGE' AND p.object_name IN (%s, UPPER(%s))"
        " AND p.procedure_name IN (%s, UPPER(%s)) AND p.owner = " CURRENT_SCHEMA " ORDER BY 1, position",
        literal, literal, first, first, schema != NULL, first, first, literal, literal);
}

/* Padding is ignored only between two values of fixed length, and a parameter's varies. These are the longest. */
static const char *key_type(const Field *field)
{
    if (g_strcmp0(field->source_type_name, "NCHAR") == 0)
        return "NCHAR(1000)";
    return g_strcmp0(field->source_type_name, "CHAR") == 0 ? "CHAR(2000)" : NULL;
}

const ExportDialect oracle_exporting = {
    .from_nothing = " FROM dual",
    .holds_nan = true,
    .holds_infinity = true,
    .takes_empty_for_null = true,
    .around_time = {"TO_TIMESTAMP(", ", 'YYYY-MM-DD HH24:MI:SS.FF')"},
    .key_type = key_type,
    .describe_table = describe_table,
    .find_parameters = find_parameters,
};
