#include "formats/buffer.h"

#include "formats/growth.h"

#include <sys/mman.h>
#include <unistd.h>

#define WATCHED_CAPACITY ((size_t)8 << 20)

static _Thread_local void (*before_growth)(void *context);
static _Thread_local void *growth_context;

void growth_watch(void (*before)(void *context), void *context)
{
    before_growth = before;
    growth_context = context;
}

void buffer_grow(Buffer *self, size_t extra)
{
    self->capacity = MAX(self->size + extra + 1, self->capacity + self->capacity / 2);
    if (self->capacity > WATCHED_CAPACITY && before_growth)
        before_growth(growth_context);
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
