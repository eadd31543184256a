#include "agent/hive/url.h"

#include "agent/net/redact.h"
#include "agent/net/url.h"
#include "formats/suggest.h"

#include <string.h>

#define DEFAULT_PORT 10000
#define DEFAULT_ZOOKEEPER_PORT 2181
#define SHORTEST_TOKEN 12
#define HEADER_PREFIX "http.header."
#define COOKIE_PREFIX "http.cookie."
#define HTTP_NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "!$%&'*+-.^_`|~"
#define SHAPE_HINT "hint: write it as jdbc:hive2://HOST:10000/DATABASE;option=value"

typedef struct {
    const char *name;
    const char *choices; /* Between bars. NULL takes any value. */
    const char *old_name;
    const char *setting; /* The key under which OpenSession takes it. */
    bool is_secret;
} UrlOption;

static const UrlOption known_options[] = {
    {.name = "user"},
    {.name = "password", .is_secret = true},
    {.name = "auth", .choices = "noSasl|none|ldap|plain|kerberos"},
    {.name = "principal"},
    {.name = "kerberosEnableCanonicalHostnameCheck", .choices = "true|false"},
    {.name = "saslQop", .choices = "auth|auth-int|auth-conf", .old_name = "sasl.qop"},
    {.name = "ssl", .choices = "true|false"},
    {.name = "sslTrustStore"},
    {.name = "trustStorePassword", .is_secret = true},
    {.name = "twoWay", .choices = "false"},
    {.name = "transportMode", .choices = "binary|http", .old_name = "hive.server2.transport.mode"},
    {.name = "httpPath", .old_name = "hive.server2.thrift.http.path"},
    {.name = "cookieAuth", .choices = "true|false"},
    {.name = "serviceDiscoveryMode", .choices = "none|zooKeeper"},
    {.name = "zooKeeperNamespace"},
    {.name = "zooKeeperSSLEnable", .choices = "false"},
    {.name = HIVE_PROXY_USER, .setting = HIVE_PROXY_USER},
    {.name = "applicationName", .setting = "set:hivevar:wmapp"},
    {.name = "wmPool", .setting = "set:hivevar:wmpool"},
    /* These tune the JDBC driver, and change no outcome here. */
    {.name = "trustStoreType"},
    {.name = "kerberosAuthType"},
    {.name = "cookieName"},
    {.name = "retries"},
    {.name = "retryInterval"},
    {.name = "socketTimeout"},
    {.name = "fetchSize"},
};

static bool same(const char *a, const char *b)
{
    return a && g_ascii_strcasecmp(a, b) == 0;
}

const char *hive_url_option(const HiveUrl *self, const char *name)
{
    const char *value = g_hash_table_lookup(self->options, name);
    return value && *value ? value : NULL;
}

bool hive_url_says(const HiveUrl *self, const char *name, const char *value)
{
    return same(hive_url_option(self, name), value);
}

static bool refuse_option(const char *key, GError **error)
{
    const char *names[G_N_ELEMENTS(known_options) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(known_options); i++)
        names[i] = known_options[i].name;
    const char *meant = suggest_name(key, names);
    if (meant)
        return fail(error, ERROR_FATAL, "the Hive URL's option '%s' is not supported\nhint: did you mean '%s'?", key,
                    meant);
    return fail(error, ERROR_FATAL,
                "the Hive URL's option '%s' is not supported\nhint: docs/hive-connections.md lists the options", key);
}

static bool is_allowed(const UrlOption *option, const char *value)
{
    g_auto(GStrv) choices = option->choices ? g_strsplit(option->choices, "|", -1) : NULL;
    for (char **choice = choices; choice && *choice; choice++)
        if (same(*choice, value))
            return true;
    return !choices;
}

static bool set_known_option(HiveUrl *self, const UrlOption *option, const char *key, const char *value, GError **error)
{
    if (option->is_secret)
        redact_add(value);
    if (!is_allowed(option, value))
        return fail(error, ERROR_FATAL, "the Hive URL's option '%s' is supported only as %s=%s", key, key,
                    option->choices);
    if (option->setting)
        g_hash_table_insert(self->settings, g_strdup(option->setting), g_strdup(value));
    g_hash_table_insert(self->options, g_strdup(option->name), g_strdup(value));
    return true;
}

static bool set_http_field(GHashTable *fields, const char *name, const char *value, GError **error)
{
    if (strlen(value) >= SHORTEST_TOKEN)
        redact_add(value);
    if (!*name || name[strspn(name, HTTP_NAME_CHARACTERS)] || strpbrk(value, "\r\n"))
        return fail(error, ERROR_FATAL, "the Hive URL has a header or cookie that HTTP cannot carry");
    g_hash_table_insert(fields, g_strdup(name), g_strdup(value));
    return true;
}

static bool set_option(HiveUrl *self, const char *key, const char *value, GError **error)
{
    if (g_str_has_prefix(key, HEADER_PREFIX))
        return set_http_field(self->headers, key + strlen(HEADER_PREFIX), value, error);
    if (g_str_has_prefix(key, COOKIE_PREFIX))
        return set_http_field(self->cookies, key + strlen(COOKIE_PREFIX), value, error);
    for (size_t i = 0; i < G_N_ELEMENTS(known_options); i++)
        if (same(known_options[i].name, key) || same(known_options[i].old_name, key))
            return set_known_option(self, &known_options[i], key, value, error);
    return refuse_option(key, error);
}

/* As a setting or a variable it would do nothing, and the login would go out unprotected. */
static bool check_not_misplaced(const char *key, GError **error)
{
    return !(same("ssl", key) || same("sslTrustStore", key) || same("saslQop", key)) ||
           fail(error, ERROR_FATAL, "the Hive URL has '%s' after its '?' or '#'\nhint: move it before them", key);
}

static bool set_hiveconf(HiveUrl *self, const char *key, const char *value, GError **error)
{
    /* Old URLs choose the transport in this list. */
    for (size_t i = 0; i < G_N_ELEMENTS(known_options); i++)
        if (same(known_options[i].old_name, key))
            return set_known_option(self, &known_options[i], key, value, error);
    g_hash_table_insert(self->settings, g_strconcat("set:hiveconf:", key, NULL), g_strdup(value));
    return check_not_misplaced(key, error);
}

static bool set_hivevar(HiveUrl *self, const char *key, const char *value, GError **error)
{
    g_hash_table_insert(self->settings, g_strconcat("set:hivevar:", key, NULL), g_strdup(value));
    return check_not_misplaced(key, error);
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
        const bool is_secret = redact_find(pair);
        const char *value = cut_at(pair, '=');
        if (is_secret)
            redact_add(value);
        if (!set(self, pair, value, error))
            return false;
    }
    return true;
}

bool hive_host_parse(const char *text, unsigned default_port, HiveHost *out_host)
{
    g_autofree char *uri = g_strconcat("hive2://", text, NULL);
    g_autofree char *name = NULL;
    int port = -1;
    if (strpbrk(text, "/?#@% ") || !g_uri_split_network(uri, G_URI_FLAGS_NONE, NULL, &name, &port, NULL) || !*name)
        return false;
    port = port < 0 ? (int)default_port : port;
    if (port > 0)
        *out_host = (HiveHost){g_steal_pointer(&name), (unsigned)port};
    return port > 0;
}

char *hive_host_address(const HiveHost *self)
{
    return host_and_port(self->name, self->port);
}

static bool set_hosts(HiveUrl *self, char *list, GError **error)
{
    if (strchr(list, '@'))
        return fail(error, ERROR_FATAL,
                    "the Hive URL has a login before its host\n"
                    "hint: give 'username', and a key such as 'password-file', beside 'url'");
    const bool is_ensemble = hive_url_says(self, "serviceDiscoveryMode", "zooKeeper");
    do {
        char *text = list;
        list = cut_at(text, ',');
        HiveHost host;
        if (!hive_host_parse(g_strstrip(text), is_ensemble ? DEFAULT_ZOOKEEPER_PORT : DEFAULT_PORT, &host))
            return fail(error, ERROR_FATAL, "the Hive URL has no valid host and port\n" SHAPE_HINT);
        g_array_append_val(self->hosts, host);
    } while (*list);
    return true;
}

/* Each of these would silently get less protection than it seems to ask for. */
static bool check_options_agree(const HiveUrl *self, GError **error)
{
    if (hive_url_option(self, "principal") && hive_url_option(self, "auth") && !hive_url_says(self, "auth", "kerberos"))
        return fail(error, ERROR_FATAL,
                    "the Hive URL's 'principal' asks for Kerberos, and its 'auth' for another login\nhint: keep one");
    if (hive_url_option(self, "sslTrustStore") && !hive_url_option(self, "ssl") &&
        !hive_url_says(self, "serviceDiscoveryMode", "zooKeeper"))
        return fail(error, ERROR_FATAL,
                    "the Hive URL has 'sslTrustStore' and does not ask for TLS\nhint: add ;ssl=true");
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
    return set_pairs(self, options, set_option, error) && set_hosts(self, text, error) &&
           set_pairs(self, configuration, set_hiveconf, error) && set_pairs(self, variables, set_hivevar, error) &&
           check_options_agree(self, error);
}

static GHashTable *new_table(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static void clear_host(void *host)
{
    g_free(((HiveHost *)host)->name);
}

HiveUrl *hive_url_parse(const char *text, GError **error)
{
    g_autoptr(HiveUrl) self = g_new(HiveUrl, 1);
    *self = (HiveUrl){.hosts = g_array_new(false, false, sizeof(HiveHost)),
                      .options = new_table(),
                      .settings = new_table(),
                      .headers = new_table(),
                      .cookies = new_table()};
    g_array_set_clear_func(self->hosts, clear_host);
    g_autofree char *copy = g_strdup(text);
    if (!parse(self, g_strstrip(copy), error))
        return NULL;
    const char *store = hive_url_option(self, "sslTrustStore");
    self->trust = store ? trust_new(store, hive_url_option(self, "trustStorePassword")) : NULL;
    return g_steal_pointer(&self);
}

void hive_url_free(HiveUrl *self)
{
    g_array_unref(self->hosts);
    g_free(self->database);
    g_hash_table_unref(self->options);
    g_hash_table_unref(self->settings);
    g_hash_table_unref(self->headers);
    g_hash_table_unref(self->cookies);
    g_clear_pointer(&self->trust, trust_free);
    g_free(self);
}
