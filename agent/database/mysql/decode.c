#include "agent/database/mysql/decode.h"

#include "agent/database/mysql/temporal.h"
#include "agent/database/mysql/types.h"
#include "formats/value/print.h"

/* A length below this is one byte. The next values announce one of 2, 3 and 8 bytes. */
#define SHORT_LENGTHS 251
#define LENGTH_FOLLOWS 0

static inline uint64_t load_little(const char *data, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, data, size);
    return GUINT64_FROM_LE(value);
}

/* Returns where the value starts. A malformed length comes out larger than any row. */
static size_t load_long_length(const char *bytes, size_t at, size_t *out_size)
{
    static const uint8_t widths[] = {0, 2, 3, 8, 0};
    const size_t width = widths[(uint8_t)bytes[at] - SHORT_LENGTHS];
    *out_size = width ? MIN(load_little(bytes + at + 1, width), UINT32_MAX) : UINT32_MAX;
    return at + 1 + width;
}

/* Inlined into each decoder, where `width` and `set` are constants. */
G_ALWAYS_INLINE static inline bool decode_with(const WireColumn *self, Window *window, size_t width, SetValue set)
{
    const char *bytes = window->bytes.data;
    const size_t null_byte = (NULL_BITS_BEFORE + self->index) / 8;
    const unsigned null_mask = 1U << (NULL_BITS_BEFORE + self->index) % 8;
    size_t row = self->batch->row_count;
    for (WireRow *wire = window->rows, *last = wire + window->count; wire < last; wire++, row++) {
        if (G_UNLIKELY(bytes[wire->start + null_byte] & null_mask)) {
            column_set_null(self->column, row);
            continue;
        }
        /* The window's slack covers a length that is read before it is known to be inside the row. */
        size_t start = wire->next;
        size_t size = width;
        if (width == LENGTH_FOLLOWS && G_UNLIKELY((size = (uint8_t)bytes[start++]) >= SHORT_LENGTHS))
            start = load_long_length(bytes, start - 1, &size);
        if (G_UNLIKELY(start + size > wire->end))
            return false;
        wire->next = (uint32_t)(start + size);
        if (!set(self, row, bytes + start, size))
            return false;
    }
    return true;
}

/* Each kind of value has a second decoder, NAME_text, for a column of another type than the server's. */

#define INTEGER_DECODERS(name, Integer, array)                                                                         \
    DECODER(name, sizeof(Integer))                                                                                     \
    {                                                                                                                  \
        self->column->array[row] = (Integer)load_little(data, size);                                                   \
        return true;                                                                                                   \
    }                                                                                                                  \
    DECODER(name##_text, sizeof(Integer))                                                                              \
    {                                                                                                                  \
        return set_number_text(self, row, (Integer)load_little(data, size));                                           \
    }

static bool set_printed(const WireColumn *self, size_t row, const char *text, const char *end)
{
    wire_set_parsed(self, row, text, (size_t)(end - text));
    return true;
}

static bool set_number_text(const WireColumn *self, size_t row, Int128 value)
{
    char text[PRINT_ROOM];
    return set_printed(self, row, text, print_wide_decimal(text, value, 0));
}

// NOLINTBEGIN(bugprone-signed-char-misuse): a TINYINT is a number.
INTEGER_DECODERS(int8, int8_t, integers)
// NOLINTEND(bugprone-signed-char-misuse)
INTEGER_DECODERS(uint8, uint8_t, integers)
INTEGER_DECODERS(int16, int16_t, integers)
INTEGER_DECODERS(uint16, uint16_t, integers)
INTEGER_DECODERS(int32, int32_t, integers)
INTEGER_DECODERS(uint32, uint32_t, integers)
INTEGER_DECODERS(int64, int64_t, integers)
INTEGER_DECODERS(uint64, uint64_t, wides)

/* An unsigned YEAR or MEDIUMINT is sent in more bits than it needs, and read into the signed type of that width. */
#define PADDED_DECODER(bits)                                                                                           \
    DECODER(padded##bits, bits / 8)                                                                                    \
    {                                                                                                                  \
        return (self->column->integers[row] = (int64_t)load_little(data, size)) <= INT##bits##_MAX;                    \
    }

PADDED_DECODER(16)
PADDED_DECODER(32)

#define REAL_DECODERS(Real)                                                                                            \
    DECODER(Real, sizeof(Real))                                                                                        \
    {                                                                                                                  \
        self->column->reals[row] = load_##Real(data);                                                                  \
        return true;                                                                                                   \
    }                                                                                                                  \
    DECODER(Real##_text, sizeof(Real))                                                                                 \
    {                                                                                                                  \
        char text[PRINT_ROOM];                                                                                         \
        return set_printed(self, row, text, print_##Real(text, load_##Real(data)));                                    \
    }

static inline float load_float(const char *data)
{
    return (union {
               uint32_t bits;
               float value;
           }){(uint32_t)load_half_word(data)}
        .value;
}

static inline double load_double(const char *data)
{
    return (union {
               uint64_t bits;
               double value;
           }){load_word(data)}
        .value;
}

REAL_DECODERS(float)
REAL_DECODERS(double)

/* A BIT is big-endian, in as many bytes as it needs. */
static inline uint64_t load_bits(const char *data, size_t size)
{
    return size ? GUINT64_SWAP_LE_BE(load_word(data)) >> (64 - 8 * size) : 0;
}

DECODER(bits_text, LENGTH_FOLLOWS)
{
    return size <= sizeof(uint64_t) && set_number_text(self, row, load_bits(data, size));
}

DECODER(bits, LENGTH_FOLLOWS)
{
    const uint64_t largest = self->column->type.id == TYPE_BOOLEAN ? 1 : INT64_MAX;
    if (size > sizeof(uint64_t) || load_bits(data, size) > largest)
        return set_bits_text(self, row, data, size);
    self->column->integers[row] = (int64_t)load_bits(data, size);
    return true;
}

DECODER(date_text, LENGTH_FOLLOWS)
{
    MyMoment moment;
    char text[PRINT_ROOM];
    return my_load_moment(data, size, &moment) && set_printed(self, row, text, my_print_date(text, moment.date));
}

DECODER(moment_text, LENGTH_FOLLOWS)
{
    MyMoment moment;
    char text[PRINT_ROOM];
    return my_load_moment(data, size, &moment) &&
           set_printed(self, row, text, my_print_moment(text, moment, self->wire_scale));
}

/* A date that does not exist goes the way of text, where it is rejected with its spelling. */
DECODER(date, LENGTH_FOLLOWS)
{
    MyMoment moment;
    if (G_UNLIKELY(size != 4 || !my_load_moment(data, 4, &moment) || !civil_is_valid(moment.date)))
        return set_date_text(self, row, data, size);
    self->column->integers[row] = days_from_civil(moment.date);
    return true;
}

DECODER(moment, LENGTH_FOLLOWS)
{
    MyMoment moment;
    if (G_UNLIKELY(!my_load_moment(data, size, &moment) || !civil_is_valid(moment.date)))
        return set_moment_text(self, row, data, size);
    const int64_t seconds = (moment.hour * 60 + moment.minute) * 60 + moment.second;
    self->column->integers[row] =
        days_from_civil(moment.date) * MICROS_PER_DAY + seconds * MICROS_PER_SECOND + moment.micros;
    return true;
}

DECODER(time, LENGTH_FOLLOWS)
{
    int64_t micros;
    if (!my_load_time(data, size, &micros))
        return false;
    column_end_bytes(self->column, row, print_time(buffer_reserve(&self->column->bytes, PRINT_ROOM), micros));
    return true;
}

DECODER(time_text, LENGTH_FOLLOWS)
{
    int64_t micros;
    char text[PRINT_ROOM];
    return my_load_time(data, size, &micros) && set_printed(self, row, text, print_time(text, micros));
}

DECODER(bytes, LENGTH_FOLLOWS)
{
    wire_set_bytes(self, row, data, size);
    return true;
}

DECODER(parsed, LENGTH_FOLLOWS)
{
    wire_set_parsed(self, row, data, size);
    return true;
}

/* Reads up to eight characters, with the point where the scale puts it, as one word: no branch depends on the digits.
 */
static inline bool read_short_decimal(const char *text, size_t size, Type type, int64_t *out_unscaled)
{
    if (size > sizeof(uint64_t) || size <= type.scale || size > type.precision + 1U)
        return false;
    const uint64_t aligned = (load_word(text) ^ EACH_BYTE('0')) << (64 - 8 * size);
    const unsigned point = 56 - 8 * type.scale;
    const uint64_t rest = aligned ^ (uint64_t)('.' ^ '0') << point;
    const uint64_t whole = rest & ((UINT64_C(1) << point) - 1);
    uint64_t digits = rest - whole + (whole << 8);
    if ((uint8_t)(rest >> point) != 0 || non_digits(digits))
        return false;
    digits = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ff;
    digits = (digits * 100 + (digits >> 16)) & 0x0000ffff0000ffff;
    *out_unscaled = (uint32_t)(digits * 10000 + (digits >> 32));
    return true;
}

DECODER(decimal, LENGTH_FOLLOWS)
{
    if (!read_short_decimal(data, size, self->column->type, &self->column->integers[row]))
        wire_set_parsed(self, row, data, size);
    return true;
}

#define PICK(name) (unchanged ? decode_##name : decode_##name##_text)

static WireDecoder pick_decoder(const MYSQL_FIELD *sent, Type type)
{
    const bool unchanged = type_equal(type, my_exact_type(sent));
    const bool is_unsigned = sent->flags & UNSIGNED_FLAG;
    switch (sent->type) {
    case MYSQL_TYPE_TINY:
        return is_unsigned ? PICK(uint8) : PICK(int8);
    case MYSQL_TYPE_SHORT:
        return is_unsigned ? PICK(uint16) : PICK(int16);
    case MYSQL_TYPE_YEAR:
        return unchanged ? decode_padded16 : decode_uint16_text;
    case MYSQL_TYPE_INT24:
        return !is_unsigned ? PICK(int32) : unchanged ? decode_padded32 : decode_uint32_text;
    case MYSQL_TYPE_LONG:
        return is_unsigned ? PICK(uint32) : PICK(int32);
    case MYSQL_TYPE_LONGLONG:
        return is_unsigned ? PICK(uint64) : PICK(int64);
    case MYSQL_TYPE_FLOAT:
        return PICK(float);
    case MYSQL_TYPE_DOUBLE:
        return PICK(double);
    case MYSQL_TYPE_BIT:
        return type_stored(type) == STORED_INTEGER ? PICK(bits) : decode_bits_text;
    case MYSQL_TYPE_DATE:
        return PICK(date);
    case MYSQL_TYPE_DATETIME:
    case MYSQL_TYPE_TIMESTAMP:
        return PICK(moment);
    case MYSQL_TYPE_TIME:
        return PICK(time);
    case MYSQL_TYPE_NEWDECIMAL:
        return unchanged && type_stored(type) == STORED_INTEGER && type.scale > 0 ? decode_decimal : decode_parsed;
    default:
        return type.id == TYPE_STRING || type.id == TYPE_BINARY ? decode_bytes : decode_parsed;
    }
}

WireColumn my_wire_column(const MYSQL_FIELD *sent, const Field *field)
{
    /* Java's timestamps have as many digits as they need, and at least one. */
    return (WireColumn){.decode = pick_decoder(sent, field->type),
                        .wire_scale = field->is_java_time ? 1 : my_exact_type(sent).scale};
}
