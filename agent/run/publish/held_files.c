#include "agent/run/publish/held_files.h"

#define MOST_FILE_BYTES (256 << 10)
#define MOST_BYTES (2 << 20)
/* Counted for each file besides its content, which bounds their number. */
#define BYTES_PER_FILE (8 << 10)

struct HeldFiles {
    Storage *storage;
    GMutex mutex;
    GHashTable *contents; /* By path. */
    size_t room;
};

typedef struct {
    Sink base;
    HeldFiles *files;
    char *path;
    Cancel *cancel;
    GByteArray *content; /* NULL once it is with `upload`, or with `files`. */
    Sink *upload;
} HoldingSink;

HeldFiles *held_files_new(Storage *storage)
{
    HeldFiles *self = g_new(HeldFiles, 1);
    *self = (HeldFiles){
        .storage = storage,
        .contents = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref),
        .room = MOST_BYTES,
    };
    g_mutex_init(&self->mutex);
    return self;
}

static bool take_room(HeldFiles *self, size_t size)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);
    const bool fits = size <= self->room;
    self->room -= fits ? size : 0;
    return fits;
}

static void drop_content(HoldingSink *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->files->mutex);
    self->files->room += self->content->len;
    g_clear_pointer(&self->content, g_byte_array_unref);
}

static bool start_upload(HoldingSink *self, GError **error)
{
    self->upload = storage_create(self->files->storage, self->path, self->cancel, error);
    if (!self->upload || !sink_write(self->upload, self->content->data, self->content->len, error))
        return false;
    drop_content(self);
    return true;
}

static bool write_bytes(Sink *sink, const void *data, size_t size, GError **error)
{
    HoldingSink *self = (HoldingSink *)sink;
    if (!self->upload && self->content->len + size <= MOST_FILE_BYTES && take_room(self->files, size)) {
        g_byte_array_append(self->content, data, (unsigned)size);
        return true;
    }
    return (self->upload || start_upload(self, error)) && sink_write(self->upload, data, size, error);
}

static bool commit(Sink *sink, GError **error)
{
    HoldingSink *self = (HoldingSink *)sink;
    if (self->upload || !take_room(self->files, BYTES_PER_FILE))
        return (self->upload || start_upload(self, error)) && sink_commit(self->upload, error);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->files->mutex);
    g_hash_table_insert(self->files->contents, g_steal_pointer(&self->path),
                        g_byte_array_free_to_bytes(g_steal_pointer(&self->content)));
    return true;
}

static void destroy(Sink *sink)
{
    HoldingSink *self = (HoldingSink *)sink;
    if (self->content)
        drop_content(self);
    g_clear_pointer(&self->upload, sink_free);
    g_free(self->path);
    g_free(self);
}

Sink *held_files_create(HeldFiles *self, const char *path, Cancel *cancel)
{
    static const SinkDriver driver = {.write = write_bytes, .commit = commit, .destroy = destroy};
    HoldingSink *sink = g_new(HoldingSink, 1);
    *sink = (HoldingSink){{&driver}, self, g_strdup(path), cancel, .content = g_byte_array_new()};
    return &sink->base;
}

GBytes *held_files_find(HeldFiles *self, const char *path)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);
    return g_hash_table_lookup(self->contents, path);
}

void held_files_free(HeldFiles *self)
{
    g_hash_table_unref(self->contents);
    g_mutex_clear(&self->mutex);
    g_free(self);
}
