#include "agent/cli/sqoop/lines.h"
#include "agent/cli/sqoop/log.h"
#include "agent/cli/sqoop/translate.h"
#include "agent/cli/url_password.h"
#include "agent/database/address.h"
#include "agent/database/url_parameters.h"

void url_add_parameter(GString *url, const char *name, const char *value)
{
    if (strstr(url->str, "sqlserver:") || g_str_has_prefix(url->str, "odbc:")) {
        g_autoptr(GString) braced = g_string_new(value);
        g_string_replace(braced, "}", "}}", 0);
        g_string_append_printf(url, "%s%s={%s}", g_str_has_suffix(url->str, ";") ? "" : ";", name, braced->str);
        return;
    }
    g_string_append_printf(url, "%c%s=", strchr(url->str, '?') ? '&' : '?', name);
    g_string_append_uri_escaped(url, value, "/:,", false);
}

char *connection_url(const Flags *flags, GError **error)
{
    if (!flags_require(flags, "connect", error))
        return NULL;
    g_autoptr(GString) url = g_string_new(flags_get(flags, "connect"));
    const char *path = flags_get(flags, "connection-param-file");
    g_auto(GStrv) lines = path ? lines_read(path, error) : g_new0(char *, 1);
    if (!lines) {
        g_prefix_error(error, "--connection-param-file: ");
        return NULL;
    }
    for (char **line = lines; *line; line++) {
        char *name = g_strstrip(*line);
        if (!*name || strchr("#!", *name))
            continue;
        char *end = name + strcspn(name, "=: \t");
        const char *value = end + strspn(end, " \t");
        value += *value == '=' || *value == ':';
        g_autofree char *unescaped = java_unescape(value + strspn(value, " \t"));
        *end = '\0';
        url_add_parameter(url, name, unescaped);
    }
    return g_string_free(g_steal_pointer(&url), false);
}

/* A job file's paths start at its own folder. */
static char *make_sqlite_path_absolute(const char *url)
{
    const char *path = url + (g_str_has_prefix(url, "jdbc:") ? strlen("jdbc:") : 0);
    if (!g_str_has_prefix(path, "sqlite:") || strchr("/:~", path[strlen("sqlite:")]))
        return g_strdup(url);
    path += strlen("sqlite:");
    g_autofree char *folder = g_get_current_dir();
    return g_strdup_printf("%.*s%s/%s", (int)(path - url), url, folder, path);
}

static bool check_classes(const Flags *flags, GError **error)
{
    static const char *const names[] = {"connection-manager", "validator", "validation-threshold",
                                        "validation-failurehandler"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *name = flags_get(flags, names[i]);
        if (name && !g_regex_match_simple("^(org\\.apache|com\\.cloudera)\\.sqoop\\.(?!.*LogOnFailure)", name, 0, 0))
            return fail(error, ERROR_FATAL,
                        "--%s %s is not supported: Java classes cannot be loaded\nhint: remove it; %s", names[i], name,
                        i == 0 ? "the URL picks the driver" : "--validate alone fails on any difference");
    }
    return true;
}

bool translate_source(const Flags *flags, Draft *draft, GError **error)
{
    g_autofree char *given = connection_url(flags, error);
    if (!given || !check_classes(flags, error) ||
        !flags_exclude(flags, "password-file password-alias", "password P", "keep the one that has the password",
                       error))
        return false;
    g_autofree char *password = NULL;
    g_autofree char *without_password = url_take_password(given, &password);
    g_autofree char *url = make_sqlite_path_absolute(without_password);
    g_autoptr(Address) address = address_parse(url, NULL);
    if (address && address->ignored)
        log_warning("ignoring URL parameters that have no effect here: %s", address->ignored);
    g_autofree char *zone = address ? address_parameter(url, URL_SERVER_ZONE) : NULL;
    if (zone)
        log_warning(
            "serverTimezone=%s has no effect, as in Connector/J 5.1: a DATETIME is as stored, and a TIMESTAMP in UTC",
            zone);
    if (flags_get(flags, "direct") && strstr(url, "postgresql:"))
        log_warning("--direct has no effect: values are spelled as they are without it, not as psql spells them");
    const char *user = flags_get(flags, "username");
    const bool is_site_source =
        !strchr(url, ':') && !password && !flags_any(flags, "username password P password-file password-alias");
    draft_set(draft, is_site_source ? "source" : "source.url", url, "--connect");
    draft_set(draft, "source.username", user && *user ? user : NULL, "--username");
    translate_copy(flags, "password-file", draft, "source.password-file");
    translate_copy(flags, "password-alias", draft, "source.password-alias");
    if ((password || flags_any(flags, "password P")) && !flags_any(flags, "password-file password-alias"))
        draft_set(draft, "source.password-env", PASSWORD_VARIABLE, "--password");
    return properties_check(flags, error);
}
