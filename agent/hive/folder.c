#include "agent/hive/folder.h"

#include "agent/hive/partition_names.h"

#include <string.h>

#define HDFS_DEFAULT_PORT ":8020"

const char *hive_folder_path(const char *url)
{
    const char *path = strchrnul(url, '/');
    return path > url && g_str_has_prefix(path, "//") ? strchrnul(path + 2, '/') : path;
}

bool hive_folder_is_local(const char *url)
{
    return g_strcmp0(g_uri_peek_scheme(url), "file") == 0;
}

static char *canonical(const char *url)
{
    const char *path = hive_folder_path(url);
    g_autofree char *server = hive_folder_is_local(url) ? g_strdup("file:") : g_ascii_strdown(url, path - url);
    if (g_str_has_prefix(server, "hdfs:") && g_str_has_suffix(server, HDFS_DEFAULT_PORT))
        server[strlen(server) - strlen(HDFS_DEFAULT_PORT)] = '\0';
    g_autofree char *plain_path = g_canonicalize_filename(path + strspn(path, "/"), "/");
    return g_strconcat(server, plain_path, NULL);
}

bool hive_folder_equal(const char *a, const char *b)
{
    g_autofree char *first = canonical(a);
    g_autofree char *second = canonical(b);
    return g_str_equal(first, second);
}

bool hive_folder_path_holds(const char *folder, const char *url)
{
    g_autofree char *outer = canonical(folder);
    g_autofree char *inner = canonical(url);
    return partition_name_holds(hive_folder_path(outer) + 1, hive_folder_path(inner) + 1);
}
