#include "agent/net/deadline.h"

struct Deadline {
    Cancel *cancel;
    uint64_t seconds;
    GThread *timer;
};

static void *fire_when_due(void *data)
{
    const Deadline *self = data;
    g_autofree char *reason = g_strdup_printf("not done within its timeout of %" G_GUINT64_FORMAT
                                              " s\nhint: raise 'timeout', or see what holds the job up",
                                              self->seconds);
    if (cancel_sleep(self->cancel, (int64_t)self->seconds * G_USEC_PER_SEC, NULL))
        cancel_fire(self->cancel, reason);
    return NULL;
}

Deadline *deadline_new(Cancel *parent, uint64_t seconds)
{
    Deadline *self = g_new(Deadline, 1);
    *self = (Deadline){.cancel = cancel_new(parent), .seconds = seconds};
    if (seconds > 0)
        self->timer = g_thread_new("timeout", fire_when_due, self);
    return self;
}

Cancel *deadline_cancel(const Deadline *self)
{
    return self->cancel;
}

void deadline_free(Deadline *self)
{
    cancel_fire(self->cancel, "the job is over");
    if (self->timer)
        g_thread_join(self->timer);
    cancel_free(self->cancel);
    g_free(self);
}
