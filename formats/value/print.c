#include "formats/value/print.h"

#include "formats/value/calendar.h"
#include "formats/value/digits.h"
#include "formats/value/powers.h"

static inline uint64_t magnitude_of(int64_t value)
{
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

static char *print_boolean(char *out, int64_t value)
{
    static const char words[2][8] = {"false", "true"};
    memcpy(out, words[value != 0], 8);
    return out + 5 - (value != 0);
}

char *print_integer(char *out, int64_t value)
{
    return put_unsigned(put_sign(out, value < 0), magnitude_of(value));
}

char *print_decimal(char *out, int64_t unscaled, unsigned scale)
{
    const uint64_t magnitude = magnitude_of(unscaled);
    out = put_sign(out, unscaled < 0);
    if (scale == 0)
        return put_unsigned(out, magnitude);
    if (G_LIKELY(magnitude < TEN_TO_THE_8 && scale < 8)) {
        const uint64_t digits = eight_digits(magnitude);
        out = put_digits(out, digits, leading_zero_digits(digits, 7 - scale)) - scale;
        *out++ = '.';
        return put_digits(out, digits, 8 - scale);
    }
    out = put_unsigned(out, magnitude / powers_of_ten[scale]);
    *out++ = '.';
    return put_padded(out, magnitude % powers_of_ten[scale], scale);
}

char *print_wide_decimal(char *out, Int128 unscaled, unsigned scale)
{
    if (unscaled == (int64_t)unscaled && scale <= DECIMAL_MAX_DIGITS_IN_64_BITS)
        return print_decimal(out, (int64_t)unscaled, scale);

    const UInt128 magnitude = unscaled < 0 ? -(UInt128)unscaled : (UInt128)unscaled;
    const uint64_t step = powers_of_ten[MAX_POWER_IN_64_BITS];
    char digits[PRINT_ROOM];
    char *end = put_padded(digits, (uint64_t)(magnitude / step), MAX_POWER_IN_64_BITS + 1);
    end = put_padded(end, (uint64_t)(magnitude % step), MAX_POWER_IN_64_BITS);
    const char *point = end - scale;
    const char *first = digits;
    while (first < point - 1 && *first == '0')
        first++;
    out = mempcpy(put_sign(out, unscaled < 0), first, (size_t)(point - first));
    *out = '.';
    return mempcpy(out + (scale > 0), point, scale);
}

char *print_date(char *out, int64_t days)
{
    const CivilDate date = civil_from_days(days);
    const uint64_t pairs =
        date.year / 100 | date.year % 100 << 16 | (uint64_t)date.month << 32 | (uint64_t)date.day << 48;
    const uint64_t digits = split_pairs(pairs) | EACH_BYTE('0');
    store_word(out, (digits & 0xffffffff) | (digits >> 32 & 0xffff) << 40 | (uint64_t)'-' << 32 | (uint64_t)'-' << 56);
    store_word(out + 8, digits >> 48);
    return out + 10;
}

/* HH:MM:SS, for less than 100 hours. */
static inline char *put_clock(char *out, uint32_t seconds)
{
    const uint64_t digits = split_pairs(seconds / 3600 | seconds / 60 % 60 << 16 | (uint64_t)(seconds % 60) << 32);
    store_word(out, (digits & 0xffff) | (digits & 0xffff0000) << 8 | (digits >> 32) << 48 | load_word("00:00:00"));
    return out + 8;
}

/* The point and at least one digit, with no other trailing zero. */
static inline char *put_fraction(char *out, uint64_t micros)
{
    const uint64_t digits = eight_digits(micros) >> 16;
    *out++ = '.';
    return put_digits(out, digits, 0) - __builtin_clzll(digits | 1) / 8;
}

char *print_time(char *out, int64_t micros)
{
    const uint64_t hundred_hours = 100 * 3600;
    const uint64_t seconds = magnitude_of(micros) / MICROS_PER_SECOND;
    const uint64_t fraction = magnitude_of(micros) % MICROS_PER_SECOND;
    out = put_sign(out, micros < 0);
    if (seconds >= hundred_hours)
        out = put_unsigned(out, seconds / hundred_hours);
    out = put_clock(out, (uint32_t)(seconds % hundred_hours));
    return fraction ? put_fraction(out, fraction) : out;
}

char *print_timestamp(char *out, int64_t micros)
{
    const int64_t day = timestamp_day(micros);
    const uint64_t in_day = (uint64_t)(micros - day * MICROS_PER_DAY);
    out = print_date(out, day);
    *out++ = ' ';
    return put_fraction(put_clock(out, (uint32_t)(in_day / MICROS_PER_SECOND)), in_day % MICROS_PER_SECOND);
}

char *print_part(char *out, unsigned value, unsigned width, char after)
{
    for (unsigned i = width; i-- > 0; value /= 10)
        out[i] = (char)('0' + value % 10);
    out[width] = after;
    return out + width + 1;
}

#define HEX_ROW(high)                                                                                                  \
    high "0 ", high "1 ", high "2 ", high "3 ", high "4 ", high "5 ", high "6 ", high "7 ", high "8 ", high "9 ",      \
        high "a ", high "b ", high "c ", high "d ", high "e ", high "f "
static const char hex_pairs[256][4] = {
    HEX_ROW("0"), HEX_ROW("1"), HEX_ROW("2"), HEX_ROW("3"), HEX_ROW("4"), HEX_ROW("5"), HEX_ROW("6"), HEX_ROW("7"),
    HEX_ROW("8"), HEX_ROW("9"), HEX_ROW("a"), HEX_ROW("b"), HEX_ROW("c"), HEX_ROW("d"), HEX_ROW("e"), HEX_ROW("f"),
};

static inline char *put_hex_pair(char *out, char byte)
{
    return mempcpy(out, hex_pairs[(uint8_t)byte], 2);
}

char *print_packed_hex(char *out, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        out = put_hex_pair(out, bytes[i]);
    return out;
}

char *print_hex(char *out, const char *bytes, size_t size)
{
    if (size == 0)
        return out;
#pragma GCC unroll 4
    for (size_t i = 0; i < size - 1; i++)
        memcpy(out + 3 * i, hex_pairs[(uint8_t)bytes[i]], sizeof *hex_pairs);
    return put_hex_pair(out + 3 * (size - 1), bytes[size - 1]);
}

char *print_interval(char *out, const char *bytes)
{
    struct {
        uint32_t months, days, millis;
    } interval;
    memcpy(&interval, bytes, INTERVAL_BYTES);
    out = print_integer(stpcpy(out, "P"), interval.months);
    out = print_integer(stpcpy(out, "M"), interval.days);
    return stpcpy(print_decimal(stpcpy(out, "DT"), interval.millis, 3), "S");
}

char *print_uuid(char *out, const char *bytes)
{
    for (size_t i = 0; i < UUID_BYTES; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            *out++ = '-';
        out = put_hex_pair(out, bytes[i]);
    }
    return out;
}

char *print_base64(char *out, const char *bytes, size_t size)
{
    int state = 0, saved = 0;
    out += g_base64_encode_step((const guchar *)bytes, size, false, out, &state, &saved);
    return out + g_base64_encode_close(false, out, &state, &saved);
}

#define DEFINE_PRINTER(name, array, call)                                                                              \
    __attribute__((flatten)) static void name(const Column *source, size_t first, size_t count, char *slots,           \
                                              uint8_t *out_sizes)                                                      \
    {                                                                                                                  \
        const Column column = *source; /* A copy, which the stores cannot alias. */                                    \
        for (size_t i = 0; i < count; i++) {                                                                           \
            char *out = slots + i * PRINT_ROOM;                                                                        \
            const __auto_type value = column.array[first + i];                                                         \
            out_sizes[i] = (uint8_t)((call)-out);                                                                      \
        }                                                                                                              \
    }

DEFINE_PRINTER(print_booleans, integers, print_boolean(out, value))
DEFINE_PRINTER(print_integers, integers, print_integer(out, value))
DEFINE_PRINTER(print_decimals, integers, print_decimal(out, value, column.type.scale))
DEFINE_PRINTER(print_wide_decimals, wides, print_wide_decimal(out, value, column.type.scale))
DEFINE_PRINTER(print_floats, reals, print_float(out, (float)value))
DEFINE_PRINTER(print_doubles, reals, print_double(out, value))
DEFINE_PRINTER(print_dates, integers, print_date(out, value))
DEFINE_PRINTER(print_timestamps, integers, print_timestamp(out, value))

ColumnPrinter column_printer(Type type)
{
    static const ColumnPrinter printers[] = {
        [TYPE_BOOLEAN] = print_booleans,     [TYPE_TINYINT] = print_integers,       [TYPE_SMALLINT] = print_integers,
        [TYPE_INT] = print_integers,         [TYPE_BIGINT] = print_integers,        [TYPE_FLOAT] = print_floats,
        [TYPE_DOUBLE] = print_doubles,       [TYPE_DECIMAL] = print_decimals,       [TYPE_DATE] = print_dates,
        [TYPE_TIMESTAMP] = print_timestamps, [TYPE_TIMESTAMPTZ] = print_timestamps,
    };
    return type_stored(type) == STORED_WIDE ? print_wide_decimals : printers[type.id];
}

char *column_value_to_string(const Column *column, size_t row)
{
    if (column->stored != STORED_BYTES) {
        char text[PRINT_ROOM];
        uint8_t size;
        column_printer(column->type)(column, row, 1, text, &size);
        return g_strndup(text, size);
    }
    size_t size;
    const char *bytes = column_bytes(column, row, &size);
    if (column->type.id != TYPE_BINARY)
        return g_strndup(bytes, size);
    char *hex = g_malloc(3 * size + 1);
    *print_hex(hex, bytes, size) = '\0';
    return hex;
}
