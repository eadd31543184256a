/* For a server that cannot export a snapshot: connections begin again and again until they see the same moment. */
#include "agent/database/snapshot_private.h"

#include "agent/net/parallel.h"

#define MATCH_MICROS (2 * G_TIME_SPAN_SECOND)
#define MATCH_PAUSE_MICROS 500

/* A server that refuses a further connection leaves the work to the others. */
static bool connect_one(void *snapshot, G_GNUC_UNUSED unsigned index, G_GNUC_UNUSED GError **error)
{
    snapshot_enlist(snapshot, POOL_NO_WAIT, NULL);
    return true;
}

static unsigned count_equal(const GPtrArray *moments, const char *moment)
{
    unsigned count = 0;
    for (unsigned i = 0; i < moments->len; i++)
        count += g_str_equal(moments->pdata[i], moment);
    return count;
}

static void keep_largest_group(Snapshot *self, const GPtrArray *moments)
{
    const char *best = moments->pdata[0];
    for (unsigned i = 1; i < moments->len; i++)
        if (count_equal(moments, moments->pdata[i]) > count_equal(moments, best))
            best = moments->pdata[i];
    for (unsigned i = moments->len; i-- > 0;)
        if (!g_str_equal(moments->pdata[i], best))
            snapshot_discard(self, self->open->pdata[i]);
    self->agreed = self->open->len < moments->len ? self->open->len : 0;
}

bool snapshot_match_moments(Snapshot *self, GError **error)
{
    run_steps_on(self->limit - 1, self->limit - 1, connect_one, self, NULL);
    const int64_t deadline = g_get_monotonic_time() + MATCH_MICROS;
    while (self->open->len > 1) {
        g_autoptr(GPtrArray) moments = names_new();
        g_autoptr(GError) cause = NULL;
        const bool begun = self->dialect->match((Connection **)self->open->pdata, self->open->len, moments, &cause);
        if (!begun && !error_is(cause, ERROR_LOCKED)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
        const bool is_late = g_get_monotonic_time() > deadline;
        if (begun && (is_late || count_equal(moments, moments->pdata[0]) == moments->len)) {
            keep_largest_group(self, moments);
            return true;
        }
        if (is_late) {
            while (self->open->len > 1)
                snapshot_discard(self, self->open->pdata[1]);
            self->agreed = 1;
            return self->dialect->join(self->open->pdata[0], &self->reading, NULL, error);
        }
        if (!cancel_sleep(self->cancel, g_random_int_range(0, 2 * MATCH_PAUSE_MICROS), error))
            return false;
    }
    return true;
}
