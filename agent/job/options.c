#include "agent/job/options.h"

#include "formats/format.h"

#define FORMAT_AS_NAME(ID, name) #name,
static const char *const format_names[] = {FORMATS(FORMAT_AS_NAME) NULL};

#define TYPE_TEXT .kind = SCALAR_TEXT
#define TYPE_SQL .kind = SCALAR_SQL
#define TYPE_COMMAND .kind = SCALAR_COMMAND
#define TYPE_VARIABLE_NAME .kind = SCALAR_VARIABLE_NAME
#define TYPE_CLASS_NAME .kind = SCALAR_CLASS_NAME
#define TYPE_INPUT_PATH .kind = SCALAR_INPUT_PATH
#define TYPE_DATABASE_URL .kind = SCALAR_DATABASE_URL
#define TYPE_NUMBER(low, high) .kind = SCALAR_NUMBER, .minimum = (low), .maximum = (high)
#define TYPE_DURATION .kind = SCALAR_DURATION
#define TYPE_OPTIONAL_DURATION .kind = SCALAR_DURATION
#define TYPE_SIZE .kind = SCALAR_SIZE
#define TYPE_CALENDAR .kind = SCALAR_CALENDAR
#define TYPE_TIME_ZONE .kind = SCALAR_TIME_ZONE
#define TYPE_BOOLEAN .kind = SCALAR_BOOLEAN
#define TYPE_OPTIONAL_BOOLEAN .kind = SCALAR_BOOLEAN
#define TYPE_CHOICE(...) .kind = SCALAR_CHOICE, .choices = NAMES(__VA_ARGS__)
#define TYPE_FORMAT .kind = SCALAR_CHOICE, .choices = format_names
#define TYPE_CHARACTER .kind = SCALAR_CHARACTER
#define TYPE_CHARACTER_OR_NONE .kind = SCALAR_CHARACTER_OR_NONE
#define TYPE_NULL_MARKER .kind = SCALAR_NULL_MARKER
#define TYPE_REPLACEMENT .kind = SCALAR_REPLACEMENT
#define TYPE_LIST .shape = SHAPE_LIST, .kind = SCALAR_TEXT
#define TYPE_SQL_LIST .shape = SHAPE_LIST, .kind = SCALAR_SQL
#define TYPE_PAIRS(value_kind) .shape = SHAPE_PAIRS, .kind = (value_kind)
#define TYPE_MAPPING(name, Struct) .shape = SHAPE_MAPPING, .section = &name##_section
#define TYPE_SOURCE .shape = SHAPE_SOURCE, .section = &source_section
#define TYPE_DEFAULTS(name) .shape = SHAPE_DEFAULTS, .section = &name##_section
#define TYPE_NAMED(name) .shape = SHAPE_NAMED, .section = &name##_section

// clang-format off
#define SECTION(name) static const Rule name##_rules[] = {
#define OPTION(...)
#define AT_MOST_ONE(hint, ...) {true, hint, NAMES(__VA_ARGS__)},
#define AT_LEAST_ONE(hint, ...) {false, hint, NAMES(__VA_ARGS__)},
#define END_SECTION(name) {0}};
#include "agent/job/options.def"

#define SECTION(name) static const Option name##_options[] = {
#define OPTION(Struct, member, key, flags, type, fallback, help) {key, flags, fallback, help, TYPE_##type},
#define AT_MOST_ONE(...)
#define AT_LEAST_ONE(...)
#define END_SECTION(name) {0}}; const Section name##_section = {#name, name##_options, name##_rules};
#include "agent/job/options.def"
// clang-format on

const Option *section_find(const Section *self, const char *key)
{
    g_autofree char *standard = g_strdelimit(g_ascii_strdown(key, -1), "_ ", '-');
    for (const Option *option = self->options; option->key; option++) {
        if (g_str_equal(option->key, standard))
            return option;
    }
    return NULL;
}

char *join_alternatives(const char *const *names)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; names[i]; i++)
        g_string_append_printf(text, "%s'%s'", i == 0 ? "" : names[i + 1] ? ", " : " or ", names[i]);
    return g_string_free(text, false);
}
