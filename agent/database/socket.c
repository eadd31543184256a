#include "agent/database/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#define BULK_BYTES (256 << 10)
#define WAIT_MILLIS 5

/* Each option only tunes, and a Unix socket lacks some, so a refusal does not matter. */
static void tune(int socket, int level, int option, int value)
{
    (void)setsockopt(socket, level, option, &value, sizeof value);
}

void socket_report_silence(const char *label, unsigned seconds, GError **error)
{
    g_set_error(error, AGENT_ERROR, ERROR_RETRY, "cannot connect to %s: no answer in %u s\nhint: " REACH_HINT, label,
                seconds);
}

int socket_hold(int socket, GError **error)
{
    const int held = fcntl(socket, F_DUPFD_CLOEXEC, 0);
    if (held < 0)
        g_set_error(error, AGENT_ERROR, ERROR_FATAL, "cannot hold the connection: %s", g_strerror(errno));
    else /* libmariadb leaves its own open across exec. */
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

static bool await_input(int socket, int millis)
{
    return poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, millis) > 0;
}

void socket_await_any(int socket)
{
    await_input(socket, WAIT_MILLIS);
}

void socket_await_bulk(int socket)
{
    if (await_input(socket, 0))
        return;
    tune(socket, SOL_SOCKET, SO_RCVLOWAT, BULK_BYTES);
    await_input(socket, WAIT_MILLIS);
    tune(socket, SOL_SOCKET, SO_RCVLOWAT, 1);
}
