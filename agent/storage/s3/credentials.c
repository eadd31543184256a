/* Credentials from the environment, the shared credentials file or Hadoop's settings. No service is asked for any. */
#include "agent/storage/s3/settings.h"

#include "agent/job/hadoop/alias.h"
#include "agent/job/small_file.h"
#include "agent/net/redact.h"
#include "agent/storage/storage.h"

void credentials_clear(Credentials *self)
{
    g_free(self->key_id);
    g_free(self->secret);
    g_free(self->token);
    g_free(self->origin);
    *self = (Credentials){0};
}

static const char *sites_profile(const Site *site)
{
    return site && site->s3 ? site->s3->profile : NULL;
}

static const char *profile_name(const Site *site)
{
    const char *name = sites_profile(site) ? sites_profile(site) : s3_variable("AWS_PROFILE");
    return name ? name : "default";
}

static char *shared_file(const char *variable, const char *name)
{
    const char *path = s3_variable(variable);
    return path ? g_strdup(path) : g_build_filename(g_get_home_dir(), ".aws", name, NULL);
}

/* A missing file is empty. */
static char *read_shared_file(const char *path, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return g_strdup("");
    g_autoptr(GBytes) bytes = small_file_read(path, error);
    if (!bytes) {
        g_prefix_error(error, "cannot read %s: ", path);
        return NULL;
    }
    return small_file_text(bytes, &(size_t){0});
}

/* Not GKeyFile: that refuses comments after ";", and quotes the line at fault, which may hold a secret. */
static char *profile_value(const char *text, const char *profile, const char *key)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    bool is_inside = false;
    const char *value = "";
    for (char **at = lines; *at; at++) {
        char *line = g_strstrip(*at);
        char *end = strchr(line, *line == '[' ? ']' : '=');
        if (!end)
            continue;
        *end = '\0';
        if (*line == '[')
            is_inside = g_str_equal(g_strstrip(line + (g_str_has_prefix(line, "[profile ") ? 9 : 1)), profile);
        else if (is_inside && g_ascii_strcasecmp(g_strchomp(line), key) == 0)
            value = g_strchug(end + 1);
    }
    return *value ? g_strdup(value) : NULL;
}

char *s3_profile_region(const Site *site)
{
    g_autofree char *path = shared_file("AWS_CONFIG_FILE", "config");
    g_autofree char *text = read_shared_file(path, NULL);
    return text ? profile_value(text, profile_name(site), "region") : NULL;
}

static bool is_found(const Credentials *self)
{
    return self->key_id || self->secret;
}

static bool from_environment(Credentials *self)
{
    credentials_clear(self);
    *self = (Credentials){g_strdup(s3_variable("AWS_ACCESS_KEY_ID")), g_strdup(s3_variable("AWS_SECRET_ACCESS_KEY")),
                          g_strdup(s3_variable("AWS_SESSION_TOKEN")), g_strdup("the environment")};
    return is_found(self);
}

/* A store on S3 cannot hold the keys that it takes to read it. */
static GBytes *fetch_store(const char *url, const Site *site, GError **error)
{
    if (g_strcmp0(g_uri_peek_scheme(url), "s3a") == 0) {
        fail(error, ERROR_NOT_FOUND, "it is on S3 itself");
        return NULL;
    }
    g_autoptr(Location) file = location_open(url, site, error);
    return file ? storage_read_all(file->storage, file->path, error) : NULL;
}

/* Leaves `*out_value` NULL if neither a credential provider nor the configuration has it. */
static bool hadoop_secret(const Site *site, const char *bucket, const char *key, char **out_value, GError **error)
{
    g_autofree char *own = s3_bucket_key(bucket, key);
    g_autofree char *common = g_strconcat("fs.s3a.", key, NULL);
    const char *const aliases[] = {own, common};
    for (size_t i = 0; site && i < G_N_ELEMENTS(aliases) && !*out_value; i++) {
        g_autoptr(GError) cause = NULL;
        *out_value = alias_read(aliases[i], fetch_store, site, &cause);
        if (cause && !error_is(cause, ERROR_NOT_FOUND)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
    }
    return true;
}

static bool from_hadoop(Credentials *self, const char *bucket, const Site *site, GError **error)
{
    self->origin = g_strdup("Hadoop's fs.s3a settings");
    return hadoop_secret(site, bucket, "access.key", &self->key_id, error) &&
           (!self->key_id || (hadoop_secret(site, bucket, "secret.key", &self->secret, error) &&
                              hadoop_secret(site, bucket, "session.token", &self->token, error)));
}

static bool from_profile(Credentials *self, const char *profile, GError **error)
{
    g_autofree char *path = shared_file("AWS_SHARED_CREDENTIALS_FILE", "credentials");
    g_autofree char *text = read_shared_file(path, error);
    if (!text)
        return false;
    credentials_clear(self);
    *self = (Credentials){
        profile_value(text, profile, "aws_access_key_id"), profile_value(text, profile, "aws_secret_access_key"),
        profile_value(text, profile, "aws_session_token"), g_strdup_printf("profile '%s' of %s", profile, path)};
    return is_found(self) ||
           fail(error, ERROR_FATAL,
                "no S3 credentials were found: %s has no keys for the profile '%s'\n"
                "hint: add aws_access_key_id and aws_secret_access_key there, or set AWS_ACCESS_KEY_ID and "
                "AWS_SECRET_ACCESS_KEY, or fs.s3a.access.key and fs.s3a.secret.key in core-site.xml",
                path, profile);
}

bool s3_find_credentials(Credentials *self, const char *bucket, const Site *site, GError **error)
{
    if (!sites_profile(site) && !from_hadoop(self, bucket, site, error))
        return false;
    if (!is_found(self) && (sites_profile(site) || !from_environment(self)) &&
        !from_profile(self, profile_name(site), error))
        return false;
    if (!self->key_id || !self->secret)
        return fail(error, ERROR_FATAL, "the S3 credentials in %s lack the %s\nhint: give both there, or neither",
                    self->origin, self->secret ? "access key" : "secret key");
    redact_add(self->secret);
    if (self->token)
        redact_add(self->token);
    return (s3_is_word(self->key_id) && (!self->token || s3_is_word(self->token))) ||
           fail(error, ERROR_FATAL,
                "the access key or session token in %s holds a space or a special character\nhint: copy it again",
                self->origin);
}
