#include "formats/parquet/read/convert.h"
#include "formats/parquet/read/damage.h"
#include "formats/value/powers.h"
#include "formats/value/print.h"

/* What a logical type says, or the older converted type in the same terms. */
typedef struct {
    Logical kind;
    int unit;
    int64_t bits, precision, scale;
    bool is_signed, is_instant;
} Annotation;

static const struct {
    const char *name;
    size_t width;
    TypeId type;
    Converter convert;
} physicals[] = {
    [PHYSICAL_BOOLEAN] = {"BOOLEAN", 0, TYPE_BOOLEAN, convert_integers},
    [PHYSICAL_INT32] = {"INT32", 4, TYPE_INT, convert_words},
    [PHYSICAL_INT64] = {"INT64", 8, TYPE_BIGINT, convert_words},
    [PHYSICAL_INT96] = {"INT96", 12, TYPE_TIMESTAMP, convert_int96},
    [PHYSICAL_FLOAT] = {"FLOAT", 4, TYPE_FLOAT, convert_floats},
    [PHYSICAL_DOUBLE] = {"DOUBLE", 8, TYPE_DOUBLE, convert_words},
    [PHYSICAL_BYTE_ARRAY] = {"BYTE_ARRAY", 0, TYPE_BINARY, convert_bytes},
    [PHYSICAL_FIXED_LEN_BYTE_ARRAY] = {"FIXED_LEN_BYTE_ARRAY", 0, TYPE_BINARY, convert_bytes},
};

static const Annotation converted_types[] = {
    [CONVERTED_UTF8] = {.kind = LOGICAL_STRING},
    [CONVERTED_ENUM] = {.kind = LOGICAL_ENUM},
    [CONVERTED_DECIMAL] = {.kind = LOGICAL_DECIMAL},
    [CONVERTED_DATE] = {.kind = LOGICAL_DATE},
    [CONVERTED_TIME_MILLIS] = {LOGICAL_TIME, .unit = TIME_UNIT_MILLIS},
    [CONVERTED_TIME_MICROS] = {LOGICAL_TIME, .unit = TIME_UNIT_MICROS},
    [CONVERTED_TIMESTAMP_MILLIS] = {LOGICAL_TIMESTAMP, .unit = TIME_UNIT_MILLIS, .is_instant = true},
    [CONVERTED_TIMESTAMP_MICROS] = {LOGICAL_TIMESTAMP, .unit = TIME_UNIT_MICROS, .is_instant = true},
    [CONVERTED_UINT_8] = {LOGICAL_INTEGER, .bits = 8},
    [CONVERTED_UINT_16] = {LOGICAL_INTEGER, .bits = 16},
    [CONVERTED_UINT_32] = {LOGICAL_INTEGER, .bits = 32},
    [CONVERTED_UINT_64] = {LOGICAL_INTEGER, .bits = 64},
    [CONVERTED_INT_8] = {LOGICAL_INTEGER, .bits = 8, .is_signed = true},
    [CONVERTED_INT_16] = {LOGICAL_INTEGER, .bits = 16, .is_signed = true},
    [CONVERTED_INT_32] = {LOGICAL_INTEGER, .bits = 32, .is_signed = true},
    [CONVERTED_INT_64] = {LOGICAL_INTEGER, .bits = 64, .is_signed = true},
    [CONVERTED_JSON] = {.kind = LOGICAL_JSON},
    [CONVERTED_INTERVAL] = {.kind = LOGICAL_INTERVAL},
};

static const ThriftValue *union_member(const ThriftValue *parent, int id)
{
    const ThriftValue *choice = thrift_field(parent, id, THRIFT_STRUCT);
    return choice ? choice->items : NULL;
}

static Annotation annotation_of(const ThriftValue *element)
{
    const ThriftValue *logical = union_member(element, 10);
    if (logical) {
        const ThriftValue *unit = union_member(logical, 2);
        const int64_t first = thrift_integer(logical, 1, 0), second = thrift_integer(logical, 2, 0);
        return (Annotation){.kind = (Logical)logical->id,
                            .bits = first,
                            .is_signed = second,
                            .scale = first,
                            .precision = second,
                            .is_instant = first,
                            .unit = unit ? unit->id : 0};
    }
    const uint64_t converted = (uint64_t)thrift_integer(element, 6, -1);
    Annotation annotation = converted < G_N_ELEMENTS(converted_types) ? converted_types[converted] : (Annotation){0};
    annotation.scale = thrift_integer(element, 7, 0);
    annotation.precision = thrift_integer(element, 8, 0);
    return annotation;
}

static bool read_as(FileColumn *self, TypeId type, Converter convert)
{
    self->type.id = type;
    self->convert = convert;
    return true;
}

static bool annotate_integer(FileColumn *self, const Annotation *annotation)
{
    const int64_t bits = annotation->bits;
    if (self->physical != (bits == 64 ? PHYSICAL_INT64 : PHYSICAL_INT32))
        return false;
    if (bits == 8 || bits == 16) {
        self->min = annotation->is_signed ? -(1 << (bits - 1)) : 0;
        self->max = self->min + (1 << bits) - 1;
        return read_as(self, TYPE_TINYINT + (bits == 16) + !annotation->is_signed, convert_integers);
    }
    if (annotation->is_signed)
        return bits == 32 || bits == 64;
    if (bits == 32)
        return read_as(self, TYPE_BIGINT, convert_unsigned_32);
    self->type.precision = MAX_POWER_IN_64_BITS + 1;
    return bits == 64 && read_as(self, TYPE_DECIMAL, convert_unsigned_64);
}

static bool annotate_decimal(FileColumn *self, const Annotation *annotation)
{
    if (annotation->precision < 1 || annotation->precision > LONG_DECIMAL_MAX_DIGITS || annotation->scale < 0 ||
        annotation->scale > annotation->precision)
        return false;
    self->precision = (unsigned)annotation->precision;
    self->scale = (unsigned)annotation->scale;
    if (self->precision > DECIMAL_MAX_DIGITS)
        return self->physical >= PHYSICAL_BYTE_ARRAY && read_as(self, TYPE_STRING, convert_long_decimals);
    self->type = (Type){TYPE_DECIMAL, (uint8_t)self->precision, (uint8_t)self->scale};
    if (self->precision <= DECIMAL_MAX_DIGITS_IN_64_BITS) {
        self->max = (int64_t)powers_of_ten[self->precision] - 1;
        self->min = -self->max;
    }
    if (self->physical >= PHYSICAL_BYTE_ARRAY)
        return read_as(self, TYPE_DECIMAL, convert_byte_decimals);
    return (self->physical == PHYSICAL_INT32 || self->physical == PHYSICAL_INT64) &&
           self->precision <= DECIMAL_MAX_DIGITS_IN_64_BITS && read_as(self, TYPE_DECIMAL, convert_integers);
}

static bool annotate_clock(FileColumn *self, const Annotation *annotation, const WriterHabits *habits)
{
    if (annotation->unit < TIME_UNIT_MILLIS || annotation->unit > TIME_UNIT_NANOS)
        return false;
    const bool in_millis = annotation->unit == TIME_UNIT_MILLIS;
    self->unit_nanos = (int64_t)powers_of_ten[3 * (TIME_UNIT_NANOS - annotation->unit)];
    self->type.scale = in_millis ? 3 : 6;
    if (annotation->kind == LOGICAL_TIME)
        return self->physical == (in_millis ? PHYSICAL_INT32 : PHYSICAL_INT64) &&
               read_as(self, TYPE_TIME, convert_times);
    if (annotation->is_instant)
        self->reckoning = habits->instants;
    return self->physical == PHYSICAL_INT64 &&
           read_as(self, annotation->is_instant ? TYPE_TIMESTAMPTZ : TYPE_TIMESTAMP, convert_timestamps);
}

static bool is_fixed(const FileColumn *self, size_t width)
{
    return self->physical == PHYSICAL_FIXED_LEN_BYTE_ARRAY && self->width == width;
}

/* False if the annotation does not suit the physical type. One that is not known leaves that type as it is. */
static bool annotate(FileColumn *self, const Annotation *annotation, const WriterHabits *habits)
{
    switch (annotation->kind) {
    case LOGICAL_STRING:
    case LOGICAL_ENUM:
    case LOGICAL_JSON:
        return self->physical >= PHYSICAL_BYTE_ARRAY && read_as(self, TYPE_STRING, convert_bytes);
    case LOGICAL_INTEGER:
        return annotate_integer(self, annotation);
    case LOGICAL_DECIMAL:
        return annotate_decimal(self, annotation);
    case LOGICAL_DATE:
        self->reckoning = habits->dates;
        return self->physical == PHYSICAL_INT32 && read_as(self, TYPE_DATE, convert_dates);
    case LOGICAL_TIME:
    case LOGICAL_TIMESTAMP:
        return annotate_clock(self, annotation, habits);
    case LOGICAL_INTERVAL:
        return is_fixed(self, INTERVAL_BYTES) && read_as(self, TYPE_STRING, convert_intervals);
    case LOGICAL_UUID:
        return is_fixed(self, UUID_BYTES) && read_as(self, TYPE_STRING, convert_uuids);
    case LOGICAL_FLOAT16:
        return is_fixed(self, sizeof(uint16_t)) && read_as(self, TYPE_FLOAT, convert_halves);
    case LOGICAL_NULL:
        self->type = (Type){0};
        return read_as(self, TYPE_STRING, convert_nulls);
    default:
        return true;
    }
}

static bool set_physical(FileColumn *self, const ThriftValue *element)
{
    const uint64_t physical = (uint64_t)thrift_integer(element, 1, -1);
    const int64_t repetition = thrift_integer(element, 3, -1);
    if (physical >= G_N_ELEMENTS(physicals) || (repetition != REPETITION_REQUIRED && repetition != REPETITION_OPTIONAL))
        return false;
    *self = (FileColumn){
        .physical = (Physical)physical,
        .width = physicals[physical].width,
        .optional = repetition == REPETITION_OPTIONAL,
        .type.id = physicals[physical].type,
        .convert = physicals[physical].convert,
        .max = 1,
    };
    if (physical != PHYSICAL_FIXED_LEN_BYTE_ARRAY)
        return true;
    self->width = (size_t)thrift_integer(element, 2, 0);
    return self->width >= 1 && self->width <= INT32_MAX;
}

bool file_column_init(FileColumn *self, const ThriftValue *element, const WriterHabits *habits, Schema *schema,
                      GError **error)
{
    g_autofree char *name = thrift_dup_string(element, 4);
    if (!name)
        return fail_damaged(error, "a column has no name");
    if (thrift_integer(element, 5, 0) > 0 || thrift_integer(element, 3, -1) == REPETITION_REPEATED)
        return fail(error, ERROR_FATAL,
                    "column '%s' is nested (a list, map or struct), and only flat files can be read" REWRITE_HINT
                    "without that column, or with it as JSON text",
                    name);
    const Annotation annotation = annotation_of(element);
    if (!set_physical(self, element) || !annotate(self, &annotation, habits))
        return fail(error, ERROR_FATAL, "column '%s' has a type that is not valid in Parquet, or not supported", name);

    if (self->convert == convert_int96) {
        if (habits->unknown_zone)
            return fail(error, ERROR_FATAL,
                        "column '%s' was shifted from the time zone '%s', which is not known here\n"
                        "hint: install or update the package tzdata",
                        name, habits->unknown_zone);
        self->reckoning = habits->int96;
        self->type = (Type){habits->int96_is_instant ? TYPE_TIMESTAMPTZ : TYPE_TIMESTAMP, .scale = 6};
    }
    schema_add(schema, name, self->type, physicals[self->physical].name);
    return true;
}
