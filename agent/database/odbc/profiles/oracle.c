/* Oracle's own driver. */
#include "agent/database/dialects/vendor.h"
#include "agent/database/odbc/columns.h"

/* A NUMBER has up to 40 digits, and up to 129 zeros beside them. */
#define NUMBER_BYTES 192

/* The precision of a bare NUMBER or FLOAT. */
#define NUMBER_DIGITS 38
#define NUMBER_BITS 126

#define ZONE_PROBE "SELECT TIMESTAMP '2000-01-01 03:00:00 +02:00' FROM dual"

static void configure(Attributes *attributes)
{
    attributes_set_default(attributes, "FBS", "2000000"); /* Bytes in a round trip. */
    attributes_set(attributes, "FEN", "F");               /* A session that failed over has lost its SCN. */
    attributes_set(attributes, "BNF", "F");               /* NUMBER is not bound as a float, */
    attributes_set(attributes, "BTD", "F");               /* nor TIMESTAMP as a DATE. */
    attributes_set(attributes, "NUM", "NLS");             /* The session has a decimal point. */
    attributes_set(attributes, "MLD", "0");               /* No limit on a LONG. */
}

static ErrorCode classify(const OdbcDiagnostic *diagnostic, ErrorCode code)
{
    switch (diagnostic->native) {
    case 942: /* No such table. */
        return ERROR_NOT_FOUND;
    case 1017:  /* A wrong password. */
    case 12154: /* No such alias, SID or service. */
    case 12505:
    case 12514:
    case 29024: /* The certificate. */
        return ERROR_FATAL;
    case 18: /* Too many sessions or processes. */
    case 20:
    case 2391:
    case 12516:
    case 12519:
    case 28: /* The session was killed, or its connection lost. */
    case 3113:
    case 3114:
    case 3135:
    case 1092:
    case 2396:
    case 12537:
    case 12547:
    case 12570:
    case 60:   /* A deadlock. */
    case 1033: /* The server is starting or stopping. */
    case 1089:
    case 12170: /* No answer. */
    case 12541:
        return ERROR_RETRY;
    default:
        return code;
    }
}

/* SQL_DOUBLE is documented for BINARY_DOUBLE, but not for it alone. Either way of reading loses digits of the other. */
static bool tell_number_from_double(const Field *field, const OdbcColumn *column, bool *out_is_number, GError **error)
{
    const bool is_binary = strstr(field->source_type_name, "BINARY");
    *out_is_number = !is_binary && (strstr(field->source_type_name, "NUMBER") || column->size == NUMBER_DIGITS ||
                                    column->size == NUMBER_BITS || column->sql_type == SQL_FLOAT);
    return is_binary || *out_is_number ||
           fail(error, ERROR_FATAL,
                "the ODBC driver does not tell whether column '%s' (%s) is a NUMBER or a BINARY_DOUBLE\n"
                "hint: select it with TO_CHAR, or CAST it to NUMBER(p,s), in a query",
                field->source_name, field->source_type_name);
}

static bool has_zone(const Field *field)
{
    return strstr(field->source_type_name, "ZONE");
}

/* The driver's manual does not give its names for types. */
static bool driver_names_zones(OdbcSession *session)
{
    g_autoptr(OdbcStatement) statement = odbc_statement_start(session, ZONE_PROBE, ODBC_DESCRIBE, NULL);
    g_autoptr(GArray) columns = statement ? odbc_describe_columns(statement, NULL) : NULL;
    g_autoptr(Schema) schema = columns ? odbc_standard_schema(statement, columns, NULL) : NULL;
    return schema && schema->count == 1 && has_zone(&schema->fields[0]);
}

/* A time arrives without its offset, and the driver does not promise to convert it first. */
static bool check_times_are_in_utc(OdbcSession *session, GError **error)
{
    g_autoptr(Rows) rows = odbc_query(session, ZONE_PROBE, error);
    const char *time = rows && rows->count > 0 ? rows_get(rows, 0, 0) : NULL;
    return rows && ((time && g_str_has_prefix(time, "2000-01-01 01:00:00")) ||
                    fail(error, ERROR_FATAL,
                         "the ODBC driver does not give a TIMESTAMP WITH TIME ZONE in UTC\n"
                         "hint: leave the session's TIME_ZONE alone, or select SYS_EXTRACT_UTC(column) in a query"));
}

/* The driver calls a NUMBER without a precision a float, and has reported no fraction for a TIMESTAMP that has one. */
static bool refine_types(OdbcSession *session, const char *select G_GNUC_UNUSED, const OdbcColumn *columns,
                         Schema *schema, GError **error)
{
    bool has_times = false, has_instants = false;
    for (size_t i = 0; i < schema->count; i++) {
        Field *field = &schema->fields[i];
        const OdbcColumn *column = &columns[i];
        const bool is_decimal = column->sql_type == SQL_DECIMAL || column->sql_type == SQL_NUMERIC;
        const bool is_float = column->sql_type == SQL_FLOAT || column->sql_type == SQL_DOUBLE;
        bool is_number = is_decimal;
        if (is_float && !tell_number_from_double(field, column, &is_number, error))
            return false;
        if (is_number) {
            /* The scale may be negative, or above the precision. */
            const int size = is_decimal ? (int)column->size : 0;
            field->source_type = odbc_decimal_type(size ? MAX(size - MIN(column->digits, 0), column->digits) : 0,
                                                   MAX(column->digits, 0));
            field->source_code = HOLDS_NUMBER;
        } else if (column->sql_type == SQL_TYPE_TIMESTAMP) {
            const bool is_date = g_str_equal(field->source_type_name, "DATE"), is_instant = has_zone(field);
            has_times |= !is_date;
            has_instants |= is_instant;
            field->source_code = is_instant ? HOLDS_INSTANT : HOLDS_TIMESTAMP;
            if (field->source_type.id == TYPE_STRING)
                continue;
            field->source_type.id = is_instant ? TYPE_TIMESTAMPTZ : TYPE_TIMESTAMP;
            if (column->digits == 0 && !is_date)
                field->source_type.scale = 6;
        }
    }
    const bool may_have_instants = has_instants || (has_times && !driver_names_zones(session));
    return !may_have_instants || check_times_are_in_utc(session, error);
}

/* Oracle leaves out the zero before a point. */
static bool take_number_as_text(Column *column, size_t row, const char *text, size_t size)
{
    const size_t sign = size > 0 && *text == '-';
    if (size > sign && text[sign] == '.') {
        buffer_append(&column->bytes, sign ? "-0" : "0", sign + 1);
        text += sign;
        size -= sign;
    }
    return odbc_set_printed(column, row, text, text + size);
}

static void refine_binding(const Field *field, const OdbcColumn *column G_GNUC_UNUSED, OdbcBinding *binding)
{
    if (field->source_code == HOLDS_NUMBER)
        *binding =
            (OdbcBinding){SQL_C_CHAR, field->type.id == TYPE_STRING ? take_number_as_text : value_parser(field->type),
                          NUMBER_BYTES, NULL};
}

const OdbcProfile odbc_oracle_profile = {
    .library = "sqora",
    .braces = BRACES_NONE,
    .needs_timestamp_structs = true,
    .max_short_bytes = 4000,
    .configure = configure,
    .classify = classify,
    .refine_types = refine_types,
    .refine_binding = refine_binding,
};
