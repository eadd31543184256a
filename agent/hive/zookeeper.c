#include "agent/hive/zookeeper.h"

#include "agent/hive/transport.h"

#include <poll.h>
#include <zookeeper/zookeeper.h>

#define SESSION_MILLIS 10000
#define CANCEL_CHECK_MILLIS 100
#define STATUS_COMMAND "srvr"
#define MAX_STATUS_BYTES 4096
#define RESOLVE_ONCE (-1)

typedef struct {
    zhandle_t *handle;
    const char *path;
    GPtrArray *contents;
    bool has_asked;
    unsigned awaited_replies;
    int status; /* The first failure. */
} Listing;

/* A node that is gone is no failure: servers come and go. */
static void note_status(Listing *self, int status)
{
    if (self->status == ZOK && status != ZNONODE)
        self->status = status;
}

static void note_request(Listing *self, int status)
{
    self->awaited_replies += status == ZOK;
    note_status(self, status);
}

static void take_content(int status, const char *value, int size, G_GNUC_UNUSED const struct Stat *stat,
                         const void *data)
{
    Listing *self = (Listing *)data;
    self->awaited_replies--;
    note_status(self, status);
    if (status == ZOK && size > 0)
        g_ptr_array_add(self->contents, g_utf8_make_valid(value, size));
}

static void take_children(int status, const struct String_vector *names, const void *data)
{
    Listing *self = (Listing *)data;
    self->awaited_replies--;
    note_status(self, status);
    for (int i = 0; status == ZOK && i < names->count; i++) {
        g_autofree char *child = g_build_path("/", self->path, names->data[i], NULL);
        note_request(self, zoo_aget(self->handle, child, false, take_content, self));
    }
}

/* The library has no thread of its own. It reports failures to the callbacks, and reconnects by itself. */
static void let_library_work(zhandle_t *handle)
{
    int interest = 0;
    struct pollfd watched = {.fd = -1};
    zookeeper_interest(handle, &watched.fd, &interest, &(struct timeval){0});
    watched.events = (short)((interest & ZOOKEEPER_READ ? POLLIN : 0) | (interest & ZOOKEEPER_WRITE ? POLLOUT : 0));
    poll(&watched, 1, CANCEL_CHECK_MILLIS);
    zookeeper_process(handle, (watched.revents & (POLLIN | POLLHUP | POLLERR) ? ZOOKEEPER_READ : 0) |
                                  (watched.revents & (POLLOUT | POLLHUP | POLLERR) ? ZOOKEEPER_WRITE : 0));
}

static bool await_listing(Listing *self, const Deadline *deadline, GError **error)
{
    while (self->status == ZOK && (!self->has_asked || self->awaited_replies > 0)) {
        if (!cancel_check(deadline->cancel, error))
            return false;
        if (g_get_monotonic_time() >= deadline->at)
            return fail(error, ERROR_RETRY, "no answer in %u seconds", deadline->seconds);
        let_library_work(self->handle);
        if (!self->has_asked && zoo_state(self->handle) == ZOO_CONNECTED_STATE) {
            self->has_asked = true;
            note_request(self, zoo_aget_children(self->handle, self->path, false, take_children, self));
        }
    }
    if (self->status == ZNOAUTH || self->status == ZSESSIONCLOSEDREQUIRESASLAUTH)
        return fail(error, ERROR_FATAL,
                    "it wants a login to read %s, which is not supported\n"
                    "hint: list the HiveServer2s in hive.url, as jdbc:hive2://HOST1:10000,HOST2:10000",
                    self->path);
    return self->status == ZOK || fail(error, ERROR_RETRY, "%s", zerror(self->status));
}

/* The library would try a dead host until the deadline, and takes any service's answer for a handshake, after which it
 * can hang. A ZooKeeper answers this command with its name, or, where it is forbidden, with the command's. */
static bool check_is_zookeeper(const HiveHost *host, const Deadline *deadline, GError **error)
{
    g_autoptr(Socket) socket = socket_connect(host->name, host->port, deadline, error);
    g_auto(Buffer) reply = {0};
    if (!socket || !socket_write(socket, STATUS_COMMAND, strlen(STATUS_COMMAND), deadline, error) ||
        !socket_read_some(socket, &reply, MAX_STATUS_BYTES, deadline, error))
        return false;
    g_autofree char *text = g_strndup(reply.data, reply.size);
    if (strstr(text, "not currently serving"))
        return fail(error, ERROR_RETRY, "it is not serving requests\nhint: check that most of the ensemble is running");
    return strcasestr(text, "zookeeper") || g_str_has_prefix(text, STATUS_COMMAND) ||
           fail(error, ERROR_RETRY, "the answer is not ZooKeeper's");
}

static void discard_log(G_GNUC_UNUSED const char *line)
{
}

static GPtrArray *ask(const HiveHost *host, const char *path, Cancel *cancel, GError **error)
{
    const Deadline deadline = deadline_in(HIVE_CONNECT_SECONDS, cancel);
    if (!check_is_zookeeper(host, &deadline, error))
        return NULL;

    g_autofree char *address = g_strdup_printf("%s:%u", host->name, host->port);
    g_autoptr(GPtrArray) contents = g_ptr_array_new_with_free_func(g_free);
    Listing listing = {.path = path, .contents = contents};
    listing.handle = zookeeper_init2(address, NULL, SESSION_MILLIS, NULL, NULL, 0, discard_log);
    if (!listing.handle) {
        fail(error, ERROR_RETRY, "cannot resolve the host's name");
        return NULL;
    }
    zoo_set_servers_resolution_delay(listing.handle, RESOLVE_ONCE);
    const bool is_whole = await_listing(&listing, &deadline, error);
    zookeeper_close(listing.handle);
    return is_whole ? g_steal_pointer(&contents) : NULL;
}

GPtrArray *zookeeper_read_children(const GArray *ensemble, const char *path, Cancel *cancel, GError **error)
{
    g_autoptr(GError) failures = NULL;
    for (unsigned i = 0; i < ensemble->len && (!failures || error_is(failures, ERROR_RETRY)); i++) {
        const HiveHost *host = &g_array_index(ensemble, HiveHost, i);
        g_autoptr(GError) cause = NULL;
        GPtrArray *contents = ask(host, path, cancel, &cause);
        if (contents)
            return contents;
        hive_add_failure(&failures, host, cause);
    }
    g_propagate_prefixed_error(error, g_steal_pointer(&failures), "cannot find Hive through ZooKeeper ");
    hive_add_hint(error,
                  "with serviceDiscoveryMode=zooKeeper, the hosts in hive.url are ZooKeeper's (usually port 2181)");
    return NULL;
}
