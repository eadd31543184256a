#include "agent/net/socket.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

#define CANCEL_CHECK_MILLIS 100
#define READ_SIZE ((size_t)256 * 1024)

struct Socket {
    int fd;
};

typedef struct addrinfo AddressList;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AddressList, freeaddrinfo)

Deadline deadline_in(unsigned seconds, Cancel *cancel)
{
    return (Deadline){g_get_monotonic_time() + (int64_t)seconds * G_USEC_PER_SEC, seconds, cancel};
}

static bool fail_with_code(int code, GError **error)
{
    g_autofree char *cause = g_ascii_strdown(g_strerror(code), -1);
    return fail(error, ERROR_RETRY, "%s", cause);
}

static bool wait_until_ready(const Socket *self, short events, const Deadline *deadline, GError **error)
{
    while (cancel_check(deadline->cancel, error)) {
        if (g_get_monotonic_time() >= deadline->at)
            return fail(error, ERROR_RETRY, "no answer in %u seconds", deadline->seconds);
        struct pollfd watched = {.fd = self->fd, .events = events};
        const int ready = poll(&watched, 1, CANCEL_CHECK_MILLIS);
        if (ready > 0)
            return true;
        if (ready < 0 && errno != EINTR)
            return fail_with_code(errno, error);
    }
    return false;
}

static bool connect_to(Socket *self, const AddressList *address, const Deadline *deadline, GError **error)
{
    self->fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (self->fd < 0 || (connect(self->fd, address->ai_addr, address->ai_addrlen) != 0 && errno != EINPROGRESS))
        return fail_with_code(errno, error);
    if (!wait_until_ready(self, POLLOUT, deadline, error))
        return false;

    int code = 0;
    getsockopt(self->fd, SOL_SOCKET, SO_ERROR, &code, &(socklen_t){sizeof code});
    setsockopt(self->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return code == 0 || fail_with_code(code, error);
}

Socket *socket_connect(const char *host, unsigned port, const Deadline *deadline, GError **error)
{
    g_autofree char *service = g_strdup_printf("%u", port);
    g_autoptr(AddressList) addresses = NULL;
    const int code = getaddrinfo(host, service, &(AddressList){.ai_socktype = SOCK_STREAM}, &addresses);
    if (code != 0) {
        fail(error, ERROR_RETRY, "cannot resolve the host's name (%s)", gai_strerror(code));
        return NULL;
    }

    unsigned left = 0;
    for (const AddressList *address = addresses; address; address = address->ai_next)
        left++;
    for (const AddressList *address = addresses; address; address = address->ai_next, left--) {
        /* An address that drops packets must leave time for the others. */
        Deadline share = *deadline;
        share.at -= (share.at - g_get_monotonic_time()) / left * (left - 1);
        g_autoptr(Socket) self = g_new0(Socket, 1);
        if (connect_to(self, address, &share, address->ai_next ? NULL : error))
            return g_steal_pointer(&self);
    }
    return NULL;
}

static bool should_wait(void)
{
    return errno == EAGAIN || errno == EINTR;
}

bool socket_write(Socket *self, const void *data, size_t size, const Deadline *deadline, GError **error)
{
    for (size_t done = 0; done < size;) {
        if (!wait_until_ready(self, POLLOUT, deadline, error))
            return false;
        const ssize_t sent = send(self->fd, (const char *)data + done, size - done, MSG_NOSIGNAL);
        if (sent < 0 && !should_wait())
            return fail_with_code(errno, error);
        done += (size_t)MAX(sent, 0);
    }
    return true;
}

bool socket_read_some(Socket *self, Buffer *out, size_t limit, const Deadline *deadline, GError **error)
{
    const size_t room = MIN(limit, READ_SIZE);
    while (wait_until_ready(self, POLLIN, deadline, error)) {
        const ssize_t received = recv(self->fd, buffer_reserve(out, room), room, 0);
        if (received > 0) {
            out->size += (size_t)received;
            return true;
        }
        if (received == 0)
            return fail(error, ERROR_RETRY, "the server closed the connection");
        if (!should_wait())
            return fail_with_code(errno, error);
    }
    return false;
}

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} Address;

/* The kernel reaches an address of this host from that same address, or from 127.0.0.1. */
bool socket_peer_is_this_host(const Socket *self)
{
    Address ours = {.v6 = {0}}, theirs = {.v6 = {0}};
    if (getsockname(self->fd, &ours.any, &(socklen_t){sizeof ours}) != 0 ||
        getpeername(self->fd, &theirs.any, &(socklen_t){sizeof theirs}) != 0)
        return false;
    if (theirs.any.sa_family == AF_INET6)
        return IN6_ARE_ADDR_EQUAL(&ours.v6.sin6_addr, &theirs.v6.sin6_addr);
    return ours.v4.sin_addr.s_addr == theirs.v4.sin_addr.s_addr || ntohl(ours.v4.sin_addr.s_addr) == INADDR_LOOPBACK;
}

void socket_free(Socket *self)
{
    if (self->fd >= 0)
        close(self->fd);
    g_free(self);
}
