#include "agent/database/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#define BULK_BYTES (256 << 10)
#define BULK_WAIT_MILLIS 4

/* Each option only tunes, and a Unix socket lacks some, so a refusal does not matter. */
static void tune(int socket, int level, int option, int value)
{
    (void)setsockopt(socket, level, option, &value, sizeof value);
}

int socket_hold(int socket, GError **error)
{
    const int held = fcntl(socket, F_DUPFD_CLOEXEC, 0);
    if (held < 0)
        g_set_error(error, AGENT_ERROR, ERROR_FATAL, "cannot hold the connection: %s", g_strerror(errno));
    else
        (void)fcntl(socket, F_SETFD, FD_CLOEXEC);
    return held;
}

void socket_keep_alive(int socket)
{
    tune(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
    tune(socket, IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_IDLE_SECONDS);
    tune(socket, IPPROTO_TCP, TCP_KEEPINTVL, KEEPALIVE_INTERVAL_SECONDS);
    tune(socket, IPPROTO_TCP, TCP_KEEPCNT, KEEPALIVE_PROBES);
}

void socket_await_bulk(int socket)
{
    struct pollfd readable = {.fd = socket, .events = POLLIN};
    tune(socket, SOL_SOCKET, SO_RCVLOWAT, BULK_BYTES);
    const int ready = poll(&readable, 1, BULK_WAIT_MILLIS);
    tune(socket, SOL_SOCKET, SO_RCVLOWAT, 1);
    if (ready <= 0)
        (void)poll(&readable, 1, -1);
}
