#pragma once
#include <glib.h>
#include <stdbool.h>

/* The one GError domain. A message gives the cause in lower case, then may add a "hint: " line with the remedy. */
#define AGENT_ERROR (agent_error_quark())
GQuark agent_error_quark(void);

typedef enum {
    ERROR_FATAL,           /* Trying again cannot help. */
    ERROR_RETRY,           /* Nothing changed, and a later try may work. */
    ERROR_OUTCOME_UNKNOWN, /* The request may have taken effect: look at the state before going on. */
    /* Kinds of fatal error that callers tell apart. */
    ERROR_NOT_FOUND,
    ERROR_EXISTS,
    ERROR_LOCKED,
    ERROR_CANCELLED,
} ErrorCode;

static inline bool error_reported(void)
{
    return false;
}

/* Sets `error` and yields false. A macro, so that analysers see the result. */
#define fail(error, code, ...) (g_set_error(error, AGENT_ERROR, code, __VA_ARGS__), error_reported())

static inline bool error_is(const GError *error, ErrorCode code)
{
    return g_error_matches(error, AGENT_ERROR, (int)code);
}

static inline bool error_is_transient(const GError *error)
{
    return error_is(error, ERROR_RETRY) || error_is(error, ERROR_OUTCOME_UNKNOWN);
}
