#pragma once
#include "formats/error.h"

/* Counts connections to one server across the processes of a host, whoever owns them. */

/* Returns a descriptor that holds one of `limit` slots until it is closed or the process dies; or -1, with
 * ERROR_LOCKED if all are held. */
int slot_take(const char *server, unsigned limit, GError **error);
