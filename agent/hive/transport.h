#pragma once
#include "agent/hive/endpoint.h"
#include "agent/net/kerberos.h"
#include "agent/net/socket.h"

#define HIVE_MAX_REPLY_BYTES ((size_t)8 * 1024 * 1024)

/* Carries Thrift messages to a HiveServer2 and back. */
typedef struct HiveTransport HiveTransport;

typedef struct {
    bool (*send)(HiveTransport *self, const Buffer *message, const Deadline *deadline, GError **error);
    /* Appends more of the reply. Only its content tells where a reply ends. */
    bool (*receive)(HiveTransport *self, Buffer *reply, const Deadline *deadline, GError **error);
    void (*destroy)(HiveTransport *self);
} HiveTransportDriver;

/* First member of each driver's own struct. */
struct HiveTransport {
    const HiveTransportDriver *driver;
    size_t reply_limit; /* In bytes. */
    bool server_is_this_host;
    /* Over HTTP a session is not tied to a connection: it lasts until it is closed, and a failed call does not end it.
     * Any other transport is of no use after a failure. */
    bool outlives_failures;
    const char *probe_hint; /* Set if no handshake has shown that the server speaks this transport: what to check. */
};

typedef struct {
    const HiveUrl *url;
    const char *user;
    const char *password;   /* May be NULL. */
    const char *proxy_user; /* May be NULL. The URL's wins. */
    Kerberos *kerberos;
} HiveLogin;

/* Connects and authenticates as `endpoint` says. `login` must outlive it. An error may end with a hint. */
HiveTransport *hive_transport_open(const HiveLogin *login, const HiveEndpoint *endpoint, Cancel *cancel,
                                   GError **error);

void hive_transport_free(HiveTransport *self);

#define HIVE_CONNECT_SECONDS 5
/* How long a server may take over its first words. */
#define HIVE_GREETING_SECONDS 8

#define HIVE_KERBEROS_HINT "add ;principal=hive/_HOST@REALM to hive.url, with the cluster's realm"

/* The password to send: a server that checks none still refuses an empty one. */
const char *hive_login_password(const HiveLogin *login);

/* Sets the error for a refused password. Returns false. */
bool hive_login_refused(const HiveLogin *login, const char *reason, GError **error);

/* Adds "at HOST:PORT: CAUSE" to `*failures`, which takes the code of `cause`, and its hint if it has one. */
void hive_add_failure(GError **failures, const HiveHost *host, const GError *cause);

/* Adds a "hint: " line to an error that has none and is no cancellation. Returns false. */
bool hive_add_hint(GError **error, const char *hint);

/* A server's words as one short line of valid UTF-8. */
char *hive_clean_message(const char *text, size_t size);
