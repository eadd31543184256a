#include "formats/parquet/read/convert.h"
#include "formats/value/calendar.h"
#include "formats/value/print.h"

#define NANOS_PER_MICRO 1000
#define NANOS_PER_SECOND (NANOS_PER_MICRO * MICROS_PER_SECOND)
#define NANOS_PER_DAY (NANOS_PER_MICRO * MICROS_PER_DAY)
#define TEXT_ROOM (2 * PRINT_ROOM)

#define UNSURE " (uncertain calendar or zone)"

static void restore_date(const FileColumn *self, const Rows *rows, size_t i)
{
    int64_t *day = &rows->column->integers[rows->first + i];
    if (reckoning_restore_day(&self->reckoning, day))
        return;
    char text[TEXT_ROOM];
    rows_reject(rows, i, text,
                day_in_range(*day) ? stpcpy(print_date(text, *day), UNSURE)
                                   : stpcpy(print_integer(text, *day), " days from 1970"));
}

void convert_dates(const FileColumn *self, const RawValues *raw, const Rows *rows)
{
    convert_words(self, raw, rows);
    const int64_t first_plain = reckoning_first_plain_day(&self->reckoning);
    for (size_t i = 0, count = rows->count; i < count; i++) {
        if (G_UNLIKELY(raw->numbers[i] < first_plain || raw->numbers[i] > LAST_DAY))
            restore_date(self, rows, i);
    }
}

/* Replaces any fraction of the clock that was just printed. */
static char *put_nanos(char *text, char *end, int64_t nanos)
{
    char *point = memchr(text, '.', (size_t)(end - text));
    end = point ? point : end;
    return end + g_snprintf(end, PRINT_ROOM, ".%09" G_GINT64_FORMAT, nanos);
}

static char *spell_time(const FileColumn *self, const RawValues *raw, const Rows *rows, size_t i, char *out)
{
    const int64_t value = raw->numbers[i];
    if (value < 0 || value > NANOS_PER_DAY / self->unit_nanos) {
        rows_reject(rows, i, out, stpcpy(print_integer(out, value), ", which is not a time of day"));
        return out;
    }
    const int64_t nanos = value * self->unit_nanos;
    char *end = print_time(out, nanos / NANOS_PER_MICRO);
    if (nanos % NANOS_PER_MICRO == 0)
        return end;
    rows_reject(rows, i, out, put_nanos(out, end, nanos % NANOS_PER_SECOND));
    return out;
}

void convert_times(const FileColumn *self, const RawValues *raw, const Rows *rows)
{
    rows_spell(self, raw, rows, spell_time, TEXT_ROOM);
}

/* The slow way, which takes any value. */
static void restore_timestamp(const FileColumn *self, Int128 nanos, const Rows *rows, size_t i)
{
    const int64_t below_micro = (int64_t)(nanos % NANOS_PER_MICRO + NANOS_PER_MICRO) % NANOS_PER_MICRO;
    const Int128 wide_micros = (nanos - below_micro) / NANOS_PER_MICRO;
    int64_t micros = (int64_t)CLAMP(wide_micros, INT64_MIN, INT64_MAX);
    const bool restored = reckoning_restore_timestamp(&self->reckoning, &micros);
    const bool is_null = !column_is_valid(rows->column, rows->first + i);
    rows->column->integers[rows->first + i] = is_null ? 0 : micros;
    if (is_null || (restored && below_micro == 0))
        return;

    char text[TEXT_ROOM];
    if (!timestamp_in_range(micros)) {
        rows_reject(rows, i, text, stpcpy(print_wide_decimal(text, nanos, 9), " seconds from 1970"));
        return;
    }
    char *end = print_timestamp(text, micros);
    const int64_t in_second = (micros - FIRST_DAY * MICROS_PER_DAY) % MICROS_PER_SECOND;
    if (below_micro != 0)
        end = put_nanos(text, end, in_second * NANOS_PER_MICRO + below_micro);
    rows_reject(rows, i, text, restored ? end : stpcpy(end, UNSURE));
}

void convert_timestamps(const FileColumn *self, const RawValues *raw, const Rows *rows)
{
    const int64_t first_plain = reckoning_first_plain_day(&self->reckoning) * MICROS_PER_DAY;
    const int64_t unit_micros = self->unit_nanos / NANOS_PER_MICRO;
    int64_t *out = rows->column->integers + rows->first;
    for (size_t i = 0, count = rows->count; i < count; i++) {
        const int64_t value = raw->numbers[i];
        int64_t micros = value / NANOS_PER_MICRO;
        const bool exact =
            unit_micros ? !__builtin_mul_overflow(value, unit_micros, &micros) : value % NANOS_PER_MICRO == 0;
        if (G_LIKELY(exact && micros >= first_plain && timestamp_in_range(micros)))
            out[i] = micros;
        else
            restore_timestamp(self, (Int128)value * self->unit_nanos, rows, i);
    }
}

/* Spark counts microseconds from Julian day 0 in 64 bits, which wraps around after the year 287,000. */
static Int128 unwrapped(Int128 nanos)
{
    return nanos / NANOS_PER_MICRO < INT64_MIN ? nanos + ((Int128)NANOS_PER_MICRO << 64) : nanos;
}

void convert_int96(const FileColumn *self, const RawValues *raw, const Rows *rows)
{
    const int64_t first_plain = reckoning_first_plain_day(&self->reckoning);
    int64_t *out = rows->column->integers + rows->first;
    for (size_t i = 0, count = rows->count; i < count; i++) {
        int64_t nanos;
        int32_t julian_day;
        memcpy(&nanos, raw->slices[i].at, sizeof nanos);
        memcpy(&julian_day, raw->slices[i].at + sizeof nanos, sizeof julian_day);
        const int64_t day = (int64_t)julian_day - JULIAN_DAY_OF_1970;
        if (raw->slices[i].left == 0)
            out[i] = 0;
        else if (day >= first_plain && day <= LAST_DAY && (uint64_t)nanos < NANOS_PER_DAY &&
                 nanos % NANOS_PER_MICRO == 0)
            out[i] = day * MICROS_PER_DAY + nanos / NANOS_PER_MICRO;
        else
            restore_timestamp(self, unwrapped((Int128)day * NANOS_PER_DAY + nanos), rows, i);
    }
}
