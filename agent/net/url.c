#include "agent/net/url.h"

bool path_is_url(const char *path)
{
    return g_uri_peek_scheme(path) && strchr(path, ':')[1] == '/';
}

bool path_is_inside(const char *path, const char *folder)
{
    g_autofree char *start = g_build_path("/", folder, "/", NULL);
    return g_str_has_prefix(path, start);
}

char *host_and_port(const char *host, unsigned port)
{
    return g_strdup_printf(strchr(host, ':') ? "[%s]:%u" : "%s:%u", host, port);
}
