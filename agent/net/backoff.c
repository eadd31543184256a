#include "agent/net/backoff.h"

#define FIRST_PAUSE (200 * G_TIME_SPAN_MILLISECOND)
#define MAX_DOUBLINGS 6

bool backoff_retry(Backoff *self, GError **cause, GError **error)
{
    g_autoptr(GError) failure = g_steal_pointer(cause);
    if (!error_is_transient(failure) || ++self->failed_tries >= self->max_tries) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    /* The jitter keeps mappers that failed together from returning together. */
    const int64_t pause = FIRST_PAUSE << MIN(self->failed_tries - 1, MAX_DOUBLINGS);
    return cancel_sleep(self->cancel, (int64_t)((double)pause * g_random_double_range(0.75, 1.25)), error);
}
