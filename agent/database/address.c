#include "agent/database/address.h"

#include "agent/database/connection.h"
#include "agent/database/odbc/vendor.h"
#include "agent/net/redact.h"

#define JDBC_PREFIX "jdbc:"
#define JTDS_PREFIX "jtds:"
#define SCHEMES_HINT                                                                                                   \
    "use postgresql://, mysql://, mariadb://, sqlserver://, oracle://, db2://, sqlite:PATH or odbc:STRING"
#define ESCAPE_HINT "in a user name or password, write '/' as %2F, '?' as %3F and '@' as %40"

typedef struct {
    const char *scheme;
    const ConnectionDriver *driver;
    const UrlRules *rules;
    unsigned usual_port;
    const OdbcVendor *vendor;
    bool (*parse_jdbc)(Address *self, const char *text, GError **error); /* If JDBC's form is one of its own. */
} Server;

static const Server servers[] = {
#define NATIVE_URL(scheme, name, port) {scheme, &name##_driver, &name##_url_rules, port, NULL, NULL},
#define ODBC_URL(name, port) {#name, &odbc_driver, &name##_url_rules, port, &name##_vendor, name##_parse_jdbc},
#include "agent/database/databases.def"
};

/* An empty part of a URL is left unset. */
static bool set_part(char **part, const char *start, const char *end, GError **error)
{
    return start == end || (*part = url_unescape(start, end, error));
}

static bool set_port(Address *self, const char *digits, GError **error)
{
    guint64 port = 0;
    if (!g_ascii_string_to_unsigned(digits, 10, 1, UINT16_MAX, &port, NULL))
        return fail(error, ERROR_FATAL,
                    "the port in the source URL is not a number from 1 to 65535\n"
                    "hint: write HOST:PORT/DATABASE, with an IPv6 address in brackets");
    self->port = (unsigned)port;
    return true;
}

bool address_parse_host(Address *self, const char *text, GError **error)
{
    const bool bracketed = *text == '[';
    const char *end = strchrnul(text, bracketed ? ']' : ':');
    if (bracketed && (!*end || (end[1] && end[1] != ':')))
        return fail(error, ERROR_FATAL, "the host in the source URL is malformed\nhint: write IPv6 as [::1]:PORT");
    const char *port = end + bracketed;
    return set_part(&self->host, text + bracketed, end, error) && (!*port || set_port(self, port + 1, error));
}

static bool parse_hosts(Address *self, const char *text, GError **error)
{
    if (!strchr(text, ','))
        return address_parse_host(self, text, error);
    self->failover = g_new0(Failover, 1);
    self->failover->addresses = g_ptr_array_new_with_free_func((GDestroyNotify)address_free);
    self->failover->chosen = -1;
    g_auto(GStrv) hosts = g_strsplit(text, ",", -1);
    for (char **host = hosts; *host; host++) {
        Address *one = g_new0(Address, 1);
        g_ptr_array_add(self->failover->addresses, one);
        if (!address_parse_host(one, g_strstrip(*host), error))
            return false;
        if (!one->host)
            return fail(error, ERROR_FATAL, "one of the source URL's hosts is empty\nhint: remove the spare comma");
    }
    return *hosts && address_parse_host(self, *hosts, error);
}

static bool parse_authority(Address *self, const char *authority, GError **error)
{
    const char *at = strrchr(authority, '@');
    if (!at)
        return parse_hosts(self, authority, error);
    const char *user_end = authority + MIN(strcspn(authority, ":"), (size_t)(at - authority));
    return set_part(&self->username, authority, user_end, error) &&
           (user_end == at || set_part(&self->password, user_end + 1, at, error)) && parse_hosts(self, at + 1, error);
}

/* As in libpq, a parameter overrides the same part of the URL. */
static void override_part(Address *self, char **part, const char *key)
{
    g_autofree char *value = url_parameters_take(self->parameters, key);
    if (value && *value) {
        g_free(*part);
        *part = g_steal_pointer(&value);
    }
}

static char *server_label(const Address *self, const char *scheme)
{
    const char *host = self->host ? self->host : "";
    GString *label = g_string_new(scheme);
    g_string_append_printf(label, strchr(host, ':') ? "://[%s]" : "://%s", host);
    const char *instance = g_hash_table_lookup(self->parameters, "instance");
    if (instance)
        g_string_append_printf(label, "\\%s", instance);
    if (self->port)
        g_string_append_printf(label, ":%u", self->port);
    if (self->database)
        g_string_append_printf(label, "/%s", self->database);
    return g_string_free(label, false);
}

/* `rest` is [//[USER[:PASSWORD]@]HOST[:PORT]/]DATABASE[?PARAMETERS]. GUri would quote a password in its errors. */
static bool parse_usual_form(Address *self, const Server *server, const char *scheme, const char *rest, GError **error)
{
    if (g_regex_match_simple("^(failover|sequential|loadbalance|replication|aurora)://", rest, G_REGEX_RAW, 0))
        rest = strchr(rest, ':') + 1;
    const bool has_host = g_str_has_prefix(rest, "//");
    g_autofree char *authority = has_host ? g_strndup(rest + 2, strcspn(rest + 2, "/?")) : NULL;
    const char *path = has_host ? rest + 2 + strlen(authority) : rest;
    const char *query = strchrnul(path, '?');
    if (memchr(path, '@', (size_t)(query - path)))
        return fail(error, ERROR_FATAL, "the source URL has an '@' after its host\nhint: %s", ESCAPE_HINT);
    const char *host = has_host && strchr(authority, '@') ? rest + 2 + (strrchr(authority, '@') - authority) : rest;
    if (host + strcspn(host, has_host ? ";" : ";:/") < query)
        return fail(error, ERROR_FATAL,
                    "the source URL is malformed\nhint: write %s://HOST:PORT/DATABASE?NAME=VALUE&NAME=VALUE", scheme);
    self->ignored = url_parameters_ignored(query + (*query == '?'), server->rules->known);
    return (!authority || parse_authority(self, authority, error)) &&
           set_part(&self->database, path + (*path == '/'), query, error) &&
           url_parameters_parse(query + (*query == '?'), server->rules->known, self->parameters, error);
}

static bool parse_server(Address *self, const Server *server, const char *scheme, const char *rest, GError **error)
{
    self->driver = server->driver;
    self->vendor = server->vendor;
    /* People drop the "jdbc:" and keep the rest. */
    const bool is_jdbc = g_str_has_prefix(scheme, JDBC_PREFIX) || !g_str_has_prefix(rest, "//") ||
                         g_regex_match_simple("^[^?@]*(;[^@]*|\\\\[^@]*)(=|$)", rest, G_REGEX_RAW, 0);
    if (!(is_jdbc && server->parse_jdbc ? server->parse_jdbc(self, rest, error)
                                        : parse_usual_form(self, server, scheme, rest, error)))
        return false;

    override_part(self, &self->username, "user");
    override_part(self, &self->password, "password");
    override_part(self, &self->host, "host");
    override_part(self, &self->database, "dbname");
    const char *secrets[] = {self->password, g_hash_table_lookup(self->parameters, "sslpassword")};
    for (size_t i = 0; i < G_N_ELEMENTS(secrets); i++) {
        if (secrets[i])
            redact_add(secrets[i]);
    }
    g_autofree char *port = url_parameters_take(self->parameters, "port");
    if (port && !set_port(self, port, error))
        return false;
    self->label = server_label(self, server->scheme);
    return server->rules->settle(self->parameters, scheme, error);
}

static bool parse_sqlite(Address *self, const char *path, GError **error)
{
    if (!*path)
        return fail(error, ERROR_FATAL, "the source URL names no file\nhint: write sqlite:PATH");
    self->driver = &odbc_driver;
    self->sqlite_path = g_strdup(path);
    self->label = g_strconcat("sqlite:", path, NULL);
    return true;
}

/* Only attributes that say where the database is go into the label: any other may be some driver's secret. */
static bool parse_odbc(Address *self, const char *text, GError **error)
{
    static const char *const shown[] = {"dsn", "driver", "server", "servername", "host", "port", "database", NULL};
    if (!strchr(text, '='))
        return fail(
            error, ERROR_FATAL,
            "the source URL holds no ODBC connection string\nhint: write odbc:DSN=NAME or odbc:Driver=NAME;...");
    self->driver = &odbc_driver;
    self->connection_string = g_strdup(text);

    g_autoptr(GRegex) attribute =
        g_regex_new("([^=;]+)=\\s*(?|\\{((?:[^}]++|\\}\\})*+)\\}|([^;]*))", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GString *label = g_string_new("odbc:");
    for (g_regex_match(attribute, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *spelled = g_match_info_fetch(match, 1);
        g_autofree char *name = g_ascii_strdown(g_strstrip(spelled), -1);
        g_autofree char *value = g_match_info_fetch(match, 2);
        g_autofree char *assignment = g_match_info_fetch(match, 0);
        if (g_strv_contains(shown, name))
            g_string_append_printf(label, "%s%s=%s", strchr(label->str, '=') ? ";" : "", spelled, value);
        else if (redact_find(assignment))
            redact_add(value);
    }
    self->label = g_string_free(label, false);
    return true;
}

static bool parse_url(Address *self, const char *url, GError **error)
{
    const size_t prefix = g_ascii_strncasecmp(url, JDBC_PREFIX, strlen(JDBC_PREFIX)) == 0 ? strlen(JDBC_PREFIX) : 0;
    const char *colon = url + prefix + strspn(url + prefix, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+-");
    if (*colon != ':' || colon == url + prefix)
        return fail(error, ERROR_FATAL, "the source URL has no scheme\nhint: " SCHEMES_HINT);
    const bool is_jtds =
        g_ascii_strncasecmp(url + prefix, JTDS_PREFIX "sqlserver:", strlen(JTDS_PREFIX "sqlserver:")) == 0;
    if (is_jtds)
        colon = strchr(colon + 1, ':');
    g_autofree char *scheme = g_ascii_strdown(url, colon - url);
    const char *family = scheme + prefix + (is_jtds ? strlen(JTDS_PREFIX) : 0);

    if (g_str_equal(family, "sqlite"))
        return parse_sqlite(self, colon + 1, error);
    if (g_str_equal(family, "odbc"))
        return parse_odbc(self, colon + 1, error);
    for (size_t i = 0; i < G_N_ELEMENTS(servers); i++) {
        if (g_str_equal(family, servers[i].scheme))
            return parse_server(self, &servers[i], scheme, colon + 1, error);
    }
    return fail(error, ERROR_FATAL,
                "'%s:' URLs are not supported\nhint: " SCHEMES_HINT "; odbc: reaches any database with an ODBC driver",
                scheme);
}

Address *address_parse(const char *url, GError **error)
{
    g_autoptr(Address) self = g_new0(Address, 1);
    self->parameters = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autofree char *trimmed = g_strstrip(g_strdup(url));
    return parse_url(self, trimmed, error) ? g_steal_pointer(&self) : NULL;
}

char *address_parameter(const char *url, const char *key)
{
    g_autoptr(Address) address = address_parse(url, NULL);
    return address ? g_strdup(g_hash_table_lookup(address->parameters, key)) : NULL;
}

void address_free(Address *self)
{
    if (self->failover)
        g_ptr_array_unref(self->failover->addresses);
    g_free(self->failover);
    g_free(self->ignored);
    g_free(self->label);
    g_free(self->host);
    g_free(self->database);
    g_clear_pointer(&self->parameters, g_hash_table_unref);
    g_free(self->sqlite_path);
    g_free(self->connection_string);
    g_free(self->username);
    g_free(self->password);
    g_free(self);
}

char *address_server(const Address *self)
{
    static const char *const this_host[] = {"localhost", "127.0.0.1", "::1", NULL};
    if (self->driver == &odbc_driver && !self->vendor)
        return g_ascii_strdown(self->label, -1);
    g_autofree char *host = g_ascii_strdown(self->host ? self->host : *this_host, -1);
    const Server *server = servers;
    while (server->driver != self->driver || server->vendor != self->vendor)
        server++;
    return g_strdup_printf("%s:%u", g_strv_contains(this_host, host) ? *this_host : host,
                           self->port ? self->port : server->usual_port);
}
