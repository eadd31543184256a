#pragma once
#include <glib.h>
#include <stdint.h>
#include <string.h>

/* Bytes past any reserved room that a loop may read or overwrite, so that it can move whole words. */
#define BUFFER_SLACK 64

/* Growable bytes for hot loops, where GString's calls cost too much. Zeroed is empty. */
typedef struct {
    char *data;
    size_t size;
    size_t capacity;
} Buffer;

void buffer_grow(Buffer *self, size_t extra);
void buffer_release(Buffer *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Buffer, buffer_release)

/* Gives the whole pages among these bytes back to the system. They stay addressable, but their content is lost. */
void discard_pages(void *data, size_t size);

/* Returns room for `extra` bytes at the end. Write there, then call buffer_end_at. */
static inline char *buffer_reserve(Buffer *self, size_t extra)
{
    if (G_UNLIKELY(self->size + extra >= self->capacity))
        buffer_grow(self, extra);
    return self->data + self->size;
}

static inline void buffer_end_at(Buffer *self, const char *end)
{
    self->size = (size_t)(end - self->data);
}

static inline void buffer_append(Buffer *self, const void *data, size_t size)
{
    memcpy(buffer_reserve(self, size), data, size);
    self->size += size;
}
