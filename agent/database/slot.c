/* A slot is a name in Linux's abstract socket namespace. Unlike a lock file, it needs no folder that every user may
 * write, and a service's private /tmp does not hide it. */
#include "agent/database/slot.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

int slot_take(const char *server, unsigned limit, GError **error)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, server, -1);
    const int holder = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    int cause = holder < 0 ? errno : EADDRINUSE;
    for (unsigned slot = 0; cause == EADDRINUSE && slot < limit; slot++) {
        struct sockaddr_un name = {.sun_family = AF_UNIX};
        const int length = g_snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "agent/%.32s/%u", digest, slot);
        if (bind(holder, (struct sockaddr *)&name, offsetof(struct sockaddr_un, sun_path) + 1 + length) == 0)
            return holder;
        cause = errno;
    }
    if (holder >= 0)
        close(holder);
    if (cause == EADDRINUSE)
        fail(error, ERROR_LOCKED, "all %u connections that max-connections allows are in use", limit);
    else
        fail(error, ERROR_FATAL, "cannot count connections for max-connections: %s", g_strerror(cause));
    return -1;
}
