/* From the text of a path or URL to a driver and an absolute path. */
#include "agent/storage/local/local.h"
#include "agent/storage/webhdfs/webhdfs.h"

/* A URL as Hadoop reads one: all that follows the authority is the path, as it stands. */
typedef struct {
    const char *scheme; /* In lower case. NULL for a bare path. */
    char *authority;    /* Empty if there is none. */
    const char *path;
} Parts;

static void parts_clear(Parts *self)
{
    g_free(self->authority);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Parts, parts_clear)

static Parts split(const char *text)
{
    const char *scheme = g_uri_peek_scheme(text);
    const char *rest = scheme ? text + strlen(scheme) + 1 : "";
    if (*rest != '/')
        return (Parts){.authority = g_strdup(""), .path = text};
    const char *authority = g_str_has_prefix(rest, "//") ? rest + 2 : rest;
    const char *path = strchrnul(authority, '/');
    return (Parts){scheme, g_strndup(authority, (size_t)(path - authority)), *path ? path : "/"};
}

static bool has_scheme(const Parts *parts, const char *scheme)
{
    return g_strcmp0(parts->scheme, scheme) == 0;
}

static bool is_webhdfs(const Parts *parts)
{
    return has_scheme(parts, "webhdfs") || has_scheme(parts, "swebhdfs");
}

static char *absolute_path(const char *path, const char *base)
{
    /* POSIX lets two leading slashes mean something else, so GLib would keep them. */
    while (g_str_has_prefix(path, "//"))
        path++;
    return g_canonicalize_filename(path, base);
}

/* Adds the NameNodes of the site's file system: none if that is the local disk. */
static bool add_site_namenodes(const Site *site, GPtrArray *namenodes, GError **error)
{
    const FilesystemSettings *settings = site ? site->filesystem : NULL;
    for (unsigned i = 0; settings && i < settings->urls_count; i++) {
        g_auto(Parts) parts = split(settings->urls[i]);
        const bool is_root = g_str_equal(parts.path, "/");
        if (has_scheme(&parts, "file") && is_root && !*parts.authority && settings->urls_count == 1)
            return true;
        if (!is_webhdfs(&parts) || !is_root)
            return fail(error, ERROR_FATAL,
                        "the site's filesystem.url '%s' does not name a WebHDFS server\n"
                        "hint: give the NameNode's HTTP address and no path, as webhdfs://HOST:9870 or "
                        "swebhdfs://HOST:9871",
                        settings->urls[i]);
        char *namenode = webhdfs_namenode_url(parts.scheme, parts.authority, error);
        if (!namenode)
            return false;
        g_ptr_array_add(namenodes, namenode);
    }
    return true;
}

/* One of the site's NameNodes stands for them all, so that a failover is followed. */
static bool keep_named_cluster(const Parts *parts, GPtrArray *namenodes, GError **error)
{
    g_autofree char *named = webhdfs_namenode_url(parts->scheme, parts->authority, error);
    if (!named)
        return false;
    if (!g_ptr_array_find_with_equal_func(namenodes, named, g_str_equal, NULL)) {
        g_ptr_array_set_size(namenodes, 0);
        g_ptr_array_add(namenodes, g_steal_pointer(&named));
    }
    return true;
}

/* Leaves `namenodes` empty for the local disk. */
static bool find_namenodes(const char *text, const Parts *parts, const Site *site, GPtrArray *namenodes, GError **error)
{
    if (has_scheme(parts, "file"))
        return !*parts->authority || g_ascii_strcasecmp(parts->authority, "localhost") == 0 ||
               fail(error, ERROR_FATAL, "'%s' names a host\nhint: a local URL has three slashes, as file:///data/out",
                    text);
    if (parts->scheme && !is_webhdfs(parts) && !has_scheme(parts, "hdfs"))
        return fail(error, ERROR_FATAL,
                    "'%s' is not a file system that can be used\n"
                    "hint: give a path, or a URL that starts with webhdfs://, swebhdfs://, hdfs:// or file://",
                    parts->scheme);
    if (!add_site_namenodes(site, namenodes, error))
        return false;
    if (is_webhdfs(parts))
        return keep_named_cluster(parts, namenodes, error);
    return !parts->scheme || namenodes->len > 0 ||
           fail(error, ERROR_FATAL,
                "'%s' is reached through WebHDFS, and no site file says where that is\n"
                "hint: set filesystem.url in agent.yaml, or write the URL as webhdfs://HOST:9870/PATH",
                text);
}

static bool check_not_root(const char *text, const char *path, GError **error)
{
    return !g_str_equal(path, "/") ||
           fail(error, ERROR_FATAL, "'%s' is the root of the file system\nhint: name a folder below it", text);
}

static bool check_path(const char *text, const char *path, bool on_hdfs, GError **error)
{
    if (!*path)
        return fail(error, ERROR_FATAL, "the path is empty\nhint: name a folder");
    if (g_str_equal(path, "~") || g_str_has_prefix(path, "~/"))
        return fail(error, ERROR_FATAL, "'%s' starts with '~', which only a shell expands\nhint: %s", text,
                    on_hdfs ? "leave it out: a relative path is under the user's home" : "write ${HOME} instead");
    if (on_hdfs && (strchr(path, ':') || !g_utf8_validate(path, -1, NULL)))
        return fail(error, ERROR_FATAL, "'%s' is not a path that HDFS allows\nhint: use UTF-8 with no ':'", text);
    if (*path != '/')
        return true;
    g_autofree char *absolute = absolute_path(path, NULL);
    return check_not_root(text, absolute, error);
}

/* Returns the NameNodes that serve it. */
static GPtrArray *check(const char *text, const Parts *parts, const Site *site, GError **error)
{
    g_autoptr(GPtrArray) namenodes = g_ptr_array_new_with_free_func(g_free);
    if (!find_namenodes(text, parts, site, namenodes, error) || !check_path(text, parts->path, namenodes->len, error))
        return NULL;
    return g_steal_pointer(&namenodes);
}

bool location_check(const char *text, const Site *site, GError **error)
{
    g_auto(Parts) parts = split(text);
    g_autoptr(GPtrArray) namenodes = check(text, &parts, site, error);
    return namenodes != NULL;
}

static const char *hdfs_user(const Site *site)
{
    if (site && site->filesystem && site->filesystem->user)
        return site->filesystem->user;
    const char *user = g_getenv("HADOOP_USER_NAME");
    return user && *user ? user : g_get_user_name();
}

static bool open_on_hdfs(Location *self, const Parts *parts, GPtrArray *namenodes, const Site *site, GError **error)
{
    self->storage = webhdfs_open(namenodes, hdfs_user(site));
    if (has_scheme(parts, "hdfs") && *parts->authority &&
        !webhdfs_check_cluster(self->storage, parts->authority, error))
        return false;
    g_autofree char *base = *parts->path == '/' ? g_strdup("/") : webhdfs_home(self->storage, error);
    self->path = base ? absolute_path(parts->path, base) : NULL;
    return base != NULL;
}

Location *location_open(const char *text, const Site *site, GError **error)
{
    g_auto(Parts) parts = split(text);
    g_autoptr(GPtrArray) namenodes = check(text, &parts, site, error);
    if (!namenodes)
        return NULL;
    g_autoptr(Location) self = g_new0(Location, 1);
    if (namenodes->len == 0) {
        self->storage = local_open();
        self->path = absolute_path(parts.path, NULL);
    } else if (!open_on_hdfs(self, &parts, namenodes, site, error)) {
        return NULL;
    }
    self->url = g_strconcat(self->storage->root, self->path, NULL);
    return check_not_root(text, self->path, error) ? g_steal_pointer(&self) : NULL;
}

void location_free(Location *self)
{
    storage_free(self->storage);
    g_free(self->path);
    g_free(self->url);
    g_free(self);
}

char *location_hadoop_url(const Location *self, GError **error)
{
    g_autofree char *root = self->storage->driver->hadoop_root(self->storage, error);
    return root ? g_strconcat(root, self->path, NULL) : NULL;
}
