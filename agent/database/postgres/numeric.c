#include "agent/database/postgres/numeric.h"

#define NUMERIC_NAN 0xc000
#define NUMERIC_INFINITY 0xd000
#define NUMERIC_MINUS_INFINITY 0xf000

static bool is_whole(const char *data, size_t size)
{
    return size >= NUMERIC_HEADER_BYTES && size == NUMERIC_HEADER_BYTES + 2 * (size_t)load_big_16(data);
}

/* The digit that multiplies 10,000 to the given power. */
static unsigned digit_at(const char *data, int power)
{
    const int index = (int16_t)load_big_16(data + 2) - power;
    return index >= 0 && index < load_big_16(data) ? load_big_16(data + NUMERIC_HEADER_BYTES + 2 * index) : 0;
}

bool numeric_to_wide(const char *data, size_t size, Type type, Int128 *out_unscaled)
{
    if (!is_whole(data, size) || (load_big_16(data + 4) & ~NUMERIC_NEGATIVE))
        return false;
    const int weight = (int16_t)load_big_16(data + 2);
    const int last_power = MIN(weight + 1 - load_big_16(data), -((type.scale + 3) / 4));
    Int128 unscaled = 0;
    for (int power = weight; power >= last_power; power--) {
        /* Of this digit's four places, the first `spare` lie above the precision and those after `kept` below the
         * scale. Both must hold zeros. */
        const int spare = CLAMP(4 * power + 4 - (type.precision - type.scale), 0, 4);
        const int kept = CLAMP(4 * power + 4 + type.scale, 0, 4);
        const unsigned digit = digit_at(data, power);
        if (digit >= powers_of_ten[4 - spare] || (kept < 4 && digit % powers_of_ten[4 - kept] != 0))
            return false;
        unscaled = unscaled * powers_of_ten[kept] + (kept < 4 ? digit / powers_of_ten[4 - kept] : digit);
    }
    *out_unscaled = load_big_16(data + 4) ? -unscaled : unscaled;
    return true;
}

char *numeric_to_text(const char *data, size_t size)
{
    if (!is_whole(data, size))
        return NULL;
    const unsigned sign = load_big_16(data + 4);
    if (sign == NUMERIC_NAN)
        return g_strdup("NaN");
    if (sign == NUMERIC_INFINITY || sign == NUMERIC_MINUS_INFINITY)
        return g_strdup(sign == NUMERIC_INFINITY ? "Infinity" : "-Infinity");
    if (sign & ~NUMERIC_NEGATIVE)
        return NULL;

    GString *text = g_string_new(sign ? "-" : "");
    const int first_power = MAX((int16_t)load_big_16(data + 2), 0);
    for (int power = first_power; power >= 0; power--)
        g_string_append_printf(text, power == first_power ? "%u" : "%04u", digit_at(data, power));
    const int scale = load_big_16(data + 6);
    const size_t length = text->len + (scale > 0) + (size_t)scale;
    g_string_append_c(text, '.');
    for (int power = -1; text->len < length; power--)
        g_string_append_printf(text, "%04u", digit_at(data, power));
    return g_string_free(g_string_truncate(text, length), false);
}
