/* psqlODBC, as of 13.02. */
#include "agent/database/odbc/columns.h"
#include "agent/database/odbc/profiles/postgres_pieces.h"
#include "agent/database/postgres/session.h"
#include "agent/database/postgres/types.h"

/* The driver's own connection attribute for UseDeclareFetch. */
#define ATTRIBUTE_USE_DECLARE_FETCH 65539

#define UNKNOWN_OID 0

static void configure(Attributes *attributes)
{
    /* A cursor gives the larger of Fetch and our block, so the block alone decides how much is held. */
    attributes_set_default(attributes, "UseDeclareFetch", "1");
    attributes_set_default(attributes, "Fetch", "1");
    attributes_set_default(attributes, "KeepaliveTime", "60");

    /* The driver's logs hold the password, and anyone may read them in /tmp. */
    attributes_set(attributes, "CommLog", "0");
    attributes_set(attributes, "Debug", "0");

    attributes_set(attributes, "LFConversion", "0");
    attributes_set(attributes, "TrueIsMinus1", "0");
    attributes_set(attributes, "AB", "0");                   /* Among these flags: a NULL date becomes ''. */
    attributes_set(attributes, "UnknownSizes", "1");         /* Zero, rather than 255, 8190 or (28, 6). */
    attributes_set(attributes, "NumericAs", "2");            /* SQL_NUMERIC. */
    attributes_set(attributes, "Parse", "0");                /* The server describes a query, */
    attributes_set(attributes, "UseServerSidePrepare", "1"); /* without running it. */
    attributes_set(attributes, "Protocol", "7.4-0");         /* No savepoints: a snapshot cannot be shared in one. */

    /* Without this the driver calls setlocale, and converts text to whatever that finds. */
    g_autofree char *given = attributes_get(attributes, "ConnSettings");
    g_autofree char *settings = g_strconcat("SET client_encoding TO 'UTF8';", given, NULL);
    attributes_set(attributes, "ConnSettings", settings);
}

static bool holds_whole_result(const OdbcSession *session, const Attributes *attributes G_GNUC_UNUSED)
{
    SQLINTEGER uses_cursors = 0;
    SQLGetConnectAttr(session->handle, ATTRIBUTE_USE_DECLARE_FETCH, &uses_cursors, sizeof uses_cursors, NULL);
    return !uses_cursors;
}

static ErrorCode classify(const OdbcDiagnostic *diagnostic, ErrorCode code)
{
    /* Every failure to connect is 08001, with only libpq's text to tell a refusal from an outage. */
    if (g_str_equal(diagnostic->state, "08001") &&
        g_regex_match_simple("FATAL|password", diagnostic->message, G_REGEX_RAW, 0))
        return g_regex_match_simple("too many|connection slots|database system is", diagnostic->message, G_REGEX_RAW, 0)
                   ? ERROR_RETRY
                   : ERROR_FATAL;
    return code == ERROR_FATAL ? postgres_error_class(diagnostic->state) : code;
}

static void set_up_statement(OdbcStatement *statement, bool streams)
{
    const OdbcSession *session = statement->session;
    const uintptr_t uses_cursor = streams && !session->base.holds_whole_result;
    SQLSetConnectAttr(session->handle, ATTRIBUTE_USE_DECLARE_FETCH, (SQLPOINTER)uses_cursor, 0);
    if (uses_cursor)
        SQLSetCursorName(statement->handle, (SQLCHAR *)session->cursor_name, SQL_NTS);
}

/* SQLCancel does nothing while the driver waits for a cursor's next rows. The cursor's name finds our backend even
 * behind a pooler, where a process number might by now be another client's. */
static void cancel_fetch(const OdbcSession *session)
{
    const Address address = {.label = session->label, .connection_string = session->connection_string};
    g_autoptr(OdbcSession) other = odbc_session_open(&address, NULL);
    g_autofree char *sql = g_strdup_printf("SELECT pg_catalog.pg_cancel_backend(pid) FROM pg_catalog.pg_stat_activity "
                                           "WHERE state = 'active' AND query LIKE 'fetch %% in \"%s\"'",
                                           session->cursor_name);
    Rows *cancelled = other ? odbc_query(other, sql, NULL) : NULL;
    g_clear_pointer(&cancelled, rows_free);
}

static unsigned oid_of(const char *type_name)
{
    static const struct {
        const char *name;
        PostgresType oid;
    } types[] = {
        {"bool", POSTGRES_BOOL},
        {"int2", POSTGRES_INT2},
        {"int4", POSTGRES_INT4},
        {"serial", POSTGRES_INT4},
        {"int8", POSTGRES_INT8},
        {"bigserial", POSTGRES_INT8},
        {"oid", POSTGRES_OID},
        {"float4", POSTGRES_FLOAT4},
        {"float8", POSTGRES_FLOAT8},
        {"numeric", POSTGRES_NUMERIC},
        {"money", POSTGRES_MONEY},
        {"bytea", POSTGRES_BYTEA},
        {"date", POSTGRES_DATE},
        {"time", POSTGRES_TIME},
        {"timestamp", POSTGRES_TIMESTAMP},
        {"timestamp without time zone", POSTGRES_TIMESTAMP},
        {"timestamptz", POSTGRES_TIMESTAMPTZ},
        {"uuid", POSTGRES_UUID},
        {"text", POSTGRES_TEXT},
        {"varchar", POSTGRES_VARCHAR},
        {"char", POSTGRES_BPCHAR},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        if (g_str_equal(type_name, types[i].name))
            return types[i].oid;
    }
    return UNKNOWN_OID;
}

static bool refine_types(OdbcSession *session, const char *select G_GNUC_UNUSED, const OdbcColumn *columns,
                         Schema *schema, GError **error)
{
    g_autoptr(Rows) money = NULL;
    for (size_t i = 0; i < schema->count; i++) {
        unsigned oid = oid_of(schema->fields[i].source_type_name);
        if ((oid == POSTGRES_VARCHAR || oid == POSTGRES_BPCHAR) && odbc_column_is_long(&columns[i]))
            oid = POSTGRES_TEXT;
        int modifier = columns[i].digits;
        if (oid == POSTGRES_NUMERIC) { /* Puts together the atttypmod that the driver took apart. */
            modifier = columns[i].size ? ((int)columns[i].size << 16 | (columns[i].digits & 0xffff)) + 4 : -1;
        } else if (oid == POSTGRES_MONEY) {
            if (!money && !(money = odbc_query(session, "SELECT pg_catalog.scale(0::money::numeric)", error)))
                return false;
            modifier = (int)g_ascii_strtoll(rows_get(money, 0, 0), NULL, 10);
        }
        schema->fields[i].source_code = (int)oid;
        schema->fields[i].source_type = postgres_exact_type(oid, modifier);
    }
    return true;
}

/* Even as text, the driver turns infinity into a date, drops BC and puts a UUID in capitals. */
static const char *exact_cast(const Field *field)
{
    switch (field->source_code) {
    case POSTGRES_MONEY:
        return "::numeric";
    case POSTGRES_BOOL:
        return field->type.id == TYPE_STRING ? "::varchar(5)" : "";
    case POSTGRES_DATE:
    case POSTGRES_TIME:
    case POSTGRES_TIMESTAMP:
    case POSTGRES_TIMESTAMPTZ:
    case POSTGRES_UUID:
        return "::varchar(40)";
    default:
        return "";
    }
}

static char *exact_select(const char *select, const Schema *schema)
{
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GString) values = g_string_new(NULL);
    for (size_t i = 0; i < schema->count; i++) {
        g_string_append_printf(names, ",c%zu", i);
        if (postgres_odbc_is_long(&schema->fields[i]))
            postgres_odbc_append_long(values, &schema->fields[i], i);
        else
            g_string_append_printf(values, ",c%zu%s", i, exact_cast(&schema->fields[i]));
    }
    g_autofree char *rows = g_strdup_printf("(%s\n) agent_rows (%s)", select, names->str + 1);
    return postgres_odbc_select(values->str + 1, rows, schema);
}

/* The server's text has every digit of a float, and the driver would only parse it less well. */
static void refine_binding(const Field *field, const OdbcColumn *column G_GNUC_UNUSED, OdbcBinding *binding)
{
    if (binding->c_type == SQL_C_FLOAT || binding->c_type == SQL_C_DOUBLE)
        *binding = (OdbcBinding){SQL_C_CHAR, value_parser(field->type), G_ASCII_DTOSTR_BUF_SIZE, NULL};
}

const OdbcProfile odbc_postgres_profile = {
    .library = "psqlodbc",
    .speaks_utf8 = true,
    .get_data = GET_DATA_BLOCK,
    .configure = configure,
    .holds_whole_result = holds_whole_result,
    .classify = classify,
    .set_up_statement = set_up_statement,
    .cancel = cancel_fetch,
    .refine_types = refine_types,
    .exact_select = exact_select,
    .refine_binding = refine_binding,
};
