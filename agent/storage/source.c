#include "agent/storage/source.h"

typedef struct {
    Source base;
    Storage *storage;
    char *path;
} StorageSource;

static GBytes *read_range(Source *source, uint64_t offset, size_t size, GError **error)
{
    StorageSource *self = (StorageSource *)source;
    if (size == 0)
        return g_bytes_new_static("", 0);
    g_autoptr(GBytes) bytes = self->storage->driver->read(self->storage, self->path, offset, size, error);
    if (bytes && g_bytes_get_size(bytes) != size) {
        fail(error, ERROR_FATAL, "it ends before byte %" G_GUINT64_FORMAT, offset + size);
        return NULL;
    }
    return g_steal_pointer(&bytes);
}

static void destroy(Source *source)
{
    g_free(((StorageSource *)source)->path);
    g_free(source);
}

Source *storage_source_new(Storage *storage, const char *path, uint64_t length)
{
    static const SourceDriver driver = {.read = read_range, .destroy = destroy};
    StorageSource *self = g_new(StorageSource, 1);
    *self = (StorageSource){{&driver, length, storage->driver->is_posix}, storage, g_strdup(path)};
    return &self->base;
}
