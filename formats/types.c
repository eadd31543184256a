#include "formats/types.h"

#define MAX_FRACTION_DIGITS 6

static const char *const type_names[] = {
    [TYPE_BOOLEAN] = "boolean",     [TYPE_TINYINT] = "tinyint",
    [TYPE_SMALLINT] = "smallint",   [TYPE_INT] = "int",
    [TYPE_BIGINT] = "bigint",       [TYPE_FLOAT] = "float",
    [TYPE_DOUBLE] = "double",       [TYPE_DECIMAL] = "decimal",
    [TYPE_STRING] = "string",       [TYPE_BINARY] = "binary",
    [TYPE_DATE] = "date",           [TYPE_TIME] = "time",
    [TYPE_TIMESTAMP] = "timestamp", [TYPE_TIMESTAMPTZ] = "timestamptz",
};

Stored type_stored(Type type)
{
    switch (type.id) {
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        return STORED_REAL;
    case TYPE_STRING:
    case TYPE_BINARY:
    case TYPE_TIME:
        return STORED_BYTES;
    case TYPE_DECIMAL:
        return type.precision > DECIMAL_MAX_DIGITS_IN_64_BITS ? STORED_WIDE : STORED_INTEGER;
    default:
        return STORED_INTEGER;
    }
}

bool type_equal(Type a, Type b)
{
    return a.id == b.id && a.precision == b.precision && a.scale == b.scale;
}

static bool has_fraction(Type type)
{
    return type.id == TYPE_TIME || type_is_timestamp(type);
}

char *type_to_string(Type type)
{
    if (type.id == TYPE_DECIMAL)
        return g_strdup_printf("decimal(%d,%d)", type.precision, type.scale);
    if (has_fraction(type))
        return g_strdup_printf("%s(%d)", type_names[type.id], type.scale);
    return g_strdup(type_names[type.id]);
}

/* Returns -1 where the group did not match. */
static int matched_number(const GMatchInfo *match, int group)
{
    g_autofree char *digits = g_match_info_fetch(match, group);
    return digits && *digits ? (int)g_ascii_strtoll(digits, NULL, 10) : -1;
}

static bool set_digits(Type *type, int first, int second)
{
    if (type->id == TYPE_DECIMAL) {
        type->precision = (uint8_t)first;
        type->scale = (uint8_t)MAX(second, 0);
        return first >= 1 && first <= DECIMAL_MAX_DIGITS && second <= first;
    }
    if (has_fraction(*type)) {
        type->scale = first < 0 ? MAX_FRACTION_DIGITS : (uint8_t)first;
        return first <= MAX_FRACTION_DIGITS && second < 0;
    }
    return first < 0;
}

bool type_from_string(const char *text, Type *out_type, GError **error)
{
    g_autoptr(GRegex) shape = g_regex_new("^ *(\\w+) *(?:\\( *(\\d\\d?) *(?:, *(\\d\\d?) *)?\\))? *$", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *name = g_regex_match(shape, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
    for (size_t id = 0; name && id < G_N_ELEMENTS(type_names); id++) {
        *out_type = (Type){.id = (TypeId)id};
        if (g_ascii_strcasecmp(name, type_names[id]) == 0 &&
            set_digits(out_type, matched_number(match, 2), matched_number(match, 3)))
            return true;
    }
    return fail(error, ERROR_FATAL,
                "'%s' is not a type\nhint: use boolean, tinyint, smallint, int, bigint, float, double, decimal(P,S) "
                "with up to 38 digits, string, binary, date, time, timestamp or timestamptz",
                text);
}
