#include "agent/hive/url.h"

#include "agent/net/redact.h"
#include "formats/suggest.h"

#include <string.h>

#define DEFAULT_PORT 10000
#define PROXY_USER "hive.server2.proxy.user"
#define SHAPE_HINT "hint: write it as jdbc:hive2://HOST:10000/DATABASE;option=value"

static bool same(const char *a, const char *b)
{
    return g_ascii_strcasecmp(a, b) == 0;
}

/* Options with one value that asks for what we do anyway. */
static const struct {
    const char *key;
    const char *value;
} fixed_options[] = {
    {"ssl", "false"},    {"transportMode", "binary"}, {"hive.server2.transport.mode", "binary"},
    {"saslQop", "auth"}, {"sasl.qop", "auth"},        {"serviceDiscoveryMode", "none"},
};

static bool set_auth(HiveUrl *self, const char *value, GError **error)
{
    self->auth = same(value, "noSasl") ? HIVE_AUTH_NOSASL : HIVE_AUTH_PLAIN;
    if (same(value, "noSasl") || same(value, "none") || same(value, "ldap") || same(value, "plain"))
        return true;
    return fail(error, ERROR_FATAL,
                "the Hive URL's option 'auth' is supported only as noSasl, none, ldap or plain\n"
                "hint: leave it out, unless the server's hive.server2.authentication is NOSASL");
}

static bool refuse_option(const char *key, GError **error)
{
    static const char *const supported[] = {"auth", "user", "password", PROXY_USER, NULL};
    const char *meant = suggest_name(key, supported);
    if (meant)
        return fail(error, ERROR_FATAL, "the Hive URL's option '%s' is not supported\nhint: did you mean '%s'?", key,
                    meant);
    return fail(error, ERROR_FATAL,
                "the Hive URL's option '%s' is not supported\nhint: the options are auth, user, password and %s", key,
                PROXY_USER);
}

static void replace(char **member, const char *value)
{
    g_free(*member);
    *member = g_strdup(value);
}

static bool set_option(HiveUrl *self, const char *key, const char *value, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(fixed_options); i++)
        if (same(key, fixed_options[i].key))
            return same(value, fixed_options[i].value) ||
                   fail(error, ERROR_FATAL,
                        "the Hive URL's option '%s' is supported only as %s=%s\n"
                        "hint: name a HiveServer2 that takes the binary transport without TLS, Kerberos or ZooKeeper",
                        key, key, fixed_options[i].value);

    if (same(key, "auth"))
        return set_auth(self, value, error);
    if (same(key, "user")) {
        replace(&self->user, value);
    } else if (same(key, "password")) {
        redact_add(value);
        replace(&self->password, value);
    } else if (same(key, PROXY_USER)) {
        g_hash_table_insert(self->settings, g_strdup(PROXY_USER), g_strdup(value));
    } else {
        return refuse_option(key, error);
    }
    return true;
}

static bool set_hiveconf(HiveUrl *self, const char *key, const char *value, GError **error)
{
    /* Old URLs choose the transport in this list. */
    if (same(key, "hive.server2.transport.mode"))
        return set_option(self, key, value, error);
    g_hash_table_insert(self->settings, g_strconcat("set:hiveconf:", key, NULL), g_strdup(value));
    return true;
}

static bool set_hivevar(HiveUrl *self, const char *key, const char *value, GError **error)
{
    (void)error;
    g_hash_table_insert(self->settings, g_strconcat("set:hivevar:", key, NULL), g_strdup(value));
    return true;
}

typedef bool (*SetPair)(HiveUrl *self, const char *key, const char *value, GError **error);

/* Cuts `text` at the first `mark`, and returns what followed it. */
static char *cut_at(char *text, char mark)
{
    char *rest = strchrnul(text, mark);
    if (*rest)
        *rest++ = '\0';
    return rest;
}

static bool set_pairs(HiveUrl *self, char *list, SetPair set, GError **error)
{
    while (*list) {
        char *pair = list;
        list = cut_at(pair, ';');
        if (!*g_strchug(pair))
            continue;
        if (!strchr(pair, '='))
            return fail(error, ERROR_FATAL, "the Hive URL has an option without '='\n" SHAPE_HINT);
        const char *value = cut_at(pair, '=');
        if (!set(self, pair, value, error))
            return false;
    }
    return true;
}

static bool set_server(HiveUrl *self, const char *authority, GError **error)
{
    if (strchr(authority, '@'))
        return fail(error, ERROR_FATAL,
                    "the Hive URL has a login before its host\n"
                    "hint: give 'username', and a key such as 'password-file', beside 'url'");
    if (strchr(authority, ','))
        return fail(error, ERROR_FATAL, "the Hive URL lists several hosts, which is not supported\nhint: name one");

    g_autofree char *uri = g_strconcat("hive2://", authority, NULL);
    int port = -1;
    if (!g_uri_split_network(uri, G_URI_FLAGS_NONE, NULL, &self->host, &port, NULL) || !*self->host || port == 0)
        return fail(error, ERROR_FATAL, "the Hive URL has no valid host and port\n" SHAPE_HINT);
    self->port = port < 0 ? DEFAULT_PORT : (unsigned)port;
    return true;
}

static bool parse(HiveUrl *self, char *text, GError **error)
{
    if (g_ascii_strncasecmp(text, "jdbc:", strlen("jdbc:")) == 0)
        text += strlen("jdbc:");
    if (g_ascii_strncasecmp(text, "hive2://", strlen("hive2://")) != 0)
        return fail(error, ERROR_FATAL, "the Hive URL starts with neither jdbc:hive2:// nor hive2://\n" SHAPE_HINT);
    text += strlen("hive2://");

    char *variables = cut_at(text, '#');
    char *configuration = cut_at(text, '?');
    char *options = cut_at(text, ';');
    const char *database = cut_at(text, '/');
    self->database = g_strdup(*database ? database : "default");
    if (strpbrk(database, "=@"))
        return fail(error, ERROR_FATAL, "the Hive URL has no valid database name\n" SHAPE_HINT);
    return set_pairs(self, options, set_option, error) && set_server(self, text, error) &&
           set_pairs(self, configuration, set_hiveconf, error) && set_pairs(self, variables, set_hivevar, error);
}

HiveUrl *hive_url_parse(const char *text, GError **error)
{
    g_autoptr(HiveUrl) self = g_new0(HiveUrl, 1);
    self->settings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autofree char *copy = g_strdup(text);
    return parse(self, g_strstrip(copy), error) ? g_steal_pointer(&self) : NULL;
}

void hive_url_free(HiveUrl *self)
{
    g_free(self->host);
    g_free(self->database);
    g_free(self->user);
    g_free(self->password);
    g_hash_table_unref(self->settings);
    g_free(self);
}
