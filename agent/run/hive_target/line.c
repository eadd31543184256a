/* To open a session costs Hive more than to look up a table, so the jobs of a run hand theirs on. */
#include "agent/run/hive_target/private.h"

void hive_line_free(HiveLine *self)
{
    g_clear_pointer(&self->spare_session, hive_session_free);
    g_clear_pointer(&self->url, hive_url_free);
    g_free(self->password);
    g_free(self);
}

static void *create_queue(G_GNUC_UNUSED const Site *site, G_GNUC_UNUSED const void *data, G_GNUC_UNUSED GError **error)
{
    return g_async_queue_new_full((GDestroyNotify)hive_line_free);
}

static GAsyncQueue *parked_lines(const Site *site)
{
    return site_share(site, "hive lines", create_queue, NULL, (GDestroyNotify)g_async_queue_unref, NULL);
}

void hive_line_park(HiveLine *self, HiveSession *session, const Site *site)
{
    self->spare_session = session;
    self->spare_since = g_get_monotonic_time();
    g_async_queue_push(parked_lines(site), self);
}

HiveLine *hive_line_take(const Site *site, int64_t fresh_micros)
{
    HiveLine *self = NULL;
    while ((self = g_async_queue_try_pop(parked_lines(site))) &&
           g_get_monotonic_time() - self->spare_since > fresh_micros)
        hive_line_free(self);
    return self;
}
