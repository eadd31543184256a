#include "agent/job/scalar.h"

#include "agent/job/calendar.h"
#include "agent/job/notation.h"
#include "agent/net/url.h"
#include "formats/excerpt.h"
#include "formats/format.h"
#include "formats/suggest.h"

#include <stdlib.h>

static const char *const true_words[] = {"true", "yes", "on", NULL};
static const char *const false_words[] = {"false", "no", "off", NULL};

static bool is_one_of(const char *text, const char *const *words)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    return g_strv_contains(words, lower);
}

/* Says what the value should have been, showing its start. */
static bool wrong_value(const Node *node, const char *hint, GError **error)
{
    g_autofree char *expected = scalar_describe(node->option);
    g_autofree char *start = excerpt(node->text, 40, "");
    return fail(error, ERROR_FATAL, "'%s' must be %s, not '%s'\nhint: %s", node->option->key, expected,
                g_strdelimit(start, "\r\n", ' '), hint);
}

static bool check_filled(Node *node, GError **error)
{
    if (node->text[strspn(node->text, " \t\r\n")])
        return true;
    return fail(error, ERROR_FATAL, "'%s' is empty\nhint: give it a value, or remove the key", node->option->key);
}

static bool check_line(Node *node, GError **error)
{
    if (g_str_has_suffix(node->text, "\n")) /* From a block: "key: |". */
        g_strchomp(node->text);
    if (!check_filled(node, error))
        return false;
    for (const char *c = node->text; *c; c++) {
        if (g_ascii_iscntrl(*c))
            return fail(error, ERROR_FATAL,
                        "'%s' holds a line break or control character\n"
                        "hint: write it on one line, in single quotes if it has a backslash",
                        node->option->key);
    }
    return true;
}

static bool check_sql(Node *node, GError **error)
{
    bool in_string = false;
    for (const char *c = node->text; node->folded && *c; c++) {
        in_string ^= *c == '\'';
        if (!in_string && c[0] == '-' && c[1] == '-')
            return fail(error, ERROR_FATAL,
                        "YAML joins the lines of '%s', so its '--' comment would hide the SQL after it\n"
                        "hint: write '%s: |', which keeps the lines apart",
                        node->option->key, node->option->key);
    }
    return check_filled(node, error);
}

static bool check_variable_name(Node *node, GError **error)
{
    return variable_name_is_valid(node->text) ||
           fail(error, ERROR_FATAL,
                "'%s' must be the name of an environment variable\nhint: write the name alone, such as DB_PASSWORD",
                node->option->key);
}

/* Makes the text from `offset` on absolute. ".." is left to the system, which knows about links. */
static void make_absolute(Node *node, size_t offset)
{
    const char *path = node->text + offset;
    if (g_path_is_absolute(path))
        return;
    const bool at_home = g_str_has_prefix(path, "~/");
    g_autofree char *folder = at_home ? g_strdup(g_get_home_dir()) : g_path_get_dirname(node->file);
    g_autofree char *real_folder = realpath(folder, NULL);
    g_autofree char *absolute = g_build_filename(real_folder ? real_folder : folder, path + (at_home ? 2 : 0), NULL);
    node_set_text(node, g_strdup_printf("%.*s%s", (int)offset, node->text, absolute));
}

static bool check_input_path(Node *node, GError **error)
{
    if (!check_line(node, error))
        return false;
    if (!path_is_url(node->text))
        make_absolute(node, 0);
    return true;
}

static bool check_database_url(Node *node, GError **error)
{
    if (!check_line(node, error))
        return false;
    size_t offset = g_ascii_strncasecmp(node->text, "jdbc:", strlen("jdbc:")) == 0 ? strlen("jdbc:") : 0;
    if (g_ascii_strncasecmp(node->text + offset, "sqlite:", strlen("sqlite:")) != 0)
        return true;
    offset += strlen("sqlite:");
    if (node->text[offset] && node->text[offset] != ':') /* Not a path: sqlite::memory: */
        make_absolute(node, offset);
    return true;
}

static bool check_number(Node *node, GError **error)
{
    const Option *option = node->option;
    if (node->text[0] == '0' && g_ascii_isdigit(node->text[1]))
        return wrong_value(node, "drop the leading zero, which some readers take for octal", error);
    return g_ascii_string_to_unsigned(node->text, 10, option->minimum, option->maximum, &node->number, NULL) ||
           wrong_value(node, "write a number in that range, in digits alone", error);
}

static bool check_duration(Node *node, GError **error)
{
    return notation_read_duration(node->text, &node->number) ||
           wrong_value(node, "write a whole number, then s, m, h or d", error);
}

static bool check_calendar(Node *node, GError **error)
{
    return calendar_is_event(g_strstrip(node->text)) ||
           wrong_value(node, "write 'daily', '02:30', 'Mon..Fri 06:00', or '*:0/15' for every 15 minutes", error);
}

static bool check_time_zone(Node *node, GError **error)
{
    return calendar_is_zone(node->text) || wrong_value(node, "'timedatectl list-timezones' lists them", error);
}

static bool check_size(Node *node, GError **error)
{
    return notation_read_size(node->text, &node->number) ||
           wrong_value(node, "write a whole number, then MB or GB", error);
}

static bool check_type(Node *node, GError **error)
{
    Type type;
    return type_from_string(node->text, &type, error);
}

static bool check_class_name(Node *node, GError **error)
{
    const char *pattern = "^(?!org\\.apache\\.hadoop\\.)(([\\pL_$][\\pL\\pN_$]*)\\.)*((?2)|\\*)\\z";
    return (strlen(node->text) < RECORD_CLASS_SIZE && g_regex_match_simple(pattern, node->text, 0, 0)) ||
           wrong_value(node, "write the one that Sqoop generated, such as 'orders' or 'com.example.Orders'", error);
}

static bool check_boolean(Node *node, GError **error)
{
    node->number = is_one_of(node->text, true_words);
    return node->number || is_one_of(node->text, false_words) || wrong_value(node, "write 'true' or 'false'", error);
}

static bool check_choice(Node *node, GError **error)
{
    const char *const *choices = node->option->choices;
    for (size_t i = 0; choices[i]; i++) {
        if (g_ascii_strcasecmp(node->text, choices[i]) == 0) {
            node->number = i + 1;
            return true;
        }
    }
    const char *nearest = suggest_name(node->text, choices);
    g_autofree char *hint = nearest ? g_strdup_printf("did you mean '%s'?", nearest) : g_strdup("pick one of those");
    return wrong_value(node, hint, error);
}

/* Leaves the one character as the text, or nothing for none. */
static bool check_character(Node *node, GError **error)
{
    const bool may_be_none = node->option->kind == SCALAR_CHARACTER_OR_NONE;
    const bool none = !*node->text || g_ascii_strcasecmp(node->text, "none") == 0 || is_one_of(node->text, false_words);
    const int character = none ? 0 : notation_read_character(node->text);
    if (character < 0 || (character == 0 && !may_be_none))
        return wrong_value(node, "write it in quotes, such as '|', or by its code, such as '\\t' or '\\001'", error);
    if (node->plain && g_ascii_isdigit(node->text[0]))
        return wrong_value(node, "write a code with a backslash, such as '\\001', or put the digit in quotes", error);
    node_set_text(node, g_strnfill(1, (char)character));
    return true;
}

static bool check_marker(Node *node, GError **error)
{
    const char *key = node->option->key;
    if (strlen(node->text) >= TEXT_MARKER_SIZE)
        return fail(error, ERROR_FATAL, "'%s' is longer than %d bytes\nhint: shorten it", key, TEXT_MARKER_SIZE - 1);
    if (g_str_equal(node->text, "\xc2\x85"))
        return fail(error, ERROR_FATAL,
                    "'%s' is a control character: YAML reads \"\\N\" as U+0085\nhint: write '\\N' in single quotes",
                    key);
    if (g_str_equal(node->text, "\\\\N"))
        return fail(error, ERROR_FATAL,
                    "'%s' has two backslashes, as Sqoop's flag needed\nhint: write '\\N' in single quotes", key);
    return true;
}

static bool check_replacement(Node *node, GError **error)
{
    if (node->plain && (is_one_of(node->text, true_words) || is_one_of(node->text, false_words)))
        return wrong_value(node, "write ' ' to put a space for each, or '' to drop them; leave it out to keep them",
                           error);
    return check_marker(node, error);
}

static const struct {
    bool (*check)(Node *node, GError **error);
    const char *description;
} kinds[] = {
    [SCALAR_TEXT] = {check_line, "text"},
    [SCALAR_SQL] = {check_sql, "SQL"},
    [SCALAR_COMMAND] = {check_filled, "a command"},
    [SCALAR_VARIABLE_NAME] = {check_variable_name, "a name"},
    [SCALAR_INPUT_PATH] = {check_input_path, "a path or URL"},
    [SCALAR_DATABASE_URL] = {check_database_url, "a URL"},
    [SCALAR_NUMBER] = {check_number, NULL},
    [SCALAR_DURATION] = {check_duration, "a time such as '90s' or '2h'"},
    [SCALAR_SIZE] = {check_size, "a size such as '256MB'"},
    [SCALAR_CALENDAR] = {check_calendar, "a systemd calendar event"},
    [SCALAR_TIME_ZONE] = {check_time_zone, "a zone such as 'Europe/Paris'"},
    [SCALAR_TYPE] = {check_type, "a type"},
    [SCALAR_CLASS_NAME] = {check_class_name, "the name of a Java class"},
    [SCALAR_BOOLEAN] = {check_boolean, "true or false"},
    [SCALAR_CHOICE] = {check_choice, NULL},
    [SCALAR_CHARACTER] = {check_character, "one ASCII character"},
    [SCALAR_CHARACTER_OR_NONE] = {check_character, "one ASCII character or 'none'"},
    [SCALAR_NULL_MARKER] = {check_marker, "text"},
    [SCALAR_REPLACEMENT] = {check_replacement, "the text to put instead"},
};

char *scalar_describe(const Option *option)
{
    if (option->kind == SCALAR_NUMBER)
        return g_strdup_printf("a whole number from %u to %u", option->minimum, option->maximum);
    return option->choices ? join_alternatives(option->choices) : g_strdup(kinds[option->kind].description);
}

/* Catches what YAML read in another way than the writer meant. */
static bool check_spelling(const Node *node, GError **error)
{
    const char *key = node->option->key;
    const ScalarKind kind = node->option->kind;
    const bool is_character = kind == SCALAR_CHARACTER || kind == SCALAR_CHARACTER_OR_NONE;
    if (node_is_null(node) && !(kind == SCALAR_NULL_MARKER && *node->text))
        return fail(
            error, ERROR_FATAL,
            "'%s' has no value\nhint: give it one, or remove the key; '', '|', '#' and 'null' need their quotes", key);
    /* YAML reads "\001" as a NUL and two digits. */
    if (node->had_nul && !is_character)
        return fail(error, ERROR_FATAL, "'%s' holds a NUL character\nhint: use single quotes around a backslash", key);
    const gunichar first = g_utf8_get_char(node->text);
    if (node->plain && first >= 0x2018 && first <= 0x201f)
        return fail(error, ERROR_FATAL, "'%s' is in typographic quotes\nhint: type straight ones: ' or \"", key);
    if (node->plain && *node->text && (first == 0xa0 || g_str_has_suffix(node->text, "\xc2\xa0")))
        return fail(error, ERROR_FATAL, "'%s' has a no-break space beside its value\nhint: delete it", key);
    if (node->plain && g_regex_match_simple("^[a-z-]+:\xc2\xa0", node->text, 0, 0))
        return fail(error, ERROR_FATAL, "a key under '%s' has a no-break space after its colon\nhint: type a plain one",
                    key);
    /* Expanding this would put the password where a name is expected, and so into messages. */
    if (kind == SCALAR_VARIABLE_NAME && g_regex_match_simple("^\\$\\{[^}]*\\}$", node->text, 0, 0))
        return fail(error, ERROR_FATAL, "'%s' takes a variable's name, not its value\nhint: remove the ${ and }", key);
    return true;
}

bool scalar_check(Node *node, Variables *variables, GError **error)
{
    if (!check_spelling(node, error))
        return false;
    const ScalarKind kind = node->option->kind;
    char *expanded = kind == SCALAR_COMMAND ? variables_assign_for_shell(variables, node->text)
                                            : variables_expand(variables, node->text, error);
    if (!expanded)
        return false;
    node_set_text(node, expanded);
    return kinds[kind].check(node, error);
}
