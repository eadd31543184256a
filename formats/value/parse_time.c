#include "formats/value/calendar.h"
#include "formats/value/numeral.h"
#include "formats/value/parse.h"
#include "formats/value/parsers.h"
#include "formats/value/powers.h"
#include "formats/value/print.h"
#include "formats/value/words.h"

#define DATE_SIZE 10
#define MICRO_DIGITS 6
#define MAX_HOUR_DIGITS 9

/* Text still to be read. Each take_ function moves past what it accepts. */
typedef struct {
    const char *at;
    const char *end;
} Cursor;

static inline bool take_char(Cursor *cursor, char wanted)
{
    const bool found = cursor->at < cursor->end && *cursor->at == wanted;
    cursor->at += found;
    return found;
}

static inline bool at_digit(const Cursor *cursor)
{
    return cursor->at < cursor->end && is_digit(*cursor->at);
}

/* Two digits that make less than `limit`, added to `total` in the given unit. */
static inline bool take_pair(Cursor *cursor, int limit, int64_t unit, int64_t *total)
{
    if (cursor->end - cursor->at < 2 || !is_digit(cursor->at[0]) || !is_digit(cursor->at[1]))
        return false;
    const int value = (cursor->at[0] - '0') * 10 + (cursor->at[1] - '0');
    cursor->at += 2;
    *total += value * unit;
    return value < limit;
}

static inline bool take_minutes(Cursor *cursor, int64_t *micros)
{
    return take_pair(cursor, 60, 60 * MICROS_PER_SECOND, micros);
}

static inline bool take_hours(Cursor *cursor, int64_t *micros)
{
    return take_pair(cursor, 24, 3600 * MICROS_PER_SECOND, micros);
}

/* SS[.f], where digits past `scale` must be zeros. */
static inline bool take_seconds(Cursor *cursor, unsigned scale, int64_t *micros)
{
    if (!take_pair(cursor, 60, MICROS_PER_SECOND, micros))
        return false;
    if (!take_char(cursor, '.'))
        return true;
    if (!at_digit(cursor))
        return false;
    for (unsigned place = 1; place <= MIN(scale, MICRO_DIGITS) && at_digit(cursor); place++)
        *micros += (*cursor->at++ - '0') * (int64_t)powers_of_ten[MICRO_DIGITS - place];
    while (take_char(cursor, '0'))
        continue;
    return !at_digit(cursor);
}

/* Z, or a sign and HH, HHMM, HH:MM or HH:MM:SS. SQL Server puts a space first. */
static bool take_zone(Cursor *cursor, int64_t *micros)
{
    if (take_char(cursor, 'Z'))
        return true;
    take_char(cursor, ' ');
    const bool west = take_char(cursor, '-');
    int64_t offset = 0;
    if (!(west || take_char(cursor, '+')) || !take_hours(cursor, &offset))
        return false;
    if ((take_char(cursor, ':') || at_digit(cursor)) && !take_minutes(cursor, &offset))
        return false;
    if (take_char(cursor, ':') && !take_seconds(cursor, 0, &offset))
        return false;
    *micros += west ? offset : -offset;
    return true;
}

/* All that follows a date, as the time from that date's midnight in UTC. */
static inline bool read_time_of_day(const char *text, size_t size, unsigned scale, int64_t *out_micros)
{
    Cursor cursor = {text + DATE_SIZE, text + size};
    *out_micros = 0;
    if (size == DATE_SIZE)
        return true;
    return (take_char(&cursor, ' ') || take_char(&cursor, 'T')) && take_hours(&cursor, out_micros) &&
           take_char(&cursor, ':') && take_minutes(&cursor, out_micros) &&
           (!take_char(&cursor, ':') || take_seconds(&cursor, scale, out_micros)) &&
           (cursor.at == cursor.end || (take_zone(&cursor, out_micros) && cursor.at == cursor.end));
}

static inline bool read_date(const char *text, size_t size, int64_t *out_days)
{
    if (size < DATE_SIZE)
        return false;
    const uint64_t start = load_word(text) ^ load_word("0000-00-");
    const uint64_t day = (load_word(text + 2) ^ EACH_BYTE('0')) >> 48;
    const uint64_t digits = (start & 0xffffffff) | (start >> 40 & 0xffff) << 32 | day << 48;
    const uint64_t pairs = digits * 10 + (digits >> 8);
    const CivilDate date = {(pairs & 0xff) * 100 + (pairs >> 16 & 0xff), pairs >> 32 & 0xff, pairs >> 48 & 0xff};
    if ((non_digits(digits) | (start & 0xff0000ff00000000)) || !civil_is_valid(date))
        return false;
    *out_days = days_from_civil(date);
    return true;
}

G_GNUC_NO_INLINE static bool ends_in_midnight(const char *text, size_t size)
{
    int64_t micros;
    return read_time_of_day(text, size, 0, &micros) && micros == 0;
}

bool parse_date(Column *column, size_t row, const char *text, size_t size)
{
    if (G_UNLIKELY(size > DATE_SIZE) && !ends_in_midnight(text, size))
        return false;
    return read_date(text, size, &column->integers[row]);
}

bool parse_timestamp(Column *column, size_t row, const char *text, size_t size)
{
    int64_t days, micros;
    if (!read_date(text, size, &days) || !read_time_of_day(text, size, column->type.scale, &micros))
        return false;
    micros += days * MICROS_PER_DAY;
    if (!timestamp_in_range(micros))
        return false;
    column->integers[row] = micros;
    return true;
}

bool time_to_micros(const char *text, size_t size, unsigned scale, int64_t *out_micros)
{
    Cursor cursor = {text, text + size};
    const bool negative = take_char(&cursor, '-');
    if (!at_digit(&cursor))
        return false;
    int64_t hours = 0;
    for (unsigned count = 0; count < MAX_HOUR_DIGITS && at_digit(&cursor); count++)
        hours = hours * 10 + (*cursor.at++ - '0');
    int64_t micros = hours * 3600 * MICROS_PER_SECOND;
    if (!take_char(&cursor, ':') || !take_minutes(&cursor, &micros) ||
        (take_char(&cursor, ':') && !take_seconds(&cursor, scale, &micros)) || cursor.at != cursor.end)
        return false;
    *out_micros = negative ? -micros : micros;
    return true;
}

bool parse_time(Column *column, size_t row, const char *text, size_t size)
{
    int64_t micros;
    if (!time_to_micros(text, size, column->type.scale, &micros))
        return false;
    column_end_bytes(column, row, print_time(buffer_reserve(&column->bytes, PRINT_ROOM), micros));
    return true;
}
