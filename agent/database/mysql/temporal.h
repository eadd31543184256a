#pragma once
#include "formats/value/calendar.h"
#include "formats/value/words.h"

/* Dates and times as prepared statements send them: parts at the end that are zero are left out. A value must be
 * followed by a window's slack. */

typedef struct {
    CivilDate date;
    unsigned hour, minute, second, micros;
} MyMoment;

/* Each returns false if the value is malformed. The date may still be one that does not exist. */
static inline bool my_load_moment(const char *data, size_t size, MyMoment *out)
{
    const uint8_t *bytes = (const uint8_t *)data;
    *out = (MyMoment){0};
    if (size >= 4)
        out->date = (CivilDate){bytes[0] | (unsigned)bytes[1] << 8, bytes[2], bytes[3]};
    if (size >= 7)
        *out = (MyMoment){out->date, bytes[4], bytes[5], bytes[6], size == 11 ? (unsigned)load_half_word(data + 7) : 0};
    return (size == 0 || size == 4 || size == 7 || size == 11) && out->hour < 24 && out->minute < 60 &&
           out->second < 60 && out->micros < MICROS_PER_SECOND;
}

static inline bool my_load_time(const char *data, size_t size, int64_t *out_micros)
{
    const uint8_t *bytes = (const uint8_t *)data;
    *out_micros = 0;
    if (size != 8 && size != 12)
        return size == 0;
    const int64_t days = (int64_t)load_half_word(data + 1);
    const int64_t micros = size == 12 ? (int64_t)load_half_word(data + 8) : 0;
    if (days > UINT16_MAX || bytes[6] >= 60 || bytes[7] >= 60 || micros >= MICROS_PER_SECOND)
        return false;
    const int64_t length = (((days * 24 + bytes[5]) * 60 + bytes[6]) * 60 + bytes[7]) * MICROS_PER_SECOND + micros;
    *out_micros = bytes[0] ? -length : length;
    return true;
}

/* These spell a value as the server does, zero dates included, and return the end. */
char *my_print_date(char *out, CivilDate date);
char *my_print_moment(char *out, MyMoment moment, unsigned fraction_digits);
