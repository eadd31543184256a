#include "agent/database/url_parameters.h"

#include "formats/suggest.h"

#include <string.h>

char *url_unescape(const char *start, const char *end, GError **error)
{
    char *text = g_uri_unescape_segment(start, end, NULL);
    if (!text)
        g_set_error(error, AGENT_ERROR, ERROR_FATAL,
                    "the source URL has a '%%' that starts no valid escape\nhint: write a percent sign as %%25");
    return text;
}

static bool refuse_unknown(const char *name, const UrlParameter *known, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (; known->name; known++)
        g_ptr_array_add(names, (char *)known->name);
    g_ptr_array_add(names, NULL);
    const char *meant = suggest_name(name, (const char *const *)names->pdata);
    if (meant)
        return fail(error, ERROR_FATAL, "URL parameter '%s' is not supported\nhint: did you mean '%s'?", name, meant);
    return fail(
        error, ERROR_FATAL,
        "URL parameter '%s' is not supported\nhint: remove it; docs/sources.md and docs/vendors.md list those that are",
        name);
}

static bool check_value(const UrlParameter *rule, const char *value, GError **error)
{
    g_autofree char *whole = g_strdup_printf("\\A(?:%s)\\z", rule->values);
    if (g_regex_match_simple(whole, value, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return true;
    g_autofree char *choices = g_strconcat("it takes ", rule->values, NULL);
    const char *usual = g_str_equal(rule->values, URL_NUMBER) ? "it takes a whole number" : choices;
    return fail(error, ERROR_FATAL, "URL parameter '%s' cannot be '%s'\nhint: %s", rule->name, value,
                rule->hint ? rule->hint : usual);
}

static bool add_value(const char *name, const char *value, const UrlParameter *known, GHashTable *parameters,
                      GError **error)
{
    const UrlParameter *rule = known;
    while (rule->name && g_ascii_strcasecmp(rule->name, name) != 0)
        rule++;
    if (!rule->name)
        return refuse_unknown(name, known, error);

    if (rule->values && !check_value(rule, value, error))
        return false;
    if (!rule->key)
        return true;
    g_autofree char *kept = rule->values ? g_ascii_strdown(value, -1) : g_strdup(value);
    const char *earlier = g_hash_table_lookup(parameters, rule->key);
    if (earlier && !g_str_equal(earlier, kept))
        return fail(error, ERROR_FATAL, "the source URL sets '%s' twice, to different values\nhint: keep one", name);
    url_parameters_set(parameters, rule->key, kept);
    return true;
}

static bool add_parameter(const char *pair, const UrlParameter *known, GHashTable *parameters, GError **error)
{
    /* What is not shaped like a name may be the rest of a password, so it is not shown. */
    const size_t name_size = strspn(pair, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-.");
    if (name_size == 0 || pair[name_size] != '=')
        return fail(error, ERROR_FATAL,
                    "a parameter of the source URL is not NAME=VALUE\nhint: write '&' in a value as %%26");
    g_autofree char *name = g_strndup(pair, name_size);
    g_autofree char *value = url_unescape(pair + name_size + 1, NULL, error);
    return value && add_value(name, value, known, parameters, error);
}

bool url_parameters_parse_properties(const char *text, const UrlParameter *known, GHashTable *parameters,
                                     GError **error)
{
    g_autoptr(GRegex) shape =
        g_regex_new("([\\w.]+)\\s*=\\s*+(?|(\\{)((?:[^}]++|\\}\\})*+)\\}\\s*|()((?!\\{)[^;]*))(?:;|$)",
                    G_REGEX_RAW | G_REGEX_ANCHORED, 0, NULL);
    while (*(text += strspn(text, "; \t\r\n"))) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(shape, text, 0, &match))
            return fail(error, ERROR_FATAL,
                        "a property of the source URL is not NAME=VALUE\n"
                        "hint: put a value that holds ';' in braces, and write '}' twice inside them");
        g_auto(GStrv) groups = g_match_info_fetch_all(match);
        g_autoptr(GString) value = g_string_new(*groups[2] ? groups[3] : g_strstrip(groups[3]));
        if (*groups[2])
            g_string_replace(value, "}}", "}", 0);
        if (!add_value(groups[1], value->str, known, parameters, error))
            return false;
        text += strlen(groups[0]);
    }
    return true;
}

bool url_parameters_parse(const char *query, const UrlParameter *known, GHashTable *parameters, GError **error)
{
    g_auto(GStrv) pairs = g_strsplit(query, "&", -1);
    for (char **pair = pairs; *pair; pair++) {
        if (**pair && !add_parameter(*pair, known, parameters, error))
            return false;
    }
    return true;
}

char *url_parameters_ignored(const char *query, const UrlParameter *known)
{
    g_auto(GStrv) pairs = g_strsplit(query, "&", -1);
    GString *names = g_string_new(NULL);
    for (char **pair = pairs; *pair; pair++) {
        *strchrnul(*pair, '=') = '\0';
        for (const UrlParameter *rule = known; rule->name; rule++)
            if (!rule->key && !rule->values && g_ascii_strcasecmp(rule->name, *pair) == 0)
                g_string_append_printf(names, "%s%s", names->len > 0 ? ", " : "", rule->name);
    }
    return g_string_free(names, names->len == 0);
}

const char *url_parameter(const Address *address, const char *key)
{
    return g_hash_table_lookup(address->parameters, key);
}

bool url_parameter_is(GHashTable *parameters, const char *key, const char *value)
{
    return g_strcmp0(g_hash_table_lookup(parameters, key), value) == 0;
}

char *url_parameters_take(GHashTable *parameters, const char *key)
{
    char *value = g_strdup(g_hash_table_lookup(parameters, key));
    g_hash_table_remove(parameters, key);
    return value;
}

void url_parameters_set(GHashTable *parameters, const char *key, const char *value)
{
    g_hash_table_insert(parameters, g_strdup(key), g_strdup(value));
}

unsigned url_parameters_number(GHashTable *parameters, const char *key, unsigned fallback)
{
    const char *digits = g_hash_table_lookup(parameters, key);
    const unsigned number = digits ? (unsigned)g_ascii_strtoull(digits, NULL, 10) : 0;
    return number ? number : fallback;
}
