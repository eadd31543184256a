/* MariaDB Connector/ODBC, as of 3.1.15. */
#include "agent/database/mysql/packets.h"
#include "agent/database/mysql/session.h"
#include "agent/database/mysql/types.h"
#include "agent/database/odbc/columns.h"
#include "formats/value/print.h"

/* As SQL_DRIVER_VER spells it. */
#define FIRST_VERSION_THAT_STREAMS "03.01.0017"

#define MAX_VECTOR_BYTES 65532

static void configure(Attributes *attributes)
{
    attributes_set_default(attributes, "NO_CACHE", "1");
    attributes_set_default(attributes, "CONN_TIMEOUT", G_STRINGIFY(ODBC_CONNECT_SECONDS));
    attributes_set(attributes, "CHARSET", "utf8mb4");
    attributes_set(attributes, "AUTO_RECONNECT", "0");
}

static bool holds_whole_result(const OdbcSession *session, const Attributes *attributes)
{
    g_autofree char *version = odbc_session_info(session, SQL_DRIVER_VER);
    g_autofree char *no_cache = attributes_get(attributes, "NO_CACHE");
    return strcmp(version, FIRST_VERSION_THAT_STREAMS) < 0 || g_ascii_strtoll(no_cache, NULL, 10) == 0;
}

static ErrorCode classify(const OdbcDiagnostic *diagnostic, ErrorCode code)
{
    return diagnostic->native > 0 ? my_error_class((unsigned)diagnostic->native) : code;
}

/* Sqoop's types depend on these parts of a declaration. The driver does not tell a TINYINT's width. */
static void complete_type_name(Field *field, const OdbcColumn *column)
{
    g_autofree char *name = field->source_type_name;
    if (field->source_code == MYSQL_TYPE_BIT)
        field->source_type_name = g_strdup_printf("%s(%zu)", name, column->size);
    else
        field->source_type_name =
            g_strconcat(name, g_str_equal(name, "bigint") && column->is_unsigned ? " unsigned" : "", NULL);
}

static bool refine_types(OdbcSession *session G_GNUC_UNUSED, const char *select G_GNUC_UNUSED,
                         const OdbcColumn *columns, Schema *schema, GError **error G_GNUC_UNUSED)
{
    /* The standard's types are right for the rest. */
    static const struct {
        const char *name;
        enum enum_field_types type;
    } types[] = {
        {"bit", MYSQL_TYPE_BIT},   {"year", MYSQL_TYPE_YEAR},         {"mediumint", MYSQL_TYPE_INT24},
        {"time", MYSQL_TYPE_TIME}, {"datetime", MYSQL_TYPE_DATETIME}, {"timestamp", MYSQL_TYPE_TIMESTAMP},
    };
    for (size_t i = 0; i < schema->count; i++) {
        Field *field = &schema->fields[i];
        /* Of MySQL's types it has no name for JSON, which is long, and for VECTOR. */
        if (!*field->source_type_name && columns[i].size > 0 && columns[i].size <= MAX_VECTOR_BYTES)
            field->source_type = (Type){.id = TYPE_BINARY};
        for (size_t j = 0; j < G_N_ELEMENTS(types); j++) {
            if (!g_str_equal(field->source_type_name, types[j].name))
                continue;
            field->source_code = (int)types[j].type;
            field->source_type = my_exact_type(&(MYSQL_FIELD){
                .type = types[j].type, .length = columns[i].size, .decimals = (unsigned)columns[i].digits});
        }
        complete_type_name(field, &columns[i]);
    }
    return true;
}

static char *print_bits(char *out, const char *bytes, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | (uint8_t)bytes[i];
    return print_wide_decimal(out, value, 0);
}

static bool take_bits(Column *column, size_t row, const char *bytes, size_t size)
{
    char text[PRINT_ROOM];
    return odbc_set_printed(column, row, text, print_bits(text, bytes, size));
}

static bool take_integer(Column *column, size_t row, const char *bytes, size_t size G_GNUC_UNUSED)
{
    column->integers[row] = *(const int64_t *)bytes;
    return true;
}

/* Integers arrive in binary, and printing them is the driver's dearest step. Dates stay text: as a struct, a zero
 * date becomes NULL. */
static void refine_binding(const Field *field, const OdbcColumn *column, OdbcBinding *binding)
{
    const Type type = odbc_standard_type(column);
    if (field->source_code == MYSQL_TYPE_BIT)
        *binding = (OdbcBinding){SQL_C_BINARY, take_bits, sizeof(uint64_t), print_bits};
    else if (type.id >= TYPE_TINYINT && type.id <= TYPE_BIGINT && type_equal(type, field->type))
        *binding = (OdbcBinding){SQL_C_SBIGINT, take_integer, sizeof(int64_t), NULL};
}

const OdbcProfile odbc_mariadb_profile = {
    .library = "maodbc",
    .speaks_utf8 = true,
    .cancels_by_idle = true,
    .keeps_large_rows = true,
    .get_data = GET_DATA_BOUND, /* It claims blocks, but SQLSetPos loses the cursor's place. */
    .configure = configure,
    .holds_whole_result = holds_whole_result,
    .discard_input = my_packets_discard,
    .classify = classify,
    .refine_types = refine_types,
    .refine_binding = refine_binding,
};
