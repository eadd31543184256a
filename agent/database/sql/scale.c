#include "agent/database/sql/scale.h"

#include "agent/database/sql/select.h"

#include <string.h>

#define MAX_DIGITS 36
#define STRING_DIGITS 16

/* In this order under nearly every collation. */
static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyz";

static unsigned string_base(Type type)
{
    return type.id == TYPE_BINARY ? 16 : 36;
}

/* Keeps the whole part. */
static bool parse_number(const char *text, Int128 *out_position)
{
    const char *at = text + (*text == '-');
    const size_t length = strspn(at, "0123456789");
    if (length == 0 || length > MAX_DIGITS || (at[length] && at[length] != '.') || strpbrk(at, "eE"))
        return false;
    Int128 value = 0;
    for (size_t i = 0; i < length; i++)
        value = value * 10 + (at[i] - '0');
    *out_position = *text == '-' ? -value : value;
    return true;
}

/* Days for a date, else seconds. */
static bool parse_time(const char *text, Type type, Int128 *out_position)
{
    g_autofree char *whole = g_strconcat(text, strchr(text, ':') ? "" : " 00:00:00", NULL);
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(whole, utc);
    if (time)
        *out_position = g_date_time_to_unix(time) / (type.id == TYPE_DATE ? 86400 : 1);
    return time;
}

static void span_strings(Scale *self, const char *low, const char *high)
{
    size_t shared = 0;
    while (low[shared] && low[shared] == high[shared] && (unsigned char)low[shared] < 0x80)
        shared++;
    self->prefix = g_strndup(low, self->type.id == TYPE_BINARY ? shared / 2 * 2 : shared);
    self->high = 1;
    for (int i = 0; i < STRING_DIGITS; i++)
        self->high *= string_base(self->type);
    self->high--;
}

bool scale_init(Scale *self, Type type, const char *low, const char *high)
{
    *self = (Scale){.type = type};
    if (!low || !high || type.id == TYPE_BOOLEAN || type.id == TYPE_TIME)
        return false;
    if (type.id == TYPE_STRING || type.id == TYPE_BINARY) {
        span_strings(self, low, high);
        return true;
    }
    const bool parsed = type.id <= TYPE_DECIMAL
                            ? parse_number(low, &self->low) && parse_number(high, &self->high)
                            : parse_time(low, type, &self->low) && parse_time(high, type, &self->high);
    return parsed && self->low <= self->high;
}

void scale_clear(Scale *self)
{
    g_clear_pointer(&self->prefix, g_free);
}

static char *spell_digits(const char *prefix, Int128 value, unsigned base, size_t width)
{
    GString *text = g_string_new(NULL);
    for (; value > 0 || text->len < width; value /= base)
        g_string_prepend_c(text, digits[value % base]);
    return g_string_free(g_string_prepend(text, prefix), false);
}

static char *spell(const Scale *self, Int128 position)
{
    if (self->prefix)
        return spell_digits(self->prefix, position, string_base(self->type), STRING_DIGITS);
    if (self->type.id <= TYPE_DECIMAL)
        return spell_digits(position < 0 ? "-" : "", ABS(position), 10, 1);
    const bool is_date = self->type.id == TYPE_DATE;
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc((int64_t)position * (is_date ? 86400 : 1));
    /* GLib does not pad a year. */
    g_autofree char *rest = time ? g_date_time_format(time, is_date ? "%m-%d" : "%m-%d %H:%M:%S") : NULL;
    return rest ? g_strdup_printf("%04d-%s", g_date_time_get_year(time), rest) : NULL;
}

char *scale_literal(const Scale *self, const Dialect *dialect, Int128 position)
{
    g_autofree char *text = spell(self, position);
    if (!text)
        return NULL;
    return self->type.id == TYPE_BINARY ? g_strdup_printf("X'%s'", text) : quote_value(dialect, text, self->type);
}
