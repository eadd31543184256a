#include "formats/buffer.h"

void buffer_grow(Buffer *self, size_t extra)
{
    self->capacity = MAX(self->size + extra + 1, self->capacity + self->capacity / 2);
    self->data = g_realloc(self->data, self->capacity + BUFFER_SLACK);
}

void buffer_release(Buffer *self)
{
    g_free(self->data);
    *self = (Buffer){0};
}
