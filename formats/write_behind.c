#include "formats/write_behind.h"

#include "formats/batch_rows.h"

/* One is written, one is filled, and one evens out the pace. */
#define COPIES 3

typedef struct {
    Writer base;
    Writer *inner;
    bool has_written;
    GThread *thread;
    GAsyncQueue *filled; /* Of batches; the writer itself marks the end. */
    GAsyncQueue *spare;
    GError *error; /* Atomic. */
} WriteBehind;

static void *write_copies(void *data)
{
    WriteBehind *self = data;
    for (void *batch; (batch = g_async_queue_pop(self->filled)) != self; g_async_queue_push(self->spare, batch)) {
        GError *error = NULL;
        if (!g_atomic_pointer_get(&self->error) && !writer_write(self->inner, batch, &error))
            g_atomic_pointer_set(&self->error, error);
    }
    return NULL;
}

static void start(WriteBehind *self, Schema *schema)
{
    while (g_async_queue_length(self->spare) < COPIES)
        g_async_queue_push(self->spare, batch_new(schema));
    self->thread = g_thread_new("writer", write_copies, self);
}

/* Waits for the copies to be written. */
static void stop(WriteBehind *self)
{
    if (!self->thread)
        return;
    g_async_queue_push(self->filled, self);
    g_thread_join(g_steal_pointer(&self->thread));
}

static bool check_copies(WriteBehind *self, GError **error)
{
    const GError *cause = g_atomic_pointer_get(&self->error);
    if (cause)
        g_propagate_error(error, g_error_copy(cause));
    return !cause;
}

static bool behind_write(Writer *writer, const Batch *batch, GError **error)
{
    WriteBehind *self = (WriteBehind *)writer;
    if (batch->row_count == 0) {
        stop(self);
        return check_copies(self, error);
    }
    /* A single batch is not worth a thread, nor a large one the memory. Copies have no Rejects. */
    if (!self->has_written || batch_bytes(batch) > LARGE_BYTES || batch->rejects->len > 0) {
        self->has_written = true;
        stop(self);
        return check_copies(self, error) && writer_write(self->inner, batch, error);
    }
    if (!self->thread)
        start(self, batch->schema);
    Batch *copy = g_async_queue_pop(self->spare);
    batch_reset(copy);
    batch_append_range(copy, batch, NULL, 0, batch->row_count);
    g_async_queue_push(self->filled, copy);
    return check_copies(self, error);
}

static bool behind_commit(Writer *writer, GError **error)
{
    WriteBehind *self = (WriteBehind *)writer;
    stop(self);
    return check_copies(self, error) && writer_commit(self->inner, error);
}

static void behind_destroy(Writer *writer)
{
    WriteBehind *self = (WriteBehind *)writer;
    stop(self);
    writer_free(self->inner);
    g_async_queue_unref(self->filled);
    g_async_queue_unref(self->spare);
    g_clear_error(&self->error);
    g_free(self);
}

Writer *write_behind_new(Writer *inner)
{
    static const WriterDriver driver = {.write = behind_write, .commit = behind_commit, .destroy = behind_destroy};
    WriteBehind *self = g_new(WriteBehind, 1);
    *self = (WriteBehind){
        .base.driver = &driver,
        .inner = inner,
        .filled = g_async_queue_new(),
        .spare = g_async_queue_new_full((GDestroyNotify)batch_free),
    };
    return &self->base;
}
