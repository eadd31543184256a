#include "agent/database/mysql/types.h"

#define BINARY_CHARSET 63
#define MAX_FRACTION_DIGITS 6
#define UNSIGNED_64_BITS ((Type){TYPE_DECIMAL, 20, 0})

static bool is_unsigned(const MYSQL_FIELD *field)
{
    return field->flags & UNSIGNED_FLAG;
}

/* A decimal's length counts its point and its sign. */
static unsigned long decimal_precision(const MYSQL_FIELD *field)
{
    const unsigned long marks = (field->decimals > 0) + !is_unsigned(field);
    return MAX(field->length > marks ? field->length - marks : 1, field->decimals);
}

static Type with_fraction(TypeId id, const MYSQL_FIELD *field)
{
    return (Type){.id = id, .scale = (uint8_t)MIN(field->decimals, MAX_FRACTION_DIGITS)};
}

Type my_exact_type(const MYSQL_FIELD *field)
{
    switch (field->type) {
    case MYSQL_TYPE_TINY:
        return (Type){.id = is_unsigned(field) ? TYPE_SMALLINT : TYPE_TINYINT};
    case MYSQL_TYPE_SHORT:
        return (Type){.id = is_unsigned(field) ? TYPE_INT : TYPE_SMALLINT};
    case MYSQL_TYPE_YEAR:
        return (Type){.id = TYPE_SMALLINT};
    case MYSQL_TYPE_INT24:
        return (Type){.id = TYPE_INT};
    case MYSQL_TYPE_LONG:
        return (Type){.id = is_unsigned(field) ? TYPE_BIGINT : TYPE_INT};
    case MYSQL_TYPE_LONGLONG:
        return is_unsigned(field) ? UNSIGNED_64_BITS : (Type){.id = TYPE_BIGINT};
    case MYSQL_TYPE_BIT:
        return field->length >= 64 ? UNSIGNED_64_BITS : (Type){.id = field->length == 1 ? TYPE_BOOLEAN : TYPE_BIGINT};
    case MYSQL_TYPE_FLOAT:
        return (Type){.id = TYPE_FLOAT};
    case MYSQL_TYPE_DOUBLE:
        return (Type){.id = TYPE_DOUBLE};
    case MYSQL_TYPE_DECIMAL:
    case MYSQL_TYPE_NEWDECIMAL:
        if (decimal_precision(field) > DECIMAL_MAX_DIGITS)
            return (Type){.id = TYPE_STRING};
        return (Type){TYPE_DECIMAL, (uint8_t)decimal_precision(field), (uint8_t)field->decimals};
    case MYSQL_TYPE_DATE:
        return (Type){.id = TYPE_DATE};
    case MYSQL_TYPE_TIME:
        return with_fraction(TYPE_TIME, field);
    case MYSQL_TYPE_DATETIME:
        return with_fraction(TYPE_TIMESTAMP, field);
    case MYSQL_TYPE_TIMESTAMP:
        return with_fraction(TYPE_TIMESTAMPTZ, field);
    case MYSQL_TYPE_JSON: /* MySQL calls it binary, and sends UTF-8. */
    case MYSQL_TYPE_NULL:
        return (Type){.id = TYPE_STRING};
    default:
        return (Type){.id = field->charsetnr == BINARY_CHARSET ? TYPE_BINARY : TYPE_STRING};
    }
}

static const char *string_name(const MYSQL_FIELD *field)
{
    const bool binary = field->charsetnr == BINARY_CHARSET;
    if (field->flags & (ENUM_FLAG | SET_FLAG))
        return field->flags & ENUM_FLAG ? "enum" : "set";
    if (field->type == MYSQL_TYPE_STRING)
        return binary ? "binary" : "char";
    if (field->type == MYSQL_TYPE_VAR_STRING)
        return binary ? "varbinary" : "varchar";
    return binary ? "blob" : "text";
}

char *my_type_name(const MYSQL_FIELD *field)
{
    static const char *const names[] = {
        [MYSQL_TYPE_TINY] = "tinyint",      [MYSQL_TYPE_SHORT] = "smallint",      [MYSQL_TYPE_INT24] = "mediumint",
        [MYSQL_TYPE_LONG] = "int",          [MYSQL_TYPE_LONGLONG] = "bigint",     [MYSQL_TYPE_FLOAT] = "float",
        [MYSQL_TYPE_DOUBLE] = "double",     [MYSQL_TYPE_DATE] = "date",           [MYSQL_TYPE_TIME] = "time",
        [MYSQL_TYPE_DATETIME] = "datetime", [MYSQL_TYPE_TIMESTAMP] = "timestamp", [MYSQL_TYPE_YEAR] = "year",
        [MYSQL_TYPE_NULL] = "null",         [MYSQL_TYPE_JSON] = "json",           [MYSQL_TYPE_GEOMETRY] = "geometry",
    };
    const char *name = names[field->type] ? names[field->type] : string_name(field);
    switch (field->type) {
    case MYSQL_TYPE_TINY:
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
    case MYSQL_TYPE_LONGLONG:
        return g_strconcat(name, field->type == MYSQL_TYPE_TINY && field->length == 1 ? "(1)" : "",
                           is_unsigned(field) ? " unsigned" : "", NULL);
    case MYSQL_TYPE_BIT:
        return g_strdup_printf("bit(%lu)", field->length);
    case MYSQL_TYPE_DECIMAL:
    case MYSQL_TYPE_NEWDECIMAL:
        return g_strdup_printf("decimal(%lu,%u)", decimal_precision(field), field->decimals);
    case MYSQL_TYPE_TIME:
    case MYSQL_TYPE_DATETIME:
    case MYSQL_TYPE_TIMESTAMP:
        return field->decimals ? g_strdup_printf("%s(%d)", name, my_exact_type(field).scale) : g_strdup(name);
    default:
        return g_strdup(name);
    }
}
