#include "agent/cli/url_password.h"
#include "agent/net/redact.h"

static char *decode_percents(const char *text)
{
    char *decoded = g_uri_unescape_string(text, NULL);
    return decoded ? decoded : g_strdup(text);
}

static char *decode_braces(const char *text)
{
    if (*text != '{' || !g_str_has_suffix(text, "}"))
        return g_strdup(text);
    GString *inner = g_string_new_len(text + 1, (gssize)strlen(text) - 2);
    g_string_replace(inner, "}}", "}", 0);
    return g_string_free(inner, false);
}

static char *decode_quotes(const char *text)
{
    return *text == '"' && strlen(text) > 1 ? g_strndup(text + 1, strlen(text) - 2) : g_strdup(text);
}

char *url_take_password(const char *url, char **out_password)
{
    /* The match is cut out, and its group is the password. */
    static const struct {
        const char *pattern;
        char *(*decode)(const char *text);
    } shapes[] = {
        {"^(?:jdbc:)?oracle:\\w+:[^/@]+\\K/(\"[^\"]*\"|[^@]*)(?=@)", decode_quotes},
        {"^[\\w:]+://[^/?;:@]*\\K:([^/?;]*)(?=@)", decode_percents},
        {"^[^;]*\\?(?:.*&)?\\Kpassword=([^&]*)&", decode_percents},
        {"^[^;]*\\K[?&]password=([^&]*)$", decode_percents},
        {"; *(?:password|pwd) *=(\\{(?:[^}]|\\}\\})*\\}|[^;]*)", decode_braces},
    };
    *out_password = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        g_autoptr(GRegex) shape = g_regex_new(shapes[i].pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(shape, url, 0, &match))
            continue;
        g_autofree char *written = g_match_info_fetch(match, 1);
        g_autofree char *rest = g_regex_replace_literal(shape, url, -1, 0, "", 0, NULL);
        g_autofree char *second = NULL;
        *out_password = shapes[i].decode(written);
        redact_add(*out_password);
        return url_take_password(rest, &second);
    }
    return g_strdup(url);
}
