#pragma once
#include "agent/net/cancel.h"

/* Pauses between tries. Set the first two members and leave the rest zero. */
typedef struct {
    unsigned max_tries;
    Cancel *cancel; /* May be NULL. */
    unsigned failed_tries;
} Backoff;

/* Call it after a failed try; it takes over `*cause` and clears it. If the cause is transient and a try is left,
 * it waits (about 0.2 s, then twice as long each time) and returns true. Otherwise it sets `error`. */
bool backoff_retry(Backoff *self, GError **cause, GError **error);
