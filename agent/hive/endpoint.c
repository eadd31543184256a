#include "agent/hive/endpoint.h"

#include "agent/hive/zookeeper.h"
#include "agent/net/url.h"

#include <string.h>

#define SERVER "hive.server2."

/* Gives the value of a "key=value" among `pairs`, which may be NULL. */
static const char *published(char **pairs, const char *key)
{
    const size_t length = strlen(key);
    for (char **pair = pairs; pair && *pair; pair++)
        if (strncmp(*pair, key, length) == 0 && (*pair)[length] == '=' && (*pair)[length + 1])
            return *pair + length + 1;
    return NULL;
}

static const char *choose(const HiveUrl *url, const char *option, char **pairs, const char *key, const char *fallback)
{
    const char *value = hive_url_option(url, option);
    if (!value)
        value = published(pairs, key);
    return value ? value : fallback;
}

static HiveAuth choose_auth(const HiveUrl *url, char **pairs)
{
    if (hive_url_option(url, "principal"))
        return HIVE_AUTH_KERBEROS;
    /* A server may list several. */
    g_autofree char *names = g_ascii_strdown(choose(url, "auth", pairs, SERVER "authentication", ""), -1);
    return strstr(names, "kerberos") ? HIVE_AUTH_KERBEROS
           : strstr(names, "nosasl") ? HIVE_AUTH_NOSASL
                                     : HIVE_AUTH_PLAIN;
}

/* Leaves the host to the caller. */
static HiveEndpoint *endpoint_new(const HiveUrl *url, char **pairs)
{
    HiveEndpoint *self = g_new0(HiveEndpoint, 1);
    self->auth = choose_auth(url, pairs);
    self->principal =
        g_strdup(choose(url, "principal", pairs, SERVER "authentication.kerberos.principal", "hive/_HOST"));
    /* A URL that names a trust store asks for TLS, and ZooKeeper cannot talk it out of that. */
    const bool expects_tls = hive_url_option(url, "sslTrustStore") && !hive_url_option(url, "ssl");
    self->uses_tls = expects_tls || g_ascii_strcasecmp(choose(url, "ssl", pairs, SERVER "use.SSL", ""), "true") == 0;
    if (g_ascii_strcasecmp(choose(url, "transportMode", pairs, SERVER "transport.mode", ""), "http") == 0)
        self->http_path = g_strdup(choose(url, "httpPath", pairs, SERVER "thrift.http.path", "cliservice"));
    return self;
}

void hive_endpoint_free(HiveEndpoint *self)
{
    g_free(self->host.name);
    g_free(self->principal);
    g_free(self->http_path);
    g_free(self);
}

HiveEndpoint *hive_endpoint_from_znode(const HiveUrl *url, const char *content)
{
    g_auto(GStrv) pairs = g_strsplit(content, ";", -1);
    g_autoptr(HiveEndpoint) self = endpoint_new(url, pairs);
    /* Old servers publish only their address. */
    if (!strchr(content, '='))
        return hive_host_parse(content, 0, &self->host) ? g_steal_pointer(&self) : NULL;

    const char *name = published(pairs, SERVER "thrift.bind.host");
    const char *port_text = published(pairs, self->http_path ? SERVER "thrift.http.port" : SERVER "thrift.port");
    guint64 port = 0;
    if (!name || !port_text || !g_ascii_string_to_unsigned(port_text, 10, 1, G_MAXUINT16, &port, NULL))
        return NULL;
    g_autofree char *address = host_and_port(name, (unsigned)port);
    return hive_host_parse(address, 0, &self->host) ? g_steal_pointer(&self) : NULL;
}

static bool add_registered(GPtrArray *endpoints, const HiveUrl *url, Cancel *cancel, GError **error)
{
    g_autofree char *path = g_canonicalize_filename(choose(url, "zooKeeperNamespace", NULL, "", "hiveserver2"), "/");
    g_autoptr(GPtrArray) contents = zookeeper_read_children(url->hosts, path, cancel, error);
    if (!contents)
        return false;
    for (unsigned i = 0; i < contents->len; i++) {
        HiveEndpoint *endpoint = hive_endpoint_from_znode(url, contents->pdata[i]);
        if (endpoint)
            g_ptr_array_insert(endpoints, g_random_int_range(0, (int)endpoints->len + 1), endpoint);
    }
    return endpoints->len > 0 ||
           fail(error, ERROR_RETRY,
                "ZooKeeper lists no HiveServer2 under %s%s\n"
                "hint: check that one is running, and that zooKeeperNamespace in hive.url is its " SERVER
                "zookeeper.namespace",
                path, contents->len && hive_url_option(url, "transportMode") ? " with the URL's transportMode" : "");
}

GPtrArray *hive_endpoints_find(const HiveUrl *url, Cancel *cancel, GError **error)
{
    g_autoptr(GPtrArray) endpoints = g_ptr_array_new_with_free_func((GDestroyNotify)hive_endpoint_free);
    if (hive_url_says(url, "serviceDiscoveryMode", "zooKeeper"))
        return add_registered(endpoints, url, cancel, error) ? g_steal_pointer(&endpoints) : NULL;
    for (unsigned i = 0; i < url->hosts->len; i++) {
        const HiveHost *host = &g_array_index(url->hosts, HiveHost, i);
        HiveEndpoint *endpoint = endpoint_new(url, NULL);
        endpoint->host = (HiveHost){g_strdup(host->name), host->port};
        g_ptr_array_add(endpoints, endpoint);
    }
    return g_steal_pointer(&endpoints);
}
