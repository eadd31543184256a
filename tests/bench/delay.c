/* Runs a command far from the servers: in a network namespace of its own, where each of the ports is relayed to the
 * same port of this one, late. Few kernels of build machines have netem. The relay's CPU time is not the command's.
 * Usage: delay ROUND-TRIP-MS PORT,... COMMAND... */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sched.h>
#include <stdbool.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHUNK_BYTES (256 << 10)
/* What one direction has under way at most: Linux's largest send buffer, by default. */
#define WINDOW_BYTES (4 << 20)

static int64_t one_way_micros;

typedef struct {
    int64_t due;
    ssize_t size; /* Zero ends the stream. */
    char bytes[];
} Chunk;

typedef struct {
    int from, to;
    int64_t opens_at;
} Direction;

static int must(int result, const char *call)
{
    if (result < 0)
        g_error("%s: %s", call, g_strerror(errno));
    return result;
}

static Chunk *receive(const Direction *self)
{
    Chunk *chunk = g_malloc(sizeof(Chunk) + CHUNK_BYTES);
    const ssize_t size = read(self->from, chunk->bytes, CHUNK_BYTES);
    const int64_t now = g_get_monotonic_time();
    *chunk = (Chunk){MAX(now, self->opens_at) + one_way_micros, MAX(size, 0)};
    return g_realloc(chunk, sizeof(Chunk) + (size_t)chunk->size);
}

static void *carry(void *direction)
{
    const Direction *self = direction;
    GQueue line = G_QUEUE_INIT;
    ssize_t under_way = 0;
    for (bool has_ended = false; !has_ended || line.length > 0;) {
        const Chunk *first = g_queue_peek_head(&line);
        const int64_t wait = first ? first->due - g_get_monotonic_time() : G_USEC_PER_SEC - 1;
        struct pollfd input = {has_ended || under_way >= WINDOW_BYTES ? -1 : self->from, POLLIN, 0};
        if (wait <= 0) {
            g_autofree Chunk *chunk = g_queue_pop_head(&line);
            under_way -= chunk->size;
            if (send(self->to, chunk->bytes, (size_t)chunk->size, MSG_NOSIGNAL) < 0)
                break;
        } else if (ppoll(&input, 1, &(struct timespec){.tv_nsec = wait * 1000}, NULL) > 0) {
            Chunk *chunk = receive(self);
            has_ended = chunk->size == 0;
            under_way += chunk->size;
            g_queue_push_tail(&line, chunk);
        }
    }
    g_queue_clear_full(&line, g_free);
    shutdown(self->to, SHUT_WR);
    return NULL;
}

/* TCP's handshake takes a round trip. A server that speaks first does so half of one later. */
static void *relay(void *accepted)
{
    const int client = GPOINTER_TO_INT(accepted);
    const int server = must(socket(AF_INET, SOCK_STREAM, 0), "socket");
    const int64_t connected = g_get_monotonic_time() + 2 * one_way_micros;
    struct sockaddr address;
    must(getsockname(client, &address, &(socklen_t){sizeof address}), "getsockname");
    must(connect(server, &address, sizeof address), "connect");
    setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &(int){true}, sizeof(int));
    setsockopt(server, IPPROTO_TCP, TCP_NODELAY, &(int){true}, sizeof(int));
    Direction out = {client, server, connected}, back = {server, client, connected + one_way_micros};
    GThread *other = g_thread_new(NULL, carry, &out);
    carry(&back);
    g_thread_join(other);
    close(client);
    close(server);
    return NULL;
}

static int listen_on(const char *port)
{
    const int listener = must(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket");
    const struct sockaddr_in address = {.sin_family = AF_INET,
                                        .sin_port = htons((uint16_t)g_ascii_strtoull(port, NULL, 10)),
                                        .sin_addr = {htonl(INADDR_LOOPBACK)}};
    must(bind(listener, (const struct sockaddr *)&address, sizeof address), "bind");
    must(listen(listener, SOMAXCONN), "listen");
    return listener;
}

/* Until the process after the listeners ends. */
static void serve(struct pollfd *listeners, unsigned count)
{
    while (poll(listeners, count + 1, -1) > 0 && !listeners[count].revents)
        for (unsigned i = 0; i < count; i++)
            if (listeners[i].revents)
                g_thread_unref(g_thread_new(NULL, relay, GINT_TO_POINTER(accept(listeners[i].fd, NULL, NULL))));
}

int main(int argc, char **argv)
{
    if (argc < 4)
        g_error("usage: delay ROUND-TRIP-MS PORT,... COMMAND...");
    one_way_micros = g_ascii_strtoll(argv[1], NULL, 10) * G_TIME_SPAN_MILLISECOND / 2;
    const int servers = must(open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC), "open");
    must(unshare(CLONE_NEWNET), "unshare");
    const struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP};
    must(ioctl(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), SIOCSIFFLAGS, &loopback), "ioctl");

    g_auto(GStrv) ports = g_strsplit(argv[2], ",", -1);
    const unsigned count = g_strv_length(ports);
    g_autofree struct pollfd *listeners = g_new(struct pollfd, count + 1);
    for (unsigned i = 0; i < count; i++)
        listeners[i] = (struct pollfd){listen_on(ports[i]), POLLIN, 0};
    listeners[count] = (struct pollfd){must((int)syscall(SYS_pidfd_open, getpid(), 0), "pidfd_open"), POLLIN, 0};
    /* The relay is a grandchild, as a command such as strace waits for all its children. */
    if (must(fork(), "fork") > 0) {
        wait(NULL);
        must(execvp(argv[3], argv + 3), argv[3]);
    }
    must(setns(servers, CLONE_NEWNET), "setns");
    if (must(fork(), "fork") == 0)
        serve(listeners, count);
    return 0;
}
