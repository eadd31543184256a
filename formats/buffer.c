#include "formats/buffer.h"

#include <sys/mman.h>
#include <unistd.h>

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

void discard_pages(void *data, size_t size)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const size_t skipped = -(uintptr_t)data % page;
    if (size > skipped)
        (void)madvise((char *)data + skipped, (size - skipped) / page * page, MADV_DONTNEED);
}
