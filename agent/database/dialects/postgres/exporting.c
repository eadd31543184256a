#include "agent/database/dialects/postgres/parts.h"
#include "agent/database/export/dialect.h"

/* What a transaction reads after it has waited for a lock must include what the holder did. Money is read by the rules
 * of lc_monetary, where a point may stand between thousands; any currency with two decimals is stored alike. */
static const char *const session_settings[] = {
    "SELECT pg_catalog.set_config('default_transaction_isolation', 'read committed', false),"
    " CASE WHEN pg_catalog.scale(0::pg_catalog.money::numeric) = 2 AND 0.5::pg_catalog.money::text !~ '\\.50'"
    " THEN pg_catalog.set_config('lc_monetary', 'C', false) END",
    NULL,
};

/* Of the column's type, or of its elements: name, "char"; those with times; those that go as text and may be rounded.
 */
#define TEXT_LIMITS                                                                                                    \
    " CASE type WHEN 19 THEN 63 WHEN 18 THEN 1 END,"                                                                   \
    " (type IN (1186, 1266, 3908, 3910, 3912, 4533, 4534, 4535) OR typelem IN (1082, 1083, 1114, 1184, 1186, 1266,"    \
    " 3908, 3910, 3912))::int,"                                                                                        \
    " CASE WHEN type IN (1186, 1266) OR typcategory IN ('A', 'C', 'G', 'R') THEN type END, modifier"

/* A domain's limits are its base type's. A numeric's scale has 11 bits and a sign; that of a Decimal is known. */
static bool find_limits(Connection *connection, const char *table, ExportTarget *target, GError **error)
{
    g_autoptr(Rows) rows = query_printf(
        connection, error,
        "WITH RECURSIVE c (name, type, modifier, traits) AS (SELECT attname, atttypid, atttypmod, "
        "pg_catalog.to_jsonb(a)"
        " FROM pg_catalog.pg_attribute a WHERE attrelid = %s::pg_catalog.regclass AND attnum > 0 AND NOT attisdropped"
        " UNION ALL SELECT name, typbasetype, typtypmod, traits FROM c JOIN pg_catalog.pg_type t ON t.oid = c.type"
        " WHERE typtype = 'd')"
        " SELECT name, CASE WHEN type IN (1042, 1043) THEN modifier - 4 END,"
        " CASE WHEN type = 1700 AND modifier >= 4 AND ((modifier - 4) >> 16 > 38 OR (modifier - 4) & 2047 > 38)"
        " THEN (((modifier - 4) & 2047) # 1024) - 1024 END,"
        " 0, 0, (traits ->> 'attgenerated' <> '')::int, (traits ->> 'attidentity' = 'a')::int," NO_FINE_LIMITS
            TEXT_LIMITS " FROM c JOIN pg_catalog.pg_type t ON t.oid = c.type WHERE typtype <> 'd'",
        table);
    if (!rows)
        return false;
    export_target_add_limits(target, rows);
    enum { IS_IDENTITY = 6, MAX_BYTES = OWN_LIMITS, HAS_TIMES, ROUNDING_TYPE, MODIFIER };
    for (size_t row = 0; row < rows->count; row++) {
        Limits *limits = g_hash_table_lookup(target->limits, rows_get(rows, row, 0));
        limits->max_utf8_bytes = (uint64_t)rows_number(rows, row, MAX_BYTES);
        limits->has_times = rows_number(rows, row, HAS_TIMES) != 0;
        g_autofree char *changes = NULL;
        if (rows_get(rows, row, ROUNDING_TYPE) &&
            !postgres_find_rounding(connection, rows_number(rows, row, ROUNDING_TYPE), rows_number(rows, row, MODIFIER),
                                    limits->has_times, &changes, error))
            return false;
        limits->changes = g_intern_string(changes);
        if (rows_number(rows, row, IS_IDENTITY) != 0)
            target->overrides = " OVERRIDING SYSTEM VALUE";
    }
    return true;
}

/* COPY passes over rules, and refuses a plain view and row-level security. */
static bool describe_table(Connection *connection, const Table *table, ExportTarget *target, GError **error)
{
    g_autofree char *literal = quote_string(&postgres_dialect, table->sql);
    g_autoptr(Rows) rows = query_printf(connection, error,
                                        "SELECT (relhasrules OR pg_catalog.row_security_active(oid))::int, relkind"
                                        " FROM pg_catalog.pg_class WHERE oid = %s::pg_catalog.regclass",
                                        literal);
    if (!rows)
        return false;
    target->needs_inserts = rows_number(rows, 0, 0) != 0;
    if (rows->count > 0 && *rows_get(rows, 0, 1) == 'f')
        target->fragile_engine = g_strdup("a foreign data wrapper");
    return find_limits(connection, literal, target, error);
}

/* A function's OUT parameters are its result. */
static char *find_parameters(const char *schema, const char *name)
{
    g_autofree char *name_literal = quote_string(&postgres_dialect, name);
    g_autofree char *schema_literal = schema ? quote_string(&postgres_dialect, schema) : NULL;
    g_autofree char *schemas = schema ? g_strdup_printf("ARRAY[%s, lower(%s)]", schema_literal, schema_literal)
                                      : g_strdup("pg_catalog.current_schemas(false)::text[]");
    return g_strdup_printf(
        "SELECT r.specific_name, pg_catalog.format('%%s %%I.%%I', CASE routine_type WHEN 'PROCEDURE' THEN 'CALL' ELSE"
        " 'SELECT' END, routine_schema, routine_name), parameter_name, replace(parameter_mode, 'INOUT', 'IN'),"
        " p.data_type, NULL, NULL, NULL, NULL FROM information_schema.routines r"
        " LEFT JOIN information_schema.parameters p ON (p.specific_schema, p.specific_name) = (r.specific_schema,"
        " r.specific_name) AND (routine_type = 'PROCEDURE' OR parameter_mode <> 'OUT')"
        " WHERE routine_name::text IN (%s, lower(%s)) AND routine_schema::text = ANY (%s) ORDER BY 1, ordinal_position",
        name_literal, name_literal, schemas);
}

/* A specific name ends in the routine's oid. Its parameters have no modifiers, but their members may. */
static bool describe_routine(Connection *connection, const char *specific_name, ExportTarget *target, GError **error)
{
    g_autofree char *oid = quote_string(&postgres_dialect, strrchr(specific_name, '_') + 1);
    g_autoptr(Rows) types = query_printf(connection, error,
                                         "SELECT type FROM pg_catalog.pg_proc, pg_catalog.unnest(proargtypes)"
                                         " WITH ORDINALITY a (type, n) WHERE oid = %s ORDER BY n",
                                         oid);
    for (size_t i = 0; types && i < MIN(types->count, target->columns->count); i++) {
        Limits *limits = g_hash_table_lookup(target->limits, target->columns->fields[i].source_name);
        g_autofree char *changes = NULL;
        if (!postgres_find_rounding(connection, rows_number(types, i, 0), -1, false, &changes, error))
            return false;
        limits->changes = g_intern_string(changes);
    }
    return types != NULL;
}

/* The first number is "agnt", to keep clear of other programs' locks. */
static char *lock_table(const Table *table)
{
    g_autofree char *literal = quote_string(&postgres_dialect, table->sql);
    return g_strdup_printf("SELECT 1 FROM pg_catalog.pg_advisory_xact_lock(1634168436, "
                           "%s::pg_catalog.regclass::pg_catalog.oid::int)",
                           literal);
}

static char *find_shared_rows(const Table *staging, const Table *target)
{
    g_autofree char *own = quote_string(&postgres_dialect, staging->sql);
    g_autofree char *other = quote_string(&postgres_dialect, target->sql);
    return g_strdup_printf(
        "WITH RECURSIVE up (first, id) AS (SELECT oid, oid FROM pg_catalog.pg_class"
        " WHERE oid IN (%s::pg_catalog.regclass, %s::pg_catalog.regclass)"
        " UNION SELECT first, inhparent FROM up JOIN pg_catalog.pg_inherits ON inhrelid = id)"
        " SELECT 1 FROM up WHERE id <> first AND id IN (SELECT first FROM up)"
        " UNION SELECT 1 FROM pg_catalog.pg_class WHERE oid = %s::pg_catalog.regclass AND relkind = 'v'",
        own, other, own);
}

static char *update_from(const char *table, const char *source, const char *join, const char *const *columns)
{
    g_autofree char *assignments = assignments_from_new_row("", columns);
    return g_strdup_printf("UPDATE %s " OLD_ROW " SET %s FROM %s " NEW_ROW " WHERE %s", table, assignments, source,
                           join);
}

const ExportDialect postgres_exporting = {
    .session_settings = session_settings,
    .from_nothing = "",
    .holds_nan = true,
    .holds_infinity = true,
    .refuses_nul = true,
    .describe_table = describe_table,
    .find_parameters = find_parameters,
    .describe_routine = describe_routine,
    .lock_table = lock_table,
    .find_shared_rows = find_shared_rows,
    .explain = "EXPLAIN",
    .update_from = update_from,
    .unlogged = "UNLOGGED ",
    .analyse = "ANALYZE",
    .transaction_name = "SELECT pg_catalog.txid_current()",
    .transaction_status = "pg_catalog.txid_status",
};
