#include "formats/parquet/read/window.h"

void window_release(Window *self)
{
    g_clear_pointer(&self->bytes, g_bytes_unref);
}

void window_share(Window *self, const Window *other)
{
    window_release(self);
    *self = (Window){other->bytes ? g_bytes_ref(other->bytes) : NULL, other->start};
}

size_t window_held(const Window *self, uint64_t offset)
{
    const uint64_t end = self->start + (self->bytes ? g_bytes_get_size(self->bytes) : 0);
    return offset >= self->start && offset < end ? end - offset : 0;
}

const char *window_show(Window *self, Source *source, uint64_t offset, size_t size, size_t ahead, GError **error)
{
    if (size == 0)
        return "";
    if (window_held(self, offset) < size) {
        window_release(self);
        *self = (Window){source_read(source, offset, size + ahead, error), offset};
        if (!self->bytes)
            return NULL;
    }
    return (const char *)g_bytes_get_data(self->bytes, NULL) + (offset - self->start);
}
