#include "agent/database/export/limits.h"

#include "agent/database/dialect.h"
#include "agent/database/export/dialect.h"
#include "agent/database/export/spelled.h"
#include "formats/arrange.h"
#include "formats/value/numeral.h"
#include "formats/value/powers.h"
#include "formats/value/print.h"

#include <math.h>
#include <string.h>

#define TOO_LONG "it is too long for the column"
#define ROUNDED "the server would round it"
#define PAIRED_DIGITS 40

/* The power of ten of the last digit that is not zero; INT64_MAX if there is none, or the text is no number. */
static int64_t last_digit_place(const char *text, size_t size)
{
    Numeral numeral;
    if (!numeral_read(text, size, &numeral) || numeral.digits == 0)
        return INT64_MAX;
    int64_t place = 0;
    size_t end = 0;
    while (end < size && g_ascii_tolower(text[end]) != 'e')
        end++;
    if (end < size) {
        g_autofree char *exponent = g_strndup(text + end + 1, size - end - 1);
        place = CLAMP(g_ascii_strtoll(exponent, NULL, 10), INT32_MIN, INT32_MAX);
    }
    const char *point = memchr(text, '.', end);
    place -= point ? text + end - point - 1 : 0;
    for (; text[end - 1] == '0' || text[end - 1] == '.'; end--)
        place += text[end - 1] == '0';
    return place;
}

static bool has_too_many_digits(const Limits *self, const char *text, size_t size)
{
    const int64_t last = last_digit_place(text, size);
    unsigned digits = 0;
    for (size_t i = 0, seen = 0; last != INT64_MAX && i < size && g_ascii_tolower(text[i]) != 'e'; i++) {
        seen += is_digit(text[i]) && (seen > 0 || text[i] != '0');
        digits = is_digit(text[i]) && text[i] != '0' ? (unsigned)seen : digits;
    }
    return digits + (self->max_digits == PAIRED_DIGITS && last % 2 != 0) > self->max_digits;
}

static bool is_rounded(const Limits *self, const Column *column, size_t row)
{
    char printed[PRINT_ROOM];
    uint8_t printed_size = 0;
    size_t size = 0;
    if (column->stored == STORED_BYTES) {
        const char *text = column_bytes(column, row, &size);
        for (; size > 0 && g_ascii_isspace(*text); size--)
            text++;
        while (size > 0 && g_ascii_isspace(text[size - 1]))
            size--;
        return last_digit_place(text, size) < -self->scale;
    }
    column_printer(column->type)(column, row, 1, printed, &printed_size);
    return last_digit_place(printed, printed_size) < -self->scale;
}

static bool has_more_digits(const Column *column, size_t row, unsigned digits)
{
    const Int128 unscaled = column->stored == STORED_WIDE ? column->wides[row] : column->integers[row];
    if (column->type.scale == 0 && unscaled == (int64_t)unscaled)
        return false; /* It is kept as an integer. */
    UInt128 rest = unscaled < 0 ? -(UInt128)unscaled : (UInt128)unscaled;
    while (rest >= powers_of_ten[digits] && rest % 10 == 0)
        rest /= 10;
    return rest >= powers_of_ten[digits];
}

void limits_read_fine(Limits *self, const Rows *rows, size_t row, size_t first)
{
    if (rows->schema->count <= first)
        return;
    const char *kind = rows_get(rows, row, first + 3);
    self->charset = g_intern_string(rows_get(rows, row, first));
    self->max_bytes = (uint64_t)MAX(rows_number(rows, row, first + 1), 0);
    self->max_digits = rows->schema->count > first + 4 ? (unsigned)rows_number(rows, row, first + 4) : 0;
    self->is_time = rows_get(rows, row, first + 2) != NULL;
    self->second_digits = (unsigned)rows_number(rows, row, first + 2);
    self->time_kind = g_strcmp0(kind, "ticks") == 0     ? TIME_IN_TICKS
                      : g_strcmp0(kind, "minutes") == 0 ? TIME_IN_MINUTES
                      : g_strcmp0(kind, "zone") == 0    ? TIME_WITH_ZONE
                                                        : TIME_PLAIN;
}

static const char *find_charset_fault(const Limits *self, const char *text, size_t size)
{
    size_t ascii = 0;
    while (ascii < size && (unsigned char)text[ascii] < 0x80)
        ascii++;
    if (ascii == size)
        return NULL;
    size_t bytes = size;
    if (g_str_equal(self->charset, "UTF-16LE")) {
        bytes = 0;
        for (size_t i = 0; i < size; i++)
            bytes += (unsigned char)text[i] >= 0xf0 ? 4 : (text[i] & 0xc0) != 0x80 ? 2 : 0;
    } else if (!g_str_equal(self->charset, "UTF-8")) {
        g_autofree char *converted = g_convert(text, (gssize)size, self->charset, "UTF-8", NULL, &bytes, NULL);
        if (!converted)
            return "the column's character set lacks one of its characters";
    }
    return self->max_bytes > 0 && bytes > self->max_bytes ? TOO_LONG : NULL;
}

/* For a time that goes as a string, since it has an offset or more than six digits. */
static const char *find_time_text_fault(const Limits *self, const char *text, size_t size)
{
    const bool has_date = size >= strlen("YYYY-MM-DD") && text[4] == '-' && text[7] == '-';
    if (!has_date && (size < strlen("HH:MM") || text[2] != ':'))
        return "it is not YYYY-MM-DD HH:MM:SS";
    const char *point = memchr(text, '.', size);
    const char *end = text + size;
    for (const char *digit = point ? point + 1 : end; digit < end && g_ascii_isdigit(*digit); digit++)
        if (digit - point > self->second_digits && *digit != '0')
            return ROUNDED;
    for (const char *at = text + (has_date ? strlen("YYYY-MM-DD") : 0); at < end; at++)
        if ((*at == '+' || *at == '-') && self->time_kind != TIME_WITH_ZONE)
            return "the column keeps no offset";
    return NULL;
}

static bool time_is_rounded(const Limits *self, int64_t micros)
{
    const int64_t hundredth = 10000;
    const int64_t past = (micros % hundredth + hundredth) % hundredth;
    if (self->time_kind == TIME_IN_TICKS)
        return past != 0 && past != 3000 && past != 7000;
    const int64_t step = self->time_kind == TIME_IN_MINUTES ? 60 * G_USEC_PER_SEC
                                                            : (int64_t)powers_of_ten[6 - MIN(self->second_digits, 6)];
    return micros % step != 0;
}

static const char *find_string_fault(const Limits *self, const ExportDialect *dialect, const Column *column, size_t row)
{
    size_t size = 0;
    const char *text = column_bytes(column, row, &size);
    if (dialect->refuses_nul && memchr(text, '\0', size))
        return "this database cannot hold the character NUL";
    if (self->max_digits > 0 && has_too_many_digits(self, text, size))
        return ROUNDED;
    const char *fault = self->charset   ? find_charset_fault(self, text, size)
                        : self->is_time ? find_time_text_fault(self, text, size)
                                        : NULL;
    if (fault)
        return fault;
    const uint64_t most = self->max_characters;
    return most > 0 && size > most && count_characters(text, size) > most ? TOO_LONG
                                                                          : spelled_find_fault(self, text, size);
}

const char *limits_find_fault(const Limits *self, const Dialect *dialect, const Column *column, size_t row)
{
    const ExportDialect *exporting = dialect->exporting;
    if (!column_is_valid(column, row))
        return self->replaces_null ? "the column takes no NULL, and the server would put its own value in its place"
                                   : NULL;
    if (self->rounds && is_rounded(self, column, row))
        return ROUNDED;
    if (exporting->takes_empty_for_null && column->stored == STORED_BYTES &&
        column->offsets[row + 1] == column->offsets[row])
        return "this database would store it as NULL";
    if (self->is_time && type_is_timestamp(column->type))
        return time_is_rounded(self, column->integers[row]) ? ROUNDED : NULL;
    if (column->type.id == TYPE_STRING)
        return find_string_fault(self, exporting, column, row);
    if (column->stored == STORED_REAL && !isfinite(column->reals[row]))
        return (isnan(column->reals[row]) ? exporting->holds_nan : exporting->holds_infinity)
                   ? NULL
                   : "this database cannot hold it";
    if (column->type.id == TYPE_DECIMAL && exporting->exact_digits > 0)
        return has_more_digits(column, row, exporting->exact_digits) ? ROUNDED : NULL;
    if (self->is_year && column->integers[row] > 0 && column->integers[row] < 100)
        return "the server would guess its century";
    return NULL;
}

bool limits_may_bind(const Limits *self, const Dialect *dialect, const Column *column, size_t row_count)
{
    const ExportDialect *exporting = dialect->exporting;
    if (self->is_generated)
        return false;
    if (self->rounds || self->max_digits > 0 || self->is_year || self->is_time || self->charset ||
        (exporting->takes_empty_for_null && column->stored == STORED_BYTES) ||
        (self->replaces_null && column->null_count > 0))
        return true;
    if (column->type.id != TYPE_STRING)
        return (column->stored == STORED_REAL && !(exporting->holds_nan && exporting->holds_infinity)) ||
               (column->type.id == TYPE_DECIMAL && exporting->exact_digits > 0);
    if (self->members || self->has_times || self->has_doubles)
        return true;
    uint32_t longest = 0;
    for (size_t row = 0; row < row_count; row++)
        longest = MAX(longest, column->offsets[row + 1] - column->offsets[row]);
    return (self->max_characters > 0 && longest > self->max_characters) ||
           (self->max_utf8_bytes > 0 && longest > self->max_utf8_bytes) ||
           (exporting->refuses_nul && longest > 0 && memchr(column->bytes.data, '\0', column->bytes.size));
}
