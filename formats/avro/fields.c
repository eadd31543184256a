#include "formats/avro/fields.h"

#include "formats/avro/schema.h"
#include "formats/convert.h"
#include "formats/json_member.h"
#include "formats/value/print.h"

#include <jansson.h>

#define MAX_FIELDS 20000

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

typedef struct {
    const char *space;   /* The record's namespace, which the types in it inherit. */
    const char *record;  /* Its full name. */
    GHashTable *named;   /* From the full name of an enum or fixed type to its JSON. */
    GHashTable *symbols; /* From an enum's JSON to its symbols, which all its fields share. */
} Scope;

/* Rows with a logical type come first, as one that is unknown or does not fit is to be ignored. */
static const struct {
    const char *base, *logical;
    AvroKind kind;
    TypeId type;
    unsigned scale;
} known_types[] = {
    {"int", "date", AVRO_DATE, TYPE_DATE, 0},
    {"int", "time-millis", AVRO_TIME, TYPE_TIME, 3},
    {"long", "time-micros", AVRO_TIME, TYPE_TIME, 6},
    {"long", "time-nanos", AVRO_TIME, TYPE_TIME, 9},
    {"long", "timestamp-millis", AVRO_TIMESTAMP, TYPE_TIMESTAMPTZ, 3},
    {"long", "timestamp-micros", AVRO_TIMESTAMP, TYPE_TIMESTAMPTZ, 6},
    {"long", "timestamp-nanos", AVRO_TIMESTAMP, TYPE_TIMESTAMPTZ, 9},
    {"long", "local-timestamp-millis", AVRO_TIMESTAMP, TYPE_TIMESTAMP, 3},
    {"long", "local-timestamp-micros", AVRO_TIMESTAMP, TYPE_TIMESTAMP, 6},
    {"long", "local-timestamp-nanos", AVRO_TIMESTAMP, TYPE_TIMESTAMP, 9},
    {"null", NULL, AVRO_NULL, TYPE_STRING, 0},
    {"boolean", NULL, AVRO_BOOLEAN, TYPE_BOOLEAN, 0},
    {"int", NULL, AVRO_INT, TYPE_INT, 0},
    {"long", NULL, AVRO_LONG, TYPE_BIGINT, 0},
    {"float", NULL, AVRO_FLOAT, TYPE_FLOAT, 0},
    {"double", NULL, AVRO_DOUBLE, TYPE_DOUBLE, 0},
    {"string", NULL, AVRO_BYTES, TYPE_STRING, 0},
    {"bytes", NULL, AVRO_BYTES, TYPE_BINARY, 0},
    {"fixed", NULL, AVRO_BYTES, TYPE_BINARY, 0},
    {"enum", NULL, AVRO_ENUM, TYPE_STRING, 0},
};

static const char *base_of(const json_t *type)
{
    return json_is_string(type) ? json_string_value(type) : member_text_or_empty(type, "type");
}

static char *full_name(const char *name, const char *space)
{
    if (strchr(name, '.') || !*space)
        return g_strdup(name + (*name == '.'));
    return g_strconcat(space, ".", name, NULL);
}

static char *defined_name(const json_t *type, const char *outer_space)
{
    const char *space = member_text(type, "namespace");
    return full_name(member_text_or_empty(type, "name"), space ? space : outer_space);
}

static bool refuse_nested(const char *what, GError **error)
{
    return fail(error, ERROR_FATAL, "it is %s, and only flat columns can be read\nhint: write the file without it",
                what);
}

static bool describe_decimal(const json_t *type, AvroField *field, GError **error)
{
    const json_int_t precision = json_integer_value(json_object_get(type, "precision"));
    const json_int_t scale = json_integer_value(json_object_get(type, "scale"));
    if (precision < 1 || scale < 0 || scale > precision)
        return true;
    if (precision > AVRO_MAX_DECIMAL_DIGITS)
        return fail(error, ERROR_FATAL, "it is a decimal of more than %d digits", AVRO_MAX_DECIMAL_DIGITS);
    if (precision > DECIMAL_MAX_DIGITS) {
        field->kind = AVRO_LONG_DECIMAL;
        field->type.id = TYPE_STRING;
        field->scale = (unsigned)scale;
        return true;
    }
    field->kind = AVRO_DECIMAL;
    field->type = (Type){TYPE_DECIMAL, (uint8_t)precision, (uint8_t)scale};
    field->bound = 1;
    for (json_int_t i = 0; i < precision; i++)
        field->bound *= 10;
    return true;
}

static bool describe_enum(const Scope *scope, json_t *type, AvroField *field, GError **error)
{
    GPtrArray *symbols = g_hash_table_lookup(scope->symbols, type);
    if (!symbols) {
        symbols = g_ptr_array_new_with_free_func(g_free);
        g_hash_table_insert(scope->symbols, type, symbols);
        const json_t *list = json_object_get(type, "symbols");
        for (size_t i = 0; i < json_array_size(list); i++) {
            const char *symbol = json_string_value(json_array_get(list, i));
            if (!symbol)
                return fail(error, ERROR_FATAL, "a symbol of its enum is not a string");
            g_ptr_array_add(symbols, g_strdup(symbol));
        }
    }
    field->symbols = g_ptr_array_ref(symbols);
    return true;
}

static bool describe_binary(const json_t *type, AvroField *field, GError **error)
{
    if (g_str_equal(base_of(type), "fixed")) {
        const json_t *size = json_object_get(type, "size");
        field->fixed_size = json_is_integer(size) ? json_integer_value(size) : -1;
        if (field->fixed_size < 0)
            return fail(error, ERROR_FATAL, "its fixed type has no valid size");
    }
    const char *logical = member_text_or_empty(type, "logicalType");
    const bool is_uuid = g_str_equal(logical, "uuid") && field->fixed_size == UUID_BYTES;
    if (is_uuid || (g_str_equal(logical, "duration") && field->fixed_size == INTERVAL_BYTES)) {
        field->kind = is_uuid ? AVRO_UUID : AVRO_DURATION;
        field->type.id = TYPE_STRING;
    }
    return !g_str_equal(logical, "decimal") || describe_decimal(type, field, error);
}

/* Any type but a union. */
static bool describe_value(const Scope *scope, json_t *type, AvroField *field, GError **error)
{
    g_autofree char *reference = full_name(base_of(type), scope->space);
    json_t *defined = g_hash_table_lookup(scope->named, reference);
    if (!defined)
        defined = g_hash_table_lookup(scope->named, base_of(type));
    const char *base = base_of(defined ? defined : type);
    if (defined)
        type = defined;
    else if (g_str_equal(base, "enum") || g_str_equal(base, "fixed"))
        g_hash_table_insert(scope->named, defined_name(type, scope->space), type);

    for (size_t i = 0; i < G_N_ELEMENTS(known_types); i++) {
        if (!g_str_equal(base, known_types[i].base) ||
            (known_types[i].logical && !g_str_equal(known_types[i].logical, member_text_or_empty(type, "logicalType"))))
            continue;
        field->kind = known_types[i].kind;
        field->scale = known_types[i].scale;
        field->type = (Type){.id = known_types[i].type, .scale = (uint8_t)MIN(field->scale, 6)};
        if (field->kind == AVRO_ENUM)
            return describe_enum(scope, type, field, error);
        return field->type.id != TYPE_BINARY || describe_binary(type, field, error);
    }
    if (g_str_equal(base, "array") || g_str_equal(base, "map"))
        return refuse_nested(*base == 'a' ? "an array" : "a map", error);
    if (g_str_equal(base, "record") || g_str_equal(base, "error") || g_str_equal(reference, scope->record))
        return refuse_nested("a record", error);
    return fail(error, ERROR_FATAL, "its type '%s' is not defined", base);
}

static bool describe_field(const Scope *scope, json_t *type, AvroField *field, GError **error)
{
    *field = (AvroField){.is_union = json_is_array(type), .null_branch = -1, .value_branch = -1, .fixed_size = -1};
    if (!field->is_union)
        return describe_value(scope, type, field, error);
    field->type.id = TYPE_STRING;
    for (int i = 0; i < (int)json_array_size(type); i++) {
        json_t *branch = json_array_get(type, (size_t)i);
        const bool is_null = g_str_equal(base_of(branch), "null");
        int *byte = is_null ? &field->null_branch : &field->value_branch;
        if (*byte >= 0)
            return refuse_nested("a union of several types", error);
        *byte = 2 * i;
        if (!is_null && !describe_value(scope, branch, field, error))
            return false;
    }
    return true;
}

/* Our files, which have JDBC's code for a timestamp, spell wall clocks and instants alike. */
static Type timestamp_type(const json_t *json, Type type, const Field *written_from)
{
    if (!g_str_equal(member_text_or_empty(json, "sqlType"), "93") || type.id != TYPE_TIMESTAMPTZ)
        return type;
    if (written_from && type_is_timestamp(written_from->type) && (written_from->type.scale > 3) == (type.scale > 3))
        return written_from->type;
    return (Type){.id = TYPE_TIMESTAMP, .scale = type.scale};
}

static Millis millis_of(const json_t *record)
{
    const char *doc = member_text_or_empty(record, "doc");
    return g_str_has_prefix(doc, "Sqoop import of ") ? MILLIS_HYBRID
           : g_str_has_prefix(doc, "Import of ")     ? MILLIS_PROLEPTIC
                                                     : MILLIS_NONE;
}

static void field_clear(void *field)
{
    g_clear_pointer(&((AvroField *)field)->symbols, g_ptr_array_unref);
}

static bool add_fields(const json_t *record, const Schema *written_from, Schema *schema, GArray *fields, GError **error)
{
    g_autofree char *record_name = defined_name(record, "");
    const char *dot = strrchr(record_name, '.');
    g_autofree char *space = g_strndup(record_name, dot ? (size_t)(dot - record_name) : 0);
    g_autoptr(GHashTable) named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) symbols = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    const Scope scope = {space, record_name, named, symbols};

    for (size_t i = 0; i < fields->len; i++) {
        const json_t *json = json_array_get(json_object_get(record, "fields"), i);
        const char *name = member_text_or_empty(json, "name");
        if (!*name || !g_hash_table_add(taken, (char *)name))
            return fail(error, ERROR_FATAL, "field %zu of the schema has no name of its own", i + 1);
        AvroField *field = &g_array_index(fields, AvroField, i);
        if (!describe_field(&scope, json_object_get(json, "type"), field, error)) {
            g_prefix_error(error, "column '%s': ", name);
            return false;
        }
        if (field->kind == AVRO_TIMESTAMP)
            field->type = timestamp_type(json, field->type,
                                         written_from && i < written_from->count ? &written_from->fields[i] : NULL);
        g_autofree char *type_name = type_to_string(field->type);
        schema_add(schema, name, field->type, type_name)->source_code = millis_of(record);
    }
    return true;
}

static bool check_record(const json_t *record, GError **error)
{
    const size_t count = json_array_size(json_object_get(record, "fields"));
    if (!g_str_equal(member_text_or_empty(record, "type"), "record") || count == 0)
        return fail(error, ERROR_FATAL, "the schema is not a record with fields, so the file has no columns");
    return count <= MAX_FIELDS || fail(error, ERROR_FATAL, "the schema has more than %d fields", MAX_FIELDS);
}

GArray *avro_parse_fields(const char *json, size_t size, const Schema *written_from, Schema *schema, GError **error)
{
    json_error_t fault;
    g_autoptr(json_t) record = json_loadb(json, size, JSON_DECODE_ANY | JSON_ALLOW_NUL, &fault);
    if (!record && json_error_code(&fault) == json_error_stack_overflow) {
        fail(error, ERROR_FATAL, "the schema is nested more than %d deep", JSON_PARSER_MAX_DEPTH);
        return NULL;
    }
    if (!record) {
        g_set_error(error, AGENT_ERROR, ERROR_FATAL, "the schema is damaged at its byte %d", fault.position);
        return NULL;
    }
    if (!check_record(record, error))
        return NULL;
    g_autoptr(GArray) fields = g_array_new(false, true, sizeof(AvroField));
    g_array_set_clear_func(fields, field_clear);
    g_array_set_size(fields, (unsigned)json_array_size(json_object_get(record, "fields")));
    return add_fields(record, written_from, schema, fields, error) ? g_steal_pointer(&fields) : NULL;
}

char *avro_record_name(const char *json, size_t size)
{
    g_autoptr(json_t) record = json_loadb(json, size, JSON_ALLOW_NUL, NULL);
    const char *name = member_text(record, "name");
    const char *space = member_text(record, "namespace");
    return name && space && *space && !strchr(name, '.') ? g_strjoin(".", space, name, NULL) : g_strdup(name);
}
