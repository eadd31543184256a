#include "agent/job/site_discovery.h"

#include <unistd.h>

#define DEFAULT_FS "fs.defaultFS"

static char *find_file(const char *variable, const char *name)
{
    const char *folder = g_getenv(variable);
    g_autofree char *path = folder && *folder ? g_build_filename(folder, name, NULL) : NULL;
    return path && g_file_test(path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK) ? g_steal_pointer(&path) : NULL;
}

static bool read_hadoop_files(HadoopConf *conf, GError **error)
{
    g_autofree char *core = find_file("HADOOP_CONF_DIR", "core-site.xml");
    g_autofree char *hdfs = find_file("HADOOP_CONF_DIR", "hdfs-site.xml");
    g_autofree char *tls = find_file("HADOOP_CONF_DIR", "ssl-client.xml");
    /* Sites keep this one from users for its passwords. Without it fewer servers are trusted, and never more. */
    const char *const paths[] = {core, hdfs, tls && access(tls, R_OK) == 0 ? tls : NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        if (paths[i] && !hadoop_conf_add_file(conf, paths[i], NULL, error))
            return false;
    return true;
}

/* Hive's files may repeat Hadoop's keys with values that are meant for its servers alone. */
static bool read_hive_files(HadoopConf *conf, bool *out_found, GError **error)
{
    static const char *const files[][2] = {{"hive-site.xml", "hive."}, {"beeline-site.xml", "beeline."}};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = find_file("HIVE_CONF_DIR", files[i][0]);
        if (!path)
            path = find_file("HADOOP_CONF_DIR", files[i][0]);
        *out_found |= path != NULL;
        if (path && !hadoop_conf_add_file(conf, path, files[i][1], error))
            return false;
    }
    return true;
}

static void set_filesystem_url(Site *site, const char *url)
{
    if (!site->filesystem)
        site->filesystem = g_new0(FilesystemSettings, 1);
    FilesystemSettings *settings = site->filesystem;
    for (unsigned i = 0; i < settings->urls_count; i++)
        g_free(settings->urls[i]);
    settings->urls = g_renew(char *, settings->urls, 1);
    settings->urls[0] = g_strdup(url);
    settings->urls_count = 1;
}

/* The site file's password and `cluster` belong to the servers that it names, and must not go to another. */
static void override_filesystem(Site *site, const char *given)
{
    FilesystemSettings *settings = site->filesystem;
    g_autofree char *url = g_strndup(given, strlen(given) - g_str_has_suffix(given, "/"));
    if (settings && settings->urls_count > 0) {
        if (g_str_has_prefix(url, "hdfs://") && g_strcmp0(url + strlen("hdfs://"), settings->cluster) == 0)
            return;
        for (unsigned i = 0; i < settings->urls_count; i++)
            if (g_str_equal(settings->urls[i], url) || g_str_equal(settings->urls[i], given))
                return;
        char **const own[] = {&settings->cluster, &settings->login.password_env, &settings->login.password_file,
                              &settings->login.password_command, &settings->login.password_alias};
        for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
            g_clear_pointer(own[i], g_free);
    }
    set_filesystem_url(site, given);
}

/* The files' own default stays on record, since their other keys describe that cluster and not the one given. */
static bool add_given(Site *site, const HadoopOptions *given, GError **error)
{
    for (char **path = given->files; path && *path; path++)
        if (!hadoop_conf_add_file(site->hadoop, *path, NULL, error))
            return false;
    for (char **property = given->properties; property && *property; property++) {
        g_auto(GStrv) pair = g_strsplit(*property, "=", 2);
        if (g_strv_length(pair) != 2)
            return fail(error, ERROR_FATAL, "a -D option has no '='\nhint: write it as -D key=value");
        if (g_str_equal(hadoop_current_key(g_strstrip(pair[0])), DEFAULT_FS))
            override_filesystem(site, g_strstrip(pair[1]));
        else
            hadoop_conf_set(site->hadoop, pair[0], pair[1]);
    }
    return true;
}

static bool fail_without_url(const Site *site, const char *key, const char *hint, GError **error)
{
    g_autofree char *place = site_locate(site, key);
    return fail(error, ERROR_FATAL, "%s: '%s' has no 'url'\nhint: %s", place, key, hint);
}

static bool settle_filesystem(Site *site, GError **error)
{
    if (site->filesystem && site->filesystem->urls_count > 0)
        return true;
    g_autofree char *url = hadoop_conf_get(site->hadoop, DEFAULT_FS);
    if (url && (site->filesystem || !g_str_has_prefix(url, "file:"))) {
        /* Hadoop still takes its oldest spelling, host:port. */
        g_autofree char *whole = strstr(url, ":/") ? g_strdup(url) : g_strconcat("hdfs://", url, NULL);
        set_filesystem_url(site, whole);
        return true;
    }
    /* Passing over a mistyped folder would send the data to the local disk. */
    const char *folder = g_getenv("HADOOP_CONF_DIR");
    g_autofree char *core = find_file("HADOOP_CONF_DIR", "core-site.xml");
    if (!url && folder && *folder && !core)
        return fail(error, ERROR_FATAL,
                    "$HADOOP_CONF_DIR is '%s', where there is no core-site.xml\n"
                    "hint: name the folder of the cluster's client configuration, or unset it to use the local disk",
                    folder);
    return !site->filesystem ||
           fail_without_url(site, "filesystem",
                            "add the NameNode's address, such as 'url: webhdfs://namenode.example.com:9870', or set "
                            "$HADOOP_CONF_DIR",
                            error);
}

static bool settle_hive(Site *site, bool has_hive_files, GError **error)
{
    if (site->hive && site->hive->url)
        return true;
    if (!has_hive_files && !hadoop_conf_locate(site->hadoop, "hive.server2.thrift.bind.host"))
        return !site->hive ||
               fail_without_url(site, "hive",
                                "add HiveServer2's address, such as 'url: jdbc:hive2://hive.example.com:10000', or set "
                                "$HIVE_CONF_DIR",
                                error);
    if (!site->hive)
        site->hive = g_new0(HiveSettings, 1);
    site->hive->url = hadoop_conf_hive_url(site->hadoop, login_names_password(&site->hive->login));
    site->hive->is_discovered = true;
    return true;
}

bool site_discover(Site *site, const HadoopOptions *given, GError **error)
{
    bool has_hive_files = false;
    site->hadoop = hadoop_conf_new();
    return read_hadoop_files(site->hadoop, error) && read_hive_files(site->hadoop, &has_hive_files, error) &&
           (!given || add_given(site, given, error)) && settle_filesystem(site, error) &&
           settle_hive(site, has_hive_files, error) && hadoop_conf_umask(site->hadoop, &(unsigned){0}, error);
}
