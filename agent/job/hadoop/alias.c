#include "agent/job/hadoop/alias.h"

#include "agent/job/small_file.h"
#include "agent/net/keystore.h"

#define PROVIDERS_KEY "hadoop.security.credential.provider.path"
#define PASSWORD_FILE_KEY "hadoop.security.credstore.java-keystore-provider.password-file"

/* Hadoop looks for the file on its class path, which starts with its configuration. */
static char *store_password(const Site *site, GError **error)
{
    const char *given = g_getenv("HADOOP_CREDSTORE_PASSWORD");
    g_autofree char *name = hadoop_conf_get(site->hadoop, PASSWORD_FILE_KEY);
    const char *folder = g_getenv("HADOOP_CONF_DIR");
    if (given || !name)
        return g_strdup(given ? given : "none");
    g_autofree char *path = g_build_filename(folder ? folder : ".", name, NULL);
    g_autoptr(GBytes) content = small_file_read(path, error);
    if (!content) {
        g_prefix_error(error, "cannot read its password in '%s': ", path);
        return NULL;
    }
    const size_t size = g_bytes_get_size(content);
    return g_strstrip(g_strndup(size ? g_bytes_get_data(content, NULL) : "", size));
}

/* jceks://hdfs@nn:8020/a stands for hdfs://nn:8020/a, and jceks://file/a for the local /a. */
static GBytes *read_store(const char *provider, SecretFetch fetch, const Site *site, GError **error)
{
    g_auto(GStrv) parts =
        g_regex_split_simple("^(?:local)?jceks://(\\w+)@?([^/]*)(/.*)$", provider, G_REGEX_CASELESS, 0);
    if (g_strv_length(parts) < 4) {
        fail(error, ERROR_FATAL, "it is not a JCEKS provider\nhint: write jceks://file/PATH or jceks://hdfs/PATH");
        return NULL;
    }
    g_autofree char *url = g_strconcat(parts[1], "://", parts[2], parts[3], NULL);
    if (!g_str_equal(parts[1], "file"))
        return fetch(url, site, error);
    if (g_file_test(parts[3], G_FILE_TEST_EXISTS))
        return small_file_read(parts[3], error);
    fail(error, ERROR_NOT_FOUND, "the file does not exist, or its folder cannot be read");
    return NULL;
}

static char *ask_provider(const char *provider, const char *alias, SecretFetch fetch, const Site *site, GError **error)
{
    g_autoptr(GBytes) content = read_store(provider, fetch, site, error);
    g_autofree char *password = content ? store_password(site, error) : NULL;
    return password ? keystore_secret(content, alias, password, error) : NULL;
}

static GStrv list_providers(const Site *site)
{
    g_autoptr(GStrvBuilder) providers = g_strv_builder_new();
    for (unsigned i = 0; i < site->credential_providers_count; i++)
        g_strv_builder_add(providers, site->credential_providers[i]);
    g_auto(GStrv) hadoops = hadoop_conf_get_list(site->hadoop, PROVIDERS_KEY);
    g_strv_builder_addv(providers, (const char **)hadoops);
    return g_strv_builder_end(providers);
}

char *alias_read(const char *alias, SecretFetch fetch, const Site *site, GError **error)
{
    g_auto(GStrv) providers = list_providers(site);
    g_autoptr(GString) tried = g_string_new(NULL);
    for (char **provider = providers; *provider; provider++) {
        g_autoptr(GError) cause = NULL;
        char *secret = ask_provider(*provider, alias, fetch, site, &cause);
        if (secret)
            return secret;
        if (!error_is(cause, ERROR_NOT_FOUND)) {
            g_propagate_prefixed_error(error, g_steal_pointer(&cause), "cannot read the alias '%s' from %s: ", alias,
                                       *provider);
            return NULL;
        }
        g_string_append_printf(tried, "; %s: %.*s", *provider, (int)strcspn(cause->message, "\n"), cause->message);
    }
    char *plain = hadoop_conf_get(site->hadoop, alias);
    if (!plain)
        fail(error, ERROR_NOT_FOUND,
             "no credential provider has the alias '%s'%s\nhint: name its store, as jceks://file/PATH or "
             "jceks://hdfs/PATH, in the site file's 'credential-providers' or in Hadoop's " PROVIDERS_KEY,
             alias, tried->str);
    return plain;
}
