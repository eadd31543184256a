#include "agent/hive/transport.h"

#include "agent/hive/http_transport.h"
#include "agent/hive/sasl.h"

#define MAX_MESSAGE_BYTES 1000
#define HINT_MARK "\nhint: "

/* NOSASL: bare messages on a stream. */
typedef struct {
    HiveTransport base;
    HiveStream *stream;
} BareTransport;

static bool bare_send(HiveTransport *base, const Buffer *message, const Deadline *deadline, GError **error)
{
    return hive_stream_write(((BareTransport *)base)->stream, message->data, message->size, deadline, error);
}

static bool bare_receive(HiveTransport *base, Buffer *reply, const Deadline *deadline, GError **error)
{
    return hive_stream_read_some(((BareTransport *)base)->stream, reply, base->reply_limit, deadline, error);
}

static void bare_destroy(HiveTransport *base)
{
    hive_stream_free(((BareTransport *)base)->stream);
    g_free(base);
}

static HiveTransport *bare_open(HiveStream *stream)
{
    static const HiveTransportDriver driver = {bare_send, bare_receive, bare_destroy};
    BareTransport *self = g_new(BareTransport, 1);
    *self = (BareTransport){{.driver = &driver}, stream};
    self->base.probe_hint = "check that this is HiveServer2's binary port, and whether it wants ;ssl=true; unless its "
                            "hive.server2.authentication is NOSASL, take ;auth=noSasl out of hive.url";
    return &self->base;
}

static HiveTransport *binary_open(Socket *socket, const HiveLogin *login, const HiveEndpoint *endpoint, Cancel *cancel,
                                  GError **error)
{
    g_autoptr(HiveStream) stream = hive_stream_new(socket);
    Trust *trust = login->url->trust ? login->url->trust : trust_default();
    const Deadline deadline = deadline_in(HIVE_GREETING_SECONDS, cancel);
    if (endpoint->uses_tls && !hive_stream_start_tls(stream, endpoint->host.name, trust, &deadline, error)) {
        hive_add_hint(error, "check that the server's hive.server2.use.SSL is true, as ;ssl=true in hive.url expects");
        return NULL;
    }
    if (endpoint->auth == HIVE_AUTH_NOSASL)
        return bare_open(g_steal_pointer(&stream));
    return hive_sasl_open(g_steal_pointer(&stream), login, endpoint, cancel, error);
}

static bool check_protection(const HiveUrl *url, const HiveEndpoint *endpoint, GError **error)
{
    const bool is_wanted = hive_url_option(url, "saslQop") && !hive_url_says(url, "saslQop", "auth");
    return !is_wanted || endpoint->uses_tls || (endpoint->auth == HIVE_AUTH_KERBEROS && !endpoint->http_path) ||
           fail(error, ERROR_FATAL,
                "'saslQop' asks for protection that only Kerberos on the binary transport gives\n"
                "hint: use that, or ;ssl=true, or take 'saslQop' out of hive.url");
}

HiveTransport *hive_transport_open(const HiveLogin *login, const HiveEndpoint *endpoint, Cancel *cancel, GError **error)
{
    if (!check_protection(login->url, endpoint, error))
        return NULL;
    /* HTTP makes connections of its own, and needs this one only to learn where the server is. */
    const Deadline deadline = deadline_in(HIVE_CONNECT_SECONDS, cancel);
    g_autoptr(Socket) socket = socket_connect(endpoint->host.name, endpoint->host.port, &deadline, error);
    if (!socket) {
        hive_add_hint(error, "check hive.url in the site file, and that HiveServer2 is running");
        return NULL;
    }
    const bool is_this_host = socket_peer_is_this_host(socket);
    HiveTransport *self = endpoint->http_path ? hive_http_open(login, endpoint, error)
                                              : binary_open(g_steal_pointer(&socket), login, endpoint, cancel, error);
    if (self) {
        self->reply_limit = HIVE_MAX_REPLY_BYTES;
        self->server_is_this_host = is_this_host;
    }
    return self;
}

void hive_transport_free(HiveTransport *self)
{
    self->driver->destroy(self);
}

const char *hive_login_password(const HiveLogin *login)
{
    return login->password && *login->password ? login->password : "anonymous";
}

bool hive_login_refused(const HiveLogin *login, const char *reason, GError **error)
{
    return fail(error, ERROR_FATAL, "the login as '%s' was refused (%s)" HINT_MARK "%s", login->user, reason,
                login->password ? "check hive.username and the password in the site file"
                                : "give 'hive' a 'username', and a key such as 'password-file', in the site file");
}

/* Returns the length of what precedes the hint. */
static int split_hint(const char *message, const char **hint)
{
    const char *found = strstr(message, HINT_MARK);
    if (found)
        *hint = found;
    return (int)(found ? (size_t)(found - message) : strlen(message));
}

void hive_add_failure(GError **failures, const HiveHost *host, const GError *cause)
{
    g_autoptr(GError) earlier = g_steal_pointer(failures);
    g_autofree char *address = hive_host_address(host);
    const char *hint = "";
    const char *before = earlier ? earlier->message : "";
    const int before_length = split_hint(before, &hint);
    const int cause_length = split_hint(cause->message, &hint);
    fail(failures, cause->code, "%.*s%sat %s: %.*s%s", before_length, before, earlier ? "; nor " : "", address,
         cause_length, cause->message, hint);
}

bool hive_add_hint(GError **error, const char *hint)
{
    if (!error || !*error || error_is(*error, ERROR_CANCELLED) || strstr((*error)->message, HINT_MARK))
        return false;
    g_autoptr(GError) cause = g_steal_pointer(error);
    return fail(error, cause->code, "%s" HINT_MARK "%s", cause->message, hint);
}

char *hive_clean_message(const char *text, size_t size)
{
    g_autofree char *start = g_strndup(size ? text : "", MIN(size, MAX_MESSAGE_BYTES));
    char *stack_trace = strstr(start, "\n\tat ");
    if (stack_trace)
        *stack_trace = '\0';
    for (char *c = start; *c; c++)
        if (g_ascii_iscntrl(*c))
            *c = ' ';
    return g_utf8_make_valid(g_strstrip(start), -1);
}
