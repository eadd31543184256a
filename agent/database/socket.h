#pragma once
#include "formats/error.h"

/* The socket under a client library's connection. */

/* A peer that has vanished is noticed after about two minutes. */
#define KEEPALIVE_IDLE_SECONDS 60
#define KEEPALIVE_INTERVAL_SECONDS 10
#define KEEPALIVE_PROBES 6

/* Returns a second descriptor, or -1. Another thread can shut it down even while the library closes its own. */
int socket_hold(int socket, GError **error);

void socket_keep_alive(int socket);

/* Waits for a good deal of a long result, or failing that for a moment and then for any of it. Servers send a few
 * kilobytes at a time, and waking for each costs more than decoding it. */
void socket_await_bulk(int socket);
