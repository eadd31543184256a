#include "agent/storage/storage.h"

#include <stdlib.h>

void entry_free(Entry *self)
{
    g_free(self->name);
    g_free(self);
}

static int compare_entries(const void *a, const void *b)
{
    return strcmp((*(const Entry *const *)a)->name, (*(const Entry *const *)b)->name);
}

const Entry *entries_find(const GPtrArray *entries, const char *name)
{
    const Entry *wanted = &(Entry){.name = (char *)name};
    const Entry **found =
        entries->len ? bsearch(&wanted, entries->pdata, entries->len, sizeof wanted, compare_entries) : NULL;
    return found ? *found : NULL;
}

bool storage_blame(const Storage *self, const char *action, const char *path, GError **error)
{
    if (error && !error_is(*error, ERROR_CANCELLED))
        g_prefix_error(error, "cannot %s '%s%s': ", action, self->root, path);
    return false;
}

Entry *storage_status(Storage *self, const char *path, GError **error)
{
    Entry *entry = self->driver->status(self, path, error);
    if (!entry)
        storage_blame(self, "look at", path, error);
    return entry;
}

GPtrArray *storage_list(Storage *self, const char *path, GError **error)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func((GDestroyNotify)entry_free);
    if (!self->driver->list(self, path, entries, error)) {
        storage_blame(self, "list", path, error);
        return NULL;
    }
    g_ptr_array_sort(entries, compare_entries);
    return g_steal_pointer(&entries);
}

GBytes *storage_read(Storage *self, const char *path, uint64_t offset, size_t length, GError **error)
{
    GBytes *bytes = self->driver->read(self, path, offset, length, error);
    if (!bytes)
        storage_blame(self, "read", path, error);
    return bytes;
}

GBytes *storage_read_all(Storage *self, const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = storage_read(self, path, 0, STORAGE_READ_ALL_LIMIT + 1, error);
    if (bytes && g_bytes_get_size(bytes) > STORAGE_READ_ALL_LIMIT) {
        g_set_error(error, AGENT_ERROR, ERROR_FATAL, "it is larger than %zu MB", STORAGE_READ_ALL_LIMIT >> 20);
        storage_blame(self, "read", path, error);
        return NULL;
    }
    return g_steal_pointer(&bytes);
}

Sink *storage_create(Storage *self, const char *path, Cancel *cancel, GError **error)
{
    Sink *sink = self->driver->create(self, path, cancel, error);
    if (!sink)
        storage_blame(self, "write", path, error);
    return sink;
}

bool storage_write_all(Storage *self, const char *path, const void *data, size_t size, GError **error)
{
    g_autoptr(Sink) sink = storage_create(self, path, NULL, error);
    return sink && sink_write(sink, data, size, error) && sink_commit(sink, error);
}

bool storage_make_folder(Storage *self, const char *path, unsigned mode, GError **error)
{
    return self->driver->make_folder(self, path, mode, error) || storage_blame(self, "create", path, error);
}

bool storage_rename(Storage *self, const char *from, const char *to, GError **error)
{
    if (self->driver->rename(self, from, to, error))
        return true;
    g_autofree char *action = g_strdup_printf("move '%s' to", from);
    return storage_blame(self, action, to, error);
}

bool storage_remove(Storage *self, const char *path, bool recursive, GError **error)
{
    return self->driver->remove(self, path, recursive, error) || storage_blame(self, "delete", path, error);
}

bool storage_set_modified(Storage *self, const char *path, int64_t time_ms, GError **error)
{
    return self->driver->set_modified(self, path, time_ms, error) || storage_blame(self, "touch", path, error);
}

bool storage_check_writable(Storage *self, const char *path, GError **error)
{
    return self->driver->check_writable(self, path, error) || storage_blame(self, "write in", path, error);
}

bool storage_sync_folder(Storage *self, const char *path, GError **error)
{
    return !self->driver->sync_folder || self->driver->sync_folder(self, path, error) ||
           storage_blame(self, "flush", path, error);
}

int storage_lock_folder(Storage *self, const char *path, GError **error)
{
    const int descriptor = self->driver->lock_folder(self, path, error);
    if (descriptor < 0)
        storage_blame(self, "lock", path, error);
    return descriptor;
}

void storage_free(Storage *self)
{
    self->driver->destroy(self);
}
