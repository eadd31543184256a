#include "agent/database/crew.h"

#include "agent/net/parallel.h"

typedef struct {
    GAsyncQueue *idle;
    Question ask;
    void *context;
} Asking;

static bool ask_one(void *asking, unsigned index, GError **error)
{
    const Asking *self = asking;
    Connection *connection = g_async_queue_pop(self->idle);
    const bool answered = self->ask(self->context, connection, index, error);
    g_async_queue_push(self->idle, connection);
    return answered;
}

bool crew_ask(Crew self, unsigned count, Question ask, void *context, GError **error)
{
    g_autoptr(GAsyncQueue) idle = g_async_queue_new();
    for (unsigned i = 0; i < self.count; i++)
        g_async_queue_push(idle, self.connections[i]);
    return run_steps_on(self.count, count, ask_one, &(Asking){idle, ask, context}, error);
}
