#pragma once
#include "agent/database/connection.h"

/* Connections that share a list of small questions, so that their round trips overlap. */
typedef struct {
    Connection **connections;
    unsigned count;
} Crew;

/* Calls `ask` for each index below `count`, with a connection that no other call is using. Gives the first error. */
typedef bool (*Question)(void *context, Connection *connection, unsigned index, GError **error);
bool crew_ask(Crew self, unsigned count, Question ask, void *context, GError **error);
