/* Where a bucket is, and how its new objects are to be encrypted. */
#include "agent/storage/s3/s3.h"
#include "agent/storage/s3/settings.h"

#define DEFAULT_REGION "us-east-1"
#define HOST_LABEL G_CSET_a_2_z G_CSET_DIGITS "-"

static bool consists_of(const char *text, const char *characters)
{
    return strspn(text, characters) == strlen(text);
}

bool s3_check_bucket(const char *name, GError **error)
{
    if (strchr(name, '@'))
        return fail(error, ERROR_FATAL,
                    "an s3a:// URL cannot hold credentials\nhint: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
    return (g_ascii_isalnum(*name) && consists_of(name, HOST_LABEL G_CSET_A_2_Z "._")) ||
           fail(error, ERROR_FATAL,
                "'%.*s%s' is not the name of a bucket\n"
                "hint: write s3a://BUCKET/PATH, and give the store's address as s3.endpoint in the site file",
                (int)strcspn(name, ":"), name, strchr(name, ':') ? ":***" : "");
}

bool s3_is_word(const char *text)
{
    while (g_ascii_isgraph(*text))
        text++;
    return !*text;
}

const char *s3_variable(const char *name)
{
    const char *value = g_getenv(name);
    return value && *value ? value : NULL;
}

char *s3_bucket_key(const char *bucket, const char *key)
{
    return g_strconcat("fs.s3a.bucket.", bucket, ".", key, NULL);
}

static char *hadoop_setting(const Site *site, const char *bucket, const char *key)
{
    g_autofree char *own = s3_bucket_key(bucket, key);
    g_autofree char *common = g_strconcat("fs.s3a.", key, NULL);
    const HadoopConf *conf = site ? site->hadoop : NULL;
    char *value = hadoop_conf_get(conf, own);
    return value ? value : hadoop_conf_get(conf, common);
}

static char *either_variable(const char *name, const char *other_name)
{
    return g_strdup(s3_variable(name) ? s3_variable(name) : s3_variable(other_name));
}

/* NULL if nothing names one. */
static char *given_url(const S3Settings *settings, const char *bucket, const Site *site)
{
    g_autofree char *hadoops = settings->endpoint ? NULL : hadoop_setting(site, bucket, "endpoint");
    g_autofree char *variable = either_variable("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL");
    const char *text = settings->endpoint ? settings->endpoint : hadoops ? hadoops : variable;
    if (!text || strstr(text, "://"))
        return g_strdup(text);
    g_autofree char *tls = hadoops ? hadoop_setting(site, bucket, "connection.ssl.enabled") : NULL;
    return g_strconcat(tls && g_ascii_strcasecmp(tls, "false") == 0 ? "http://" : "https://", text, NULL);
}

static char *region_in_host(const char *url)
{
    g_autoptr(GRegex) regex = g_regex_new("[.-]([a-z]{2}(-[a-z]+)+-\\d+)\\.(vpce\\.)?amazonaws\\.com", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, url, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

/* From what is said of this bucket or endpoint to what is only the user's habit. */
static char *find_region(const S3Settings *settings, const char *url, const char *bucket, const Site *site)
{
    char *region = settings->region ? g_strdup(settings->region) : url ? region_in_host(url) : NULL;
    if (!region)
        region = hadoop_setting(site, bucket, "endpoint.region");
    if (!region)
        region = either_variable("AWS_REGION", "AWS_DEFAULT_REGION");
    if (!region)
        region = s3_profile_region(site);
    return region ? region : g_strdup(DEFAULT_REGION);
}

static bool uses_virtual_host(const S3Settings *settings, const char *host, const char *bucket, const Site *site)
{
    if (settings->addressing != ADDRESSING_UNSET)
        return settings->addressing == ADDRESSING_VIRTUAL_HOST;
    /* No certificate covers a name with a dot. */
    if (g_hostname_is_ip_address(host) || !consists_of(bucket, HOST_LABEL))
        return false;
    g_autofree char *path_style = hadoop_setting(site, bucket, "path.style.access");
    if (path_style)
        return g_ascii_strcasecmp(path_style, "true") != 0;
    return g_str_has_suffix(host, ".amazonaws.com") || g_str_has_suffix(host, ".amazonaws.com.cn");
}

static bool set_address(Endpoint *self, const S3Settings *settings, const char *url, const char *bucket,
                        const Site *site, GError **error)
{
    g_autoptr(GUri) uri = s3_is_word(url) ? g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL) : NULL;
    const char *scheme = uri ? g_uri_get_scheme(uri) : "";
    const char *host = uri ? g_uri_get_host(uri) : NULL;
    const int usual_port = g_str_equal(scheme, "https") ? 443 : g_str_equal(scheme, "http") ? 80 : 0;
    if (!usual_port || !host || !*host || g_uri_get_userinfo(uri) || g_uri_get_query(uri) ||
        strlen(g_uri_get_path(uri)) > 1)
        return fail(error, ERROR_FATAL,
                    "'%s' is not an S3 endpoint\nhint: give only a host and port, as https://s3.example.com:9000", url);
    const bool is_virtual = uses_virtual_host(settings, host, bucket, site);
    g_autofree char *name = is_virtual ? g_strconcat(bucket, ".", host, NULL) : g_strdup(host);
    const int port = g_uri_get_port(uri) == usual_port ? -1 : g_uri_get_port(uri);
    self->origin = g_uri_join(G_URI_FLAGS_ENCODED, scheme, NULL, name, port, "", NULL, NULL);
    self->host = g_strdup(self->origin + strlen(scheme) + strlen("://"));
    self->bucket_path = is_virtual ? g_strdup("") : g_strconcat("/", bucket, NULL);
    return true;
}

static char *setting_or_older(const Site *site, const char *bucket, const char *key, const char *older_key)
{
    char *value = hadoop_setting(site, bucket, key);
    return value ? value : hadoop_setting(site, bucket, older_key);
}

/* To ignore the site's choice would leave data under a weaker key than its other data. */
static bool find_encryption(Endpoint *self, const char *bucket, const Site *site, GError **error)
{
    g_autofree char *method =
        setting_or_older(site, bucket, "encryption.algorithm", "server-side-encryption-algorithm");
    self->encryption = g_new0(char *, 3);
    if (!method)
        return true;
    const char *name = g_ascii_strcasecmp(method, "AES256") == 0     ? "AES256"
                       : g_ascii_strcasecmp(method, "SSE-KMS") == 0  ? "aws:kms"
                       : g_ascii_strcasecmp(method, "DSSE-KMS") == 0 ? "aws:kms:dsse"
                                                                     : NULL;
    if (!name)
        return fail(error, ERROR_FATAL,
                    "Hadoop's settings ask for the encryption '%s' in the bucket '%s', which is not supported\n"
                    "hint: use a bucket with AES256, SSE-KMS or DSSE-KMS",
                    method, bucket);
    self->encryption[0] = g_strconcat("x-amz-server-side-encryption:", name, NULL);
    g_autofree char *key = setting_or_older(site, bucket, "encryption.key", "server-side-encryption.key");
    if (!key || !g_str_has_prefix(name, "aws:kms"))
        return true;
    self->encryption[1] = g_strconcat("x-amz-server-side-encryption-aws-kms-key-id:", key, NULL);
    return s3_is_word(key) || fail(error, ERROR_FATAL, "fs.s3a.encryption.key is not the name of a KMS key");
}

bool endpoint_find(Endpoint *self, const char *bucket, const Site *site, GError **error)
{
    const S3Settings *settings = site && site->s3 ? site->s3 : &(S3Settings){0};
    g_autofree char *url = given_url(settings, bucket, site);
    self->region = find_region(settings, url, bucket, site);
    if (!*self->region || !consists_of(self->region, HOST_LABEL G_CSET_A_2_Z "_"))
        return fail(error, ERROR_FATAL, "'%s' is not an S3 region\nhint: give one such as eu-west-1", self->region);
    /* Hadoop's default stands for Amazon as a whole. */
    if (!url || g_str_equal(url, "https://s3.amazonaws.com")) {
        g_free(url);
        url = g_strconcat("https://s3.", self->region, ".amazonaws.com",
                          g_str_has_prefix(self->region, "cn-") ? ".cn" : "", NULL);
    }
    return set_address(self, settings, url, bucket, site, error) && find_encryption(self, bucket, site, error);
}

void endpoint_clear(Endpoint *self)
{
    g_free(self->origin);
    g_free(self->host);
    g_free(self->bucket_path);
    g_free(self->region);
    g_strfreev(self->encryption);
}
