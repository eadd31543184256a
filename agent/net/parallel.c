#include "agent/net/parallel.h"

typedef struct {
    Step step;
    void *context;
    unsigned count;
    int next;      /* Atomic. */
    GError *error; /* Atomic: the first. */
} Steps;

static void *take_steps(void *data)
{
    Steps *self = data;
    while (!g_atomic_pointer_get(&self->error)) {
        const unsigned index = (unsigned)g_atomic_int_add(&self->next, 1);
        GError *error = NULL;
        if (index >= self->count)
            break;
        if (!self->step(self->context, index, &error) &&
            !g_atomic_pointer_compare_and_exchange(&self->error, NULL, error))
            g_error_free(error);
    }
    return NULL;
}

bool run_steps_on(unsigned most_threads, unsigned count, Step step, void *context, GError **error)
{
    Steps steps = {.step = step, .context = context, .count = count};
    const unsigned width = MIN(count, most_threads);
    g_autofree GThread **threads = g_new(GThread *, width);
    for (unsigned i = 1; i < width; i++)
        threads[i] = g_thread_new("steps", take_steps, &steps);
    take_steps(&steps);
    for (unsigned i = 1; i < width; i++)
        g_thread_join(threads[i]);
    if (steps.error)
        g_propagate_error(error, steps.error);
    return !steps.error;
}
