#include "formats/avro/decode.h"

#include "formats/value/calendar.h"
#include "formats/value/print.h"
#include "formats/value/words.h"

/* Up to this size, copying a fixed amount is quicker than copying the right one. */
#define SHORT_BYTES 48

/* Where a value goes. It is passed by value, so that it stays in registers. */
typedef struct {
    const AvroField *field;
    Batch *batch;
    Column *column;
    size_t row;
    const char *end; /* Of the block. */
} Slot;

/* Each decode_ function returns what follows the value, or NULL if it makes no sense. A value of bounded size is read
 * without looking for the end, so the result may lie a few bytes past it. */

static const char *get_large_varint(const char *at, uint64_t *out_value)
{
    *out_value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        const uint8_t byte = (uint8_t)*at++;
        *out_value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return shift < 63 || byte <= 1 ? at : NULL;
    }
    return NULL;
}

G_ALWAYS_INLINE static inline const char *get_long(const char *at, int64_t *out_value)
{
    uint64_t value = load_word(at);
    const uint64_t stops = ~value & EACH_BYTE(0x80);
    if (G_LIKELY(stops)) {
        /* Closes up groups of 7 bits, with no branch on the length. */
        value &= (stops ^ (stops - 1)) & EACH_BYTE(0x7f);
        value = (value & UINT64_C(0x007f007f007f007f)) | (value & UINT64_C(0x7f007f007f007f00)) >> 1;
        value = (value & UINT64_C(0x00003fff00003fff)) | (value & UINT64_C(0x3fff00003fff0000)) >> 2;
        value = (value & UINT64_C(0x000000000fffffff)) | (value & UINT64_C(0x0fffffff00000000)) >> 4;
        at += __builtin_ctzll(stops) / 8 + 1;
    } else {
        uint64_t large;
        at = get_large_varint(at, &large);
        value = large;
    }
    *out_value = (int64_t)(value >> 1 ^ -(value & 1));
    return at;
}

bool avro_take_long(AvroBytes *bytes, int64_t *out_value)
{
    const char *next = get_long(bytes->at, out_value);
    if (!next || next > bytes->end)
        return false;
    bytes->at = next;
    return true;
}

/* Returns the start of a value of type bytes, string or fixed, if all of it is there. */
G_ALWAYS_INLINE static inline const char *get_bytes(const char *at, Slot slot, size_t *out_size)
{
    int64_t size = slot.field->fixed_size;
    if (size < 0 && G_LIKELY(!(*at & 0x81)))
        size = *at++ >> 1;
    else if (size < 0)
        at = get_long(at, &size);
    *out_size = (size_t)size;
    return at && size >= 0 && size <= slot.end - at ? at : NULL;
}

G_GNUC_NO_INLINE static void reject_text(Slot slot, const char *text, const char *end)
{
    batch_reject(slot.batch, (size_t)(slot.column - slot.batch->columns), slot.row, text, (size_t)(end - text));
}

G_GNUC_NO_INLINE static void reject_number(Slot slot, int64_t value)
{
    char text[PRINT_ROOM];
    reject_text(slot, text, print_integer(text, value));
}

/* `encoded` is the number in the file. */
static inline void set_integer_if(Slot slot, bool fits, int64_t value, int64_t encoded)
{
    if (G_LIKELY(fits))
        slot.column->integers[slot.row] = value;
    else
        reject_number(slot, encoded);
}

static const char *decode_null(const char *at, Slot slot)
{
    column_set_null(slot.column, slot.row);
    return at;
}

static const char *decode_boolean(const char *at, Slot slot)
{
    slot.column->integers[slot.row] = (uint8_t)*at;
    return (uint8_t)*at <= 1 ? at + 1 : NULL;
}

static const char *decode_int(const char *at, Slot slot)
{
    int64_t value;
    at = get_long(at, &value);
    slot.column->integers[slot.row] = value;
    return value == (int32_t)value ? at : NULL;
}

static const char *decode_long(const char *at, Slot slot)
{
    return get_long(at, &slot.column->integers[slot.row]);
}

static const char *decode_float(const char *at, Slot slot)
{
    const uint32_t bits = (uint32_t)load_half_word(at);
    float value;
    memcpy(&value, &bits, sizeof value);
    slot.column->reals[slot.row] = value;
    return at + sizeof value;
}

static const char *decode_double(const char *at, Slot slot)
{
    const uint64_t bits = load_word(at);
    memcpy(&slot.column->reals[slot.row], &bits, sizeof bits);
    return at + sizeof bits;
}

static const char *decode_bytes(const char *at, Slot slot)
{
    size_t size;
    at = get_bytes(at, slot, &size);
    if (!at)
        return NULL;
    char *out = buffer_reserve(&slot.column->bytes, size);
    if (size > SHORT_BYTES)
        memcpy(out, at, size);
    else
        memcpy(out, at, SHORT_BYTES);
    column_end_bytes(slot.column, slot.row, out + size);
    return at + size;
}

G_GNUC_NO_INLINE static const char *decode_enum(const char *at, Slot slot)
{
    int64_t index;
    at = get_long(at, &index);
    if (index < 0 || index >= slot.field->symbols->len)
        return NULL;
    const char *symbol = slot.field->symbols->pdata[index];
    column_set_bytes(slot.column, slot.row, symbol, strlen(symbol));
    return at;
}

G_GNUC_NO_INLINE static const char *decode_uuid(const char *at, Slot slot)
{
    char *out = buffer_reserve(&slot.column->bytes, PRINT_ROOM);
    column_end_bytes(slot.column, slot.row, print_uuid(out, at));
    return at + UUID_BYTES;
}

G_GNUC_NO_INLINE static const char *decode_duration(const char *at, Slot slot)
{
    char *out = buffer_reserve(&slot.column->bytes, 2 * PRINT_ROOM);
    column_end_bytes(slot.column, slot.row, print_interval(out, at));
    return at + INTERVAL_BYTES;
}

/* How many leading bytes of a two's complement number only repeat its sign. */
static size_t sign_padding(const char *bytes, size_t size)
{
    size_t count = 0;
    while (count + 1 < size && (int8_t)bytes[count] == (int8_t)bytes[count + 1] >> 7)
        count++;
    return count;
}

G_GNUC_NO_INLINE static void reject_bytes(Slot slot, const char *bytes, size_t size)
{
    enum { SHOWN = 32 };
    char text[3 * SHOWN + PRINT_ROOM];
    reject_text(slot, text, print_hex(text, bytes, MIN(size, SHOWN)));
}

static const char *decode_decimal(const char *at, Slot slot)
{
    size_t size;
    at = get_bytes(at, slot, &size);
    if (!at)
        return NULL;
    Int128 value;
    if (G_LIKELY(size - 1 < 8)) {
        value = (int64_t)GUINT64_SWAP_LE_BE(load_word(at)) >> 8 * (8 - size);
    } else if (size > 0 && size - sign_padding(at, size) <= sizeof value) {
        UInt128 bits = *at & 0x80 ? ~(UInt128)0 : 0;
        for (size_t i = 0; i < size; i++)
            bits = bits << 8 | (uint8_t)at[i];
        value = (Int128)bits;
    } else {
        reject_bytes(slot, at, size);
        return at + size;
    }

    if (G_UNLIKELY(value >= slot.field->bound || value <= -slot.field->bound))
        reject_bytes(slot, at, size);
    else if (slot.column->stored == STORED_WIDE)
        slot.column->wides[slot.row] = value;
    else
        slot.column->integers[slot.row] = (int64_t)value;
    return at + size;
}

/* Writes the digits of a two's complement number's magnitude as values from 0 to 9, lowest first. */
static size_t magnitude_digits(const char *bytes, size_t size, uint8_t *digits)
{
    const bool negative = *bytes & 0x80;
    size_t count = 0;
    for (size_t i = 0; i < size; i++) {
        unsigned carry = (uint8_t)(negative ? ~bytes[i] : bytes[i]) + (negative && i + 1 == size);
        size_t place = 0;
        for (; place < count || carry > 0; place++) {
            carry += digits[place] * 256U;
            digits[place] = (uint8_t)(carry % 10);
            carry /= 10;
        }
        count = place;
    }
    return count;
}

G_GNUC_NO_INLINE static const char *decode_long_decimal(const char *at, Slot slot)
{
    enum { MAX_BYTES = AVRO_MAX_DECIMAL_DIGITS / 2 };
    size_t size;
    at = get_bytes(at, slot, &size);
    if (!at)
        return NULL;
    const size_t padding = sign_padding(at, size), scale = slot.field->scale;
    if (size == 0 || size - padding > MAX_BYTES) {
        reject_bytes(slot, at, size);
        return at + size;
    }
    uint8_t digits[3 * MAX_BYTES] = {0};
    const size_t count = magnitude_digits(at + padding, size - padding, digits);
    char *out = buffer_reserve(&slot.column->bytes, sizeof digits + 2);
    if (*at & 0x80)
        *out++ = '-';
    for (size_t place = MAX(count, scale + 1); place > 0; place--) {
        if (place == scale)
            *out++ = '.';
        *out++ = (char)('0' + digits[place - 1]);
    }
    column_end_bytes(slot.column, slot.row, out);
    return at + size;
}

static const char *decode_date(const char *at, Slot slot)
{
    int64_t days;
    at = get_long(at, &days);
    set_integer_if(slot, day_in_range(days), days, days);
    return at;
}

/* False if that would overflow, or lose nanoseconds. */
static inline bool to_micros(int64_t value, unsigned scale, int64_t *out_micros)
{
    if (scale < 9)
        return !__builtin_mul_overflow(value, scale == 3 ? 1000 : 1, out_micros);
    *out_micros = value / 1000;
    return value % 1000 == 0;
}

G_GNUC_NO_INLINE static const char *decode_time(const char *at, Slot slot)
{
    int64_t value, micros;
    at = get_long(at, &value);
    if (to_micros(value, slot.field->scale, &micros) && micros >= 0 && micros <= MICROS_PER_DAY)
        column_end_bytes(slot.column, slot.row, print_time(buffer_reserve(&slot.column->bytes, PRINT_ROOM), micros));
    else
        reject_number(slot, value);
    return at;
}

static const char *decode_timestamp(const char *at, Slot slot)
{
    int64_t value, micros;
    at = get_long(at, &value);
    const bool fits = to_micros(value, slot.field->scale, &micros) && timestamp_in_range(micros);
    set_integer_if(slot, fits, micros, value);
    return at;
}

G_ALWAYS_INLINE static inline const char *decode_field(const char *at, Slot slot)
{
    const AvroField *field = slot.field;
    if (field->is_union && (uint8_t)*at++ != field->value_branch)
        return (uint8_t)at[-1] == field->null_branch ? decode_null(at, slot) : NULL;
    switch (field->kind) {
    case AVRO_NULL:
        return decode_null(at, slot);
    case AVRO_BOOLEAN:
        return decode_boolean(at, slot);
    case AVRO_INT:
        return decode_int(at, slot);
    case AVRO_LONG:
        return decode_long(at, slot);
    case AVRO_FLOAT:
        return decode_float(at, slot);
    case AVRO_DOUBLE:
        return decode_double(at, slot);
    case AVRO_BYTES:
        return decode_bytes(at, slot);
    case AVRO_ENUM:
        return decode_enum(at, slot);
    case AVRO_UUID:
        return decode_uuid(at, slot);
    case AVRO_DURATION:
        return decode_duration(at, slot);
    case AVRO_DECIMAL:
        return decode_decimal(at, slot);
    case AVRO_LONG_DECIMAL:
        return decode_long_decimal(at, slot);
    case AVRO_DATE:
        return decode_date(at, slot);
    case AVRO_TIME:
        return decode_time(at, slot);
    case AVRO_TIMESTAMP:
        return decode_timestamp(at, slot);
    }
    return NULL;
}

bool avro_decode_rows(AvroBytes *bytes, const AvroField *fields, size_t count, Batch *batch, size_t *out_column)
{
    const char *at = bytes->at, *end = bytes->end;
    const AvroField *last = fields + batch->schema->count;
    size_t held = 0;
    for (size_t row = batch->row_count; count > 0 && held < BATCH_BYTES; count--) {
        held = 0;
        for (Slot slot = {fields, batch, batch->columns, row, end}; slot.field < last; slot.field++, slot.column++) {
            at = decode_field(at, slot);
            if (G_UNLIKELY(!at || at > end)) {
                *out_column = (size_t)(slot.field - fields);
                return false;
            }
            held += slot.column->bytes.size;
        }
        batch->row_count = ++row;
    }
    bytes->at = at;
    return true;
}
