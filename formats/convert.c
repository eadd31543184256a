/* Most conversions print a value and parse it again, so that the parsers alone decide what fits. */
#include "formats/convert.h"

#include "formats/convert_steps.h"
#include "formats/value/calendar.h"
#include "formats/value/parse_loose.h"
#include "formats/value/powers.h"
#include "formats/value/print.h"
#include "formats/value/reckoning.h"
#include "formats/widening.h"

#define SECONDS_FROM_1973 100000000
#define MICRO_DIGITS 6

bool type_stored_alike(Type from, Type to)
{
    if (type_stored(from) != type_stored(to))
        return false;
    if (from.id == TYPE_DECIMAL && to.id == TYPE_DECIMAL)
        return from.scale == to.scale && from.precision <= to.precision;
    if ((type_is_timestamp(from) && type_is_timestamp(to)) || (from.id == TYPE_TIME && to.id == TYPE_TIME))
        return from.scale <= to.scale;
    return from.id == to.id || (type_is_integer(from) && type_is_integer(to) && from.id < to.id) ||
           (from.id == TYPE_FLOAT && to.id == TYPE_DOUBLE) || (from.id == TYPE_TIME && to.id == TYPE_STRING) ||
           to.id == TYPE_BINARY;
}

static void move_column(Column *from, Column *to, size_t row_count)
{
    memcpy(to->validity, from->validity, (row_count + 7) / 8);
    to->null_count = from->null_count;
    if (to->stored != STORED_BYTES) {
        memcpy(to->integers, from->integers,
               row_count * (to->stored == STORED_WIDE ? sizeof(Int128) : sizeof(int64_t)));
        return;
    }
    memcpy(to->offsets, from->offsets, (row_count + 1) * sizeof *to->offsets);
    const Buffer spare = to->bytes;
    to->bytes = from->bytes;
    from->bytes = spare;
}

static inline bool narrow_integer(const Conversion *self, size_t row)
{
    const int64_t value = self->to->integers[row] = self->from->integers[row];
    const TypeId id = self->to->type.id;
    return value == (id == TYPE_INT ? (int32_t)value : id == TYPE_SMALLINT ? (int16_t)value : (int8_t)value);
}

static inline bool set_micros(const Conversion *self, size_t row, int64_t micros)
{
    const Type type = self->to->type;
    const int64_t unit = type.id == TYPE_DATE ? MICROS_PER_DAY : (int64_t)powers_of_ten[MICRO_DIGITS - type.scale];
    self->to->integers[row] = type.id == TYPE_DATE ? micros / unit : micros;
    return micros % unit == 0 && timestamp_in_range(micros);
}

static inline bool coarsen_timestamp(const Conversion *self, size_t row)
{
    return set_micros(self, row, self->from->integers[row]);
}

static inline bool from_millis(const Conversion *self, size_t row)
{
    int64_t micros;
    char text[PRINT_ROOM];
    if (__builtin_mul_overflow(self->from->integers[row], MICROS_PER_MILLI, &micros) || micros == INT64_MIN)
        return false;
    if (self->to->type.id == TYPE_TIME)
        return parse_printed(self, row, text, print_time(text, micros));
    const int64_t value = self->from->integers[row];
    if (self->millis == MILLIS_SINCE_1582 && self->to->type.id != TYPE_DATE && value >= SECONDS_FROM_1973 &&
        value <= UINT32_MAX)
        return false; /* From an unknown writer, that is more likely seconds than a moment early in 1970. */
    const Reckoning reckoning = {.calendar = self->millis == MILLIS_PROLEPTIC ? CALENDAR_PROLEPTIC
                                             : self->millis == MILLIS_HYBRID  ? CALENDAR_HYBRID
                                                                              : CALENDAR_UNKNOWN};
    return reckoning_restore_timestamp(&reckoning, &micros) && set_micros(self, row, micros);
}

/* A double fits a float that is the same number, or that prints as the same. */
static inline bool double_to_float(const Conversion *self, size_t row)
{
    const double value = self->from->reals[row];
    if ((double)(float)value == value) {
        self->to->reals[row] = value;
        return true;
    }
    char text[PRINT_ROOM];
    return parse_printed(self, row, text, print_double(text, value));
}

static void print_and_parse(const Conversion *self)
{
    const ColumnPrinter print = column_printer(self->from->type);
    char slots[ROWS_PRINTED_AT_ONCE * PRINT_ROOM];
    uint8_t sizes[ROWS_PRINTED_AT_ONCE] = {0};
    for (size_t row = 0; row < self->batch->row_count; row++) {
        const size_t slot = row % ROWS_PRINTED_AT_ONCE;
        if (print && slot == 0)
            print(self->from, row, MIN(self->batch->row_count - row, ROWS_PRINTED_AT_ONCE), slots, sizes);
        size_t size = sizes[slot];
        const char *text = print ? slots + slot * PRINT_ROOM : column_bytes(self->from, row, &size);
        if (!column_is_valid(self->from, row))
            column_set_null(self->to, row);
        else if (!self->parse(self->to, row, text, size))
            batch_reject(self->batch, self->index, row, text, size);
    }
}

/* PostgreSQL's bits and its numbers of any size are strings here. */
static bool takes_digits(const Field *field)
{
    return field->type.id <= TYPE_DECIMAL || field_is_spelled_value(field) ||
           (field->source_type_name && g_str_has_prefix(field->source_type_name, "bit"));
}

void column_convert(Column *from, Millis millis, Batch *batch, size_t index)
{
    const Field *field = &batch->schema->fields[index];
    const Type type = from->type, to = field->type;
    const Conversion self = {from, &batch->columns[index], batch, index, loose_parser(to), millis};
    if (type_stored_alike(type, to))
        move_column(from, self.to, batch->row_count);
    else if (type_is_integer(type) && type_is_integer(to))
        convert_each(&self, narrow_integer);
    else if (type_is_timestamp(type) && (type_is_timestamp(to) || to.id == TYPE_DATE))
        convert_each(&self, coarsen_timestamp);
    else if (type.id == TYPE_BIGINT && to.id >= TYPE_DATE && millis != MILLIS_NONE)
        convert_each(&self, from_millis);
    else if (type.id == TYPE_BOOLEAN && takes_digits(field))
        convert_each(&self, boolean_to_number);
    else if (from->stored == STORED_REAL && to.id == TYPE_FLOAT)
        convert_each(&self, double_to_float);
    else if (from->stored == STORED_REAL && to.id <= TYPE_DECIMAL)
        convert_each(&self, real_to_number);
    else
        print_and_parse(&self);
    if (type.id == TYPE_BINARY && to.id == TYPE_STRING)
        batch_reject_invalid_utf8(batch, index);
}

void column_fill(const char *text, Batch *batch, size_t index)
{
    Column *column = &batch->columns[index];
    const ValueParser parse = loose_parser(column->type);
    const size_t size = text ? strlen(text) : 0;
    for (size_t row = 0; row < batch->row_count; row++) {
        if (!text)
            column_set_null(column, row);
        else if (!parse(column, row, text, size))
            batch_reject(batch, index, row, text, size);
    }
    if (column->type.id == TYPE_STRING)
        batch_reject_invalid_utf8(batch, index);
}
