/* A stored procedure or function as an export's target. */
#include "agent/database/dialect.h"
#include "agent/database/export/dialect.h"

/* The columns of ExportDialect's find_parameters. */
enum { ROUTINE, VERB, NAME, MODE, TYPE, PRECISION, SCALE, SECOND_DIGITS, LENGTH };

#define MAX_SECOND_DIGITS 6

/* The server converts any other from text, and checks the range of an unsigned integer. */
static Type type_of(const Rows *parameters, size_t row)
{
    static const struct {
        const char *pattern;
        Type type;
    } types[] = {
        {"^(boolean|bool)$", {.id = TYPE_BOOLEAN}},
        {"^bigint unsigned$", {TYPE_DECIMAL, 20, 0}},
        {"^((tiny|small|medium|big)?int(eger)?( unsigned)?|year)$", {.id = TYPE_BIGINT}},
        {"^(real|float)( unsigned)?$", {.id = TYPE_FLOAT}},
        {"^double", {.id = TYPE_DOUBLE}},
        {"^(numeric|decimal|number)( unsigned)?$", {.id = TYPE_DECIMAL}},
        {"^(bytea|(var)?binary|(tiny|medium|long)?blob|raw)$", {.id = TYPE_BINARY}},
        {"^date$", {.id = TYPE_DATE}},
        {"^time( without time zone)?$", {.id = TYPE_TIME}},
        {"^timestamp with time zone$", {.id = TYPE_TIMESTAMPTZ}},
        {"^(datetime2?|timestamp( without time zone)?)$", {.id = TYPE_TIMESTAMP}},
    };
    Type type = {.id = TYPE_STRING};
    for (size_t i = 0; i < G_N_ELEMENTS(types) && type.id == TYPE_STRING; i++)
        if (g_regex_match_simple(types[i].pattern, rows_get(parameters, row, TYPE), G_REGEX_CASELESS, 0))
            type = types[i].type;
    const double precision = rows_number(parameters, row, PRECISION);
    if (type.id == TYPE_DECIMAL && type.precision == 0)
        return precision > 0 && precision <= DECIMAL_MAX_DIGITS
                   ? (Type){TYPE_DECIMAL, (uint8_t)precision, (uint8_t)rows_number(parameters, row, SCALE)}
                   : (Type){.id = TYPE_STRING};
    if (type.id >= TYPE_TIME)
        type.scale = rows_get(parameters, row, SECOND_DIGITS)
                         ? (uint8_t)MIN(rows_number(parameters, row, SECOND_DIGITS), MAX_SECOND_DIGITS)
                         : MAX_SECOND_DIGITS;
    return type;
}

static bool add_parameter(ExportTarget *self, const Rows *parameters, size_t row, GError **error)
{
    const char *given = rows_get(parameters, row, NAME);
    g_autofree char *name = given && *given ? g_strdup(given) : g_strdup_printf("$%zu", row + 1);
    if (g_ascii_strcasecmp(rows_get(parameters, row, MODE), "IN") != 0)
        return fail(error, ERROR_FATAL,
                    "its parameter '%s' is %s, and an export only passes values in\n"
                    "hint: call it from a procedure that has only IN parameters",
                    name, rows_get(parameters, row, MODE));
    const Type type = type_of(parameters, row);
    schema_add(self->columns, name, type, rows_get(parameters, row, TYPE));
    Limits limits = {
        .max_characters = (uint64_t)MAX(rows_number(parameters, row, LENGTH), 0),
        .rounds = type.id == TYPE_STRING && rows_get(parameters, row, SCALE),
        .scale = (int)rows_number(parameters, row, SCALE),
    };
    limits_read_fine(&limits, parameters, row, LENGTH + 1);
    g_hash_table_insert(self->limits, g_steal_pointer(&name), g_memdup2(&limits, sizeof limits));
    return true;
}

static bool add_parameters(ExportTarget *self, const Rows *parameters, GError **error)
{
    if (parameters->count == 0)
        return fail(error, ERROR_NOT_FOUND,
                    "there is no such procedure, or this user cannot see it\nhint: check its name and the grants");
    if (!rows_get(parameters, 0, MODE))
        return fail(error, ERROR_FATAL, "it has no parameters\nhint: it needs one for each of the source's columns");
    self->columns = schema_new();
    for (size_t row = 0; row < parameters->count; row++) {
        if (g_strcmp0(rows_get(parameters, row, ROUTINE), rows_get(parameters, 0, ROUTINE)) != 0)
            return fail(error, ERROR_FATAL,
                        "several routines have that name\nhint: name its schema, or give it a name of its own");
        if (!add_parameter(self, parameters, row, error))
            return false;
    }
    return true;
}

static bool describe_routine(ExportTarget *self, Connection *connection, const char *typed, GError **error)
{
    const ExportDialect *exporting = self->dialect->exporting;
    if (!exporting->find_parameters)
        return fail(error, ERROR_FATAL, "procedures of %s cannot be looked up\nhint: export to a table with a trigger",
                    self->dialect->name);
    g_autofree char *schema = NULL;
    g_autofree char *name = NULL;
    if (!table_parse_name(typed, &schema, &name, error))
        return false;
    g_autofree char *sql = exporting->find_parameters(schema, name);
    g_autoptr(Rows) parameters = connection_query(connection, sql, error);
    if (!parameters || !add_parameters(self, parameters, error))
        return false;
    self->call = g_strdup(rows_get(parameters, 0, VERB));
    return !exporting->describe_routine ||
           exporting->describe_routine(connection, rows_get(parameters, 0, ROUTINE), self, error);
}

ExportTarget *export_target_of_routine(Connection *connection, const char *name, GError **error)
{
    g_autoptr(ExportTarget) self = export_target_new(connection->dialect);
    if (export_prepare_session(connection, error) && describe_routine(self, connection, name, error))
        return g_steal_pointer(&self);
    g_prefix_error(error, "cannot call '%s': ", name);
    return NULL;
}
