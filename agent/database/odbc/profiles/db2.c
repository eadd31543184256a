/* IBM's Data Server Driver for ODBC and CLI. */
#include "agent/database/dialects/vendor.h"
#include "agent/database/odbc/columns.h"

/* Db2's own types. */
#define SQL_BOOLEAN 16
#define SQL_BLOB (-98)
#define SQL_CLOB (-99)
#define SQL_DBCLOB (-350)
#define SQL_DECFLOAT (-360)
#define SQL_XML (-370)

static void configure(Attributes *attributes)
{
    attributes_set_default(attributes, "TxnIsolation", "2");   /* Not the dirty reads that db2cli.ini may ask for. */
    attributes_set(attributes, "DateTimeStringFormat", "JIS"); /* IBM's "ISO" puts dots in a time. */
    attributes_set(attributes, "Patch2", "15");                /* A decimal point, whatever the locale. */
    attributes_set(attributes, "MapDecimalFloatDescribe", "0");
    attributes_set(attributes, "XMLDeclaration", "0"); /* Otherwise a BOM and a claim to be UTF-16 come first. */
}

/* Every failure to connect is 08001. */
static ErrorCode classify(const OdbcDiagnostic *diagnostic, ErrorCode code)
{
    switch (diagnostic->native) {
    case -204: /* No such table. */
        return ERROR_NOT_FOUND;
    case -30082: /* The login failed. */
    case -20576: /* The certificate is another host's. */
        return ERROR_FATAL;
    case -30081: /* The connection failed, or with GSKit's code 414 the certificate did. */
        return strstr(diagnostic->message, "sqlccSSLSocketSetup") && strstr(diagnostic->message, "\"414\"")
                   ? ERROR_FATAL
                   : ERROR_RETRY;
    case -911: /* A deadlock, or a lock that took too long. */
    case -913:
    case -1040:  /* Too many connections. */
    case -1224:  /* The connection was ended, */
    case -30108: /* or moved. */
        return ERROR_RETRY;
    default:
        return code;
    }
}

static void correct_column(OdbcColumn *column)
{
    if (column->sql_type == SQL_BOOLEAN)
        column->sql_type = SQL_BIT;
    else if (column->sql_type == SQL_BLOB)
        column->sql_type = SQL_LONGVARBINARY;
    else if (column->sql_type == SQL_CLOB || column->sql_type == SQL_DBCLOB || column->sql_type == SQL_XML)
        column->sql_type = SQL_WLONGVARCHAR;
    else if (column->sql_type == SQL_DECFLOAT)
        column->size = sizeof "-0.0000001234567890123456789012345678901234";
}

static bool refine_types(OdbcSession *session G_GNUC_UNUSED, const char *select G_GNUC_UNUSED,
                         const OdbcColumn *columns, Schema *schema, GError **error G_GNUC_UNUSED)
{
    for (size_t i = 0; i < schema->count; i++) {
        if (columns[i].sql_type == SQL_TYPE_TIMESTAMP)
            schema->fields[i].source_code = HOLDS_TIMESTAMP;
    }
    return true;
}

const OdbcProfile odbc_db2_profile = {
    .library = "libdb2o.",
    .braces = BRACES_NONE,
    .configure = configure,
    .classify = classify,
    .correct_column = correct_column,
    .refine_types = refine_types,
};

/* The only library in IBM's smallest package. */
const OdbcProfile odbc_db2_cli_profile = {
    .library = "libdb2.",
    .braces = BRACES_NONE,
    .has_short_lengths = true,
    .configure = configure,
    .classify = classify,
    .correct_column = correct_column,
    .refine_types = refine_types,
};
