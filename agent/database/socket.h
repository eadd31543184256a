#pragma once
#include "formats/error.h"

/* The socket under a client library's connection. */

/* A peer that has vanished is noticed after about two minutes. */
#define KEEPALIVE_IDLE_SECONDS 60
#define KEEPALIVE_INTERVAL_SECONDS 10
#define KEEPALIVE_PROBES 6

/* Remedies for a connection that could not be made. */
#define REACH_HINT "check the host and port, and that the server runs and accepts connections from this machine"
#define PASSWORD_HINT "check the source's username, and its password-env, password-file or password-command"
#define SYNTAX_HINT "check the job's own SQL, such as its 'where' or 'query'"
#define CROWDED_HINT "use fewer mappers, or raise the server's limit"

void socket_report_silence(const char *label, unsigned seconds, GError **error);

/* Returns a second descriptor, or -1. Another thread can shut it down even while the library closes its own. */
int socket_hold(int socket, GError **error);

void socket_keep_alive(int socket);

/* A result shorter than this should not wait for more to gather. */
#define BULK_AFTER_BYTES ((size_t)1 << 20)

/* Each waits only for a moment, so the caller tries to read and calls again. A wait with no limit could miss bytes that
 * a TLS library has already taken from the socket. */
void socket_await_any(int socket);
/* Returns at once if there is input, or else lets a good deal gather. Servers send a few kilobytes at a time, and
 * waking for each costs more than decoding it. */
void socket_await_bulk(int socket);
