#include "agent/storage/webhdfs/address.h"

#define HTTP_PORT 9870
#define HTTPS_PORT 9871
#define RPC_PORT 8020
#define API_PATH "/webhdfs/v1"

char *split_authority(const char *authority, int *out_port)
{
    g_autofree char *url = g_strconcat("any://", authority, NULL);
    char *host = NULL;
    *out_port = NO_PORT;
    if (authority && *authority && !strpbrk(authority, "/@?#%{, \t\r\n"))
        g_uri_split_network(url, G_URI_FLAGS_NONE, NULL, &host, out_port, NULL);
    return host;
}

static bool refuse_authority(const char *scheme, const char *authority, GError **error)
{
    if (strstr(authority, "${"))
        return fail(error, ERROR_FATAL,
                    "the NameNode's address has a ${...} that is not set, or refers to itself\n"
                    "hint: set it, or correct fs.defaultFS in core-site.xml");
    /* What precedes an "@" may be a password, and so may a port that is no number: a slash in it ends the authority. */
    g_autoptr(GRegex) secret =
        g_regex_new("^.*(?=@)|^[^:\\[]*:\\K(?!\\d*(,|$)).*", G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    g_autofree char *shown = g_regex_replace_literal(secret, authority, -1, 0, "***", G_REGEX_MATCH_NOTEMPTY, NULL);
    return fail(error, ERROR_FATAL,
                "'%s://%s' is not a NameNode's address\n"
                "hint: write %s://HOST:PORT; the user, and a list of NameNodes, go under filesystem in the site file",
                scheme, shown, scheme);
}

static int usual_port(bool uses_tls)
{
    return uses_tls ? HTTPS_PORT : HTTP_PORT;
}

static void add_namenode(ClusterAddress *self, bool uses_tls, const char *host, int port)
{
    g_autofree char *lower = g_ascii_strdown(host, -1);
    g_ptr_array_add(self->namenodes, g_uri_join(G_URI_FLAGS_NONE, uses_tls ? "swebhdfs" : "webhdfs", NULL, lower,
                                                port == NO_PORT ? usual_port(uses_tls) : port, "", NULL, NULL));
}

/* `suffix` is "", ".SERVICE" or ".SERVICE.ID". */
static char *get_address(const HadoopConf *conf, const char *kind, const char *suffix)
{
    g_autofree char *key = g_strconcat("dfs.namenode.", kind, "-address", suffix, NULL);
    return hadoop_conf_get(conf, key);
}

/* A NameNode that listens on every interface is reached by the host of its RPC address. */
static bool add_configured(ClusterAddress *self, const HadoopConf *conf, bool uses_tls, const char *suffix,
                           const char *rpc_address, GError **error)
{
    const char *kind = uses_tls ? "https" : "http";
    g_autofree char *address = get_address(conf, kind, suffix);
    int port = NO_PORT;
    g_autofree char *host = split_authority(address, &port);
    g_autofree char *rpc_host = split_authority(rpc_address, &(int){0});
    const char *reachable = !address || g_strcmp0(host, "0.0.0.0") == 0 ? rpc_host : host;
    if (!reachable || !*reachable)
        return fail(error, ERROR_FATAL,
                    "Hadoop's configuration has no valid dfs.namenode.%s-address%s\n"
                    "hint: give it as HOST:PORT in hdfs-site.xml, or set filesystem.url in the site file",
                    kind, suffix);
    add_namenode(self, uses_tls, reachable, port);
    return true;
}

/* The endings of the keys of each NameNode of a name service; none if there is no such service. */
static GStrv suffixes_of(const HadoopConf *conf, const char *service)
{
    g_autofree char *key = g_strconcat("dfs.ha.namenodes.", service, NULL);
    g_auto(GStrv) ids = hadoop_conf_get_list(conf, key);
    g_auto(GStrv) services = hadoop_conf_get_list(conf, "dfs.nameservices");
    GPtrArray *suffixes = g_ptr_array_new();
    for (char **id = ids; *id; id++)
        g_ptr_array_add(suffixes, g_strconcat(".", service, ".", *id, NULL));
    if (!*ids && g_strv_contains((const char *const *)services, service))
        g_ptr_array_add(suffixes, g_strconcat(".", service, NULL));
    g_ptr_array_add(suffixes, NULL);
    return (GStrv)g_ptr_array_free(suffixes, false);
}

static bool add_service(ClusterAddress *self, const HadoopConf *conf, bool uses_tls, const char *service,
                        GError **error)
{
    g_auto(GStrv) suffixes = suffixes_of(conf, service);
    for (char **suffix = suffixes; *suffix; suffix++) {
        g_autofree char *rpc_address = get_address(conf, "rpc", *suffix);
        if (!add_configured(self, conf, uses_tls, *suffix, rpc_address, error))
            return false;
    }
    return true;
}

static bool same_rpc_address(const char *one, const char *other)
{
    int port = NO_PORT;
    int other_port = NO_PORT;
    g_autofree char *host = split_authority(one, &port);
    g_autofree char *other_host = split_authority(other, &other_port);
    return host && other_host && g_ascii_strcasecmp(host, other_host) == 0 &&
           (port == NO_PORT ? RPC_PORT : port) == (other_port == NO_PORT ? RPC_PORT : other_port);
}

/* The name service that has a NameNode at this RPC address; failing that, the address itself. */
static char *service_at(const HadoopConf *conf, const char *authority)
{
    g_auto(GStrv) services = hadoop_conf_get_list(conf, "dfs.nameservices");
    for (char **service = services; *service; service++) {
        g_auto(GStrv) suffixes = suffixes_of(conf, *service);
        for (char **suffix = suffixes; *suffix; suffix++) {
            g_autofree char *rpc_address = get_address(conf, "rpc", *suffix);
            if (same_rpc_address(authority, rpc_address))
                return g_strdup(*service);
        }
    }
    return g_strdup(authority);
}

static char *authority_of(const char *url)
{
    const char *start = url ? strstr(url, "://") : NULL;
    return start ? g_strndup(start + 3, strcspn(start + 3, "/")) : g_strdup("");
}

static bool prefers_tls(const HadoopConf *conf)
{
    return hadoop_conf_is(conf, "dfs.http.policy", "HTTPS_ONLY") ||
           hadoop_conf_is(conf, "dfs.http.policy", "HTTP_AND_HTTPS");
}

/* Adds nothing if Hadoop's configuration does not describe hdfs://AUTHORITY. */
static bool add_described(ClusterAddress *self, const HadoopConf *conf, const char *authority, GError **error)
{
    const unsigned before = self->namenodes->len;
    g_autofree char *service = service_at(conf, authority);
    if (!add_service(self, conf, prefers_tls(conf), service, error))
        return false;
    g_autofree char *default_url = hadoop_conf_get(conf, "fs.defaultFS");
    g_autofree char *default_authority = authority_of(default_url);
    return self->namenodes->len > before || !same_rpc_address(authority, default_authority) ||
           add_configured(self, conf, prefers_tls(conf), "", authority, error);
}

/* Tries the host's usual port, where a different cluster may answer. */
static bool add_guessed(ClusterAddress *self, const HadoopConf *conf, const char *authority, GError **error)
{
    int port = NO_PORT;
    g_autofree char *host = split_authority(authority, &port);
    if (!host || !*host)
        return refuse_authority("hdfs", authority, error);
    if (port == NO_PORT && !strchr(host, '.') && !g_str_equal(host, "localhost"))
        return fail(error, ERROR_FATAL,
                    "nothing says where the name service hdfs://%s is\n"
                    "hint: set $HADOOP_CONF_DIR to the folder of its hdfs-site.xml, or list its NameNodes under "
                    "filesystem.url in the site file; give a host with its port, as hdfs://HOST:8020",
                    authority);
    g_autofree char *usual = get_address(conf, prefers_tls(conf) ? "https" : "http", "");
    g_free(split_authority(usual, &port));
    add_namenode(self, prefers_tls(conf), host, port);
    g_free(self->unconfirmed);
    self->unconfirmed = g_strdup(authority);
    return true;
}

static bool add_web(ClusterAddress *self, const HadoopConf *conf, const char *scheme, const char *authority,
                    GError **error)
{
    const bool uses_tls = g_str_equal(scheme, "swebhdfs") || g_str_equal(scheme, "https");
    const unsigned before = self->namenodes->len;
    if (!add_service(self, conf, uses_tls, authority, error))
        return false;
    if (self->namenodes->len > before)
        return true;
    int port = NO_PORT;
    g_autofree char *host = split_authority(authority, &port);
    if (!host || !*host)
        return refuse_authority(scheme, authority, error);
    if (port == NO_PORT && g_str_has_prefix(scheme, "http"))
        port = uses_tls ? 443 : 80;
    add_namenode(self, uses_tls, host, port);
    return true;
}

bool cluster_has_scheme(const char *scheme)
{
    static const char *const schemes[] = {"hdfs", "webhdfs", "swebhdfs", "http", "https", NULL};
    return scheme && g_strv_contains(schemes, scheme);
}

static char *gateway_path_of(const char *path)
{
    GString *prefix = g_string_new(path);
    while (g_str_has_suffix(prefix->str, "/"))
        g_string_truncate(prefix, prefix->len - 1);
    if (g_str_has_suffix(prefix->str, API_PATH))
        g_string_truncate(prefix, prefix->len - strlen(API_PATH));
    return g_string_free(prefix, prefix->len == 0);
}

static bool add_site_url(ClusterAddress *self, const HadoopConf *conf, const char *url, GError **error)
{
    const char *scheme = g_uri_peek_scheme(url);
    const char *rest = strstr(url, "://");
    g_autofree char *authority = authority_of(url);
    g_autofree char *path = rest ? gateway_path_of(rest + 3 + strlen(authority)) : NULL;
    const unsigned before = self->namenodes->len;
    if (!rest || !cluster_has_scheme(scheme) || (path && (!g_str_has_prefix(scheme, "http") || strpbrk(path, "?#"))) ||
        (before > 0 && g_strcmp0(path, self->gateway_path) != 0))
        return fail(error, ERROR_FATAL,
                    "the site's filesystem.url '%s' does not name a WebHDFS server\n"
                    "hint: give the NameNode's HTTP address and no path, as webhdfs://HOST:9870 or "
                    "swebhdfs://HOST:9871; or a gateway's, as https://HOST:8443/gateway/TOPOLOGY",
                    url);
    if (before == 0)
        self->gateway_path = g_steal_pointer(&path);
    if (!g_str_equal(scheme, "hdfs"))
        return add_web(self, conf, scheme, authority, error);
    return add_described(self, conf, authority, error) &&
           (self->namenodes->len > before || add_guessed(self, conf, authority, error));
}

/* Finds no NameNodes if the site's file system is not HDFS. */
static bool find_sites(ClusterAddress *self, const Site *site, GError **error)
{
    *self = (ClusterAddress){.namenodes = g_ptr_array_new_with_free_func(g_free), .is_sites = true};
    const FilesystemSettings *settings = site->filesystem;
    const char *scheme = settings && settings->urls_count == 1 ? g_uri_peek_scheme(settings->urls[0]) : NULL;
    if (scheme && !cluster_has_scheme(scheme) && strstr(settings->urls[0], ":/"))
        return true;
    for (unsigned i = 0; settings && i < settings->urls_count; i++)
        if (!add_site_url(self, site->hadoop, settings->urls[i], error))
            return false;
    for (unsigned i = 1; i < self->namenodes->len; i++) {
        const char *first = self->namenodes->pdata[0], *other = self->namenodes->pdata[i];
        if (g_uri_peek_scheme(first) != g_uri_peek_scheme(other))
            return fail(error, ERROR_FATAL,
                        "the site's filesystem.url has both %s and %s, so a failover could lose TLS\n"
                        "hint: give every NameNode the same scheme",
                        first, other);
    }
    return true;
}

static bool overlap(const ClusterAddress *one, const ClusterAddress *other)
{
    for (unsigned i = 0; i < one->namenodes->len; i++)
        if (g_ptr_array_find_with_equal_func(other->namenodes, one->namenodes->pdata[i], g_str_equal, NULL))
            return true;
    return false;
}

bool cluster_address_find(ClusterAddress *self, const char *scheme, const char *authority, const Site *site,
                          GError **error)
{
    static const Site no_site = {0};
    site = site ? site : &no_site;
    if (!find_sites(self, site, error))
        return false;
    const bool is_rpc = g_str_equal(scheme, "hdfs");
    if (is_rpc && (!*authority || (site->filesystem && same_rpc_address(authority, site->filesystem->cluster))))
        return self->namenodes->len > 0 ||
               fail(error, ERROR_FATAL,
                    "an hdfs:// URL with no host is on the site's HDFS, and nothing says where that is\n"
                    "hint: set $HADOOP_CONF_DIR, or filesystem.url in agent.yaml");

    g_auto(ClusterAddress) named = {.namenodes = g_ptr_array_new_with_free_func(g_free)};
    if (is_rpc ? !add_described(&named, site->hadoop, authority, error)
               : !add_web(&named, site->hadoop, scheme, authority, error))
        return false;
    if (named.namenodes->len == 0 && self->namenodes->len > 0) {
        g_free(self->unconfirmed);
        self->unconfirmed = g_strdup(authority);
        return true;
    }
    if (named.namenodes->len == 0 && !add_guessed(&named, site->hadoop, authority, error))
        return false;
    /* One of the site's NameNodes stands for them all, so that a failover is followed. */
    if (!overlap(&named, self)) {
        cluster_address_clear(self);
        *self = named;
        named = (ClusterAddress){0};
    }
    return true;
}

void cluster_address_clear(ClusterAddress *self)
{
    g_clear_pointer(&self->namenodes, g_ptr_array_unref);
    g_clear_pointer(&self->gateway_path, g_free);
    g_clear_pointer(&self->unconfirmed, g_free);
}
