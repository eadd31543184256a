#pragma once
#include <glib.h>
#include <stdbool.h>

/* Whether it has a scheme and an absolute path. */
bool path_is_url(const char *path);

/* Whether it lies under `folder`, going by the text alone. Both are paths, or both URLs. */
bool path_is_inside(const char *path, const char *folder);

/* "HOST:PORT", with an IPv6 address in brackets. */
char *host_and_port(const char *host, unsigned port);
