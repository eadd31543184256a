#include "agent/job/notation.h"

typedef struct {
    const char *name;
    guint64 factor;
} Unit;

/* A whole number, then one of `units`, which end with an empty one. */
static bool parse_quantity(const char *text, const Unit *units, guint64 *out_number)
{
    const size_t digit_count = strspn(text, G_CSET_DIGITS);
    g_autofree char *digits = g_strndup(text, digit_count);
    const char *unit = text + digit_count + strspn(text + digit_count, " ");
    while (units->name && g_ascii_strcasecmp(unit, units->name) != 0)
        units++;
    if (!units->name || !g_ascii_string_to_unsigned(digits, 10, 0, 1000000, out_number, NULL))
        return false;
    *out_number *= units->factor;
    return true;
}

bool notation_read_duration(const char *text, guint64 *out_seconds)
{
    static const Unit units[] = {{"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}, {0}};
    return parse_quantity(text, units, out_seconds);
}

bool notation_read_size(const char *text, guint64 *out_bytes)
{
    static const Unit units[] = {{"MB", 1000000},
                                 {"M", 1000000},
                                 {"MiB", 1 << 20},
                                 {"GB", 1000000000},
                                 {"G", 1000000000},
                                 {"GiB", 1 << 30},
                                 {0}};
    return parse_quantity(text, units, out_bytes);
}

int notation_read_character(const char *text)
{
    static const struct {
        const char *name;
        char character;
    } names[] = {{"\\t", '\t'}, {"\\n", '\n'}, {"\\r", '\r'},  {"\\b", '\b'},  {"\\\\", '\\'}, {"\\\"", '"'},
                 {"\\'", '\''}, {"tab", '\t'}, {"space", ' '}, {"comma", ','}, {"pipe", '|'},  {"newline", '\n'}};
    static const struct {
        const char *prefix;
        unsigned base;
    } codes[] = {{"\\x", 16}, {"\\u", 16}, {"\\0x", 16}, {"\\", 8}};

    if (strlen(text) == 1)
        return text[0];
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if ((text[0] == '\\' ? strcmp : g_ascii_strcasecmp)(text, names[i].name) == 0)
            return names[i].character;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(codes); i++) {
        guint64 code = 0;
        if (g_str_has_prefix(text, codes[i].prefix) &&
            g_ascii_string_to_unsigned(text + strlen(codes[i].prefix), codes[i].base, 0, 127, &code, NULL))
            return (int)code;
    }
    return -1;
}
