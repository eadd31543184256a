#include "agent/net/timeout.h"

struct Timeout {
    Cancel *cancel;
    uint64_t seconds;
    GThread *timer;
};

static void *fire_when_due(void *data)
{
    const Timeout *self = data;
    g_autofree char *reason = g_strdup_printf("not done within its timeout of %" G_GUINT64_FORMAT
                                              " s\nhint: raise 'timeout', or see what holds the job up",
                                              self->seconds);
    if (cancel_sleep(self->cancel, (int64_t)self->seconds * G_USEC_PER_SEC, NULL))
        cancel_fire(self->cancel, reason);
    return NULL;
}

Timeout *timeout_new(Cancel *parent, uint64_t seconds)
{
    Timeout *self = g_new(Timeout, 1);
    *self = (Timeout){.cancel = cancel_new(parent), .seconds = seconds};
    if (seconds > 0)
        self->timer = g_thread_new("timeout", fire_when_due, self);
    return self;
}

Cancel *timeout_cancel(const Timeout *self)
{
    return self->cancel;
}

void timeout_free(Timeout *self)
{
    cancel_fire(self->cancel, "the job is over");
    if (self->timer)
        g_thread_join(self->timer);
    cancel_free(self->cancel);
    g_free(self);
}
