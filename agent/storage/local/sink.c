#include "agent/storage/local/local.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define WRITE_BACK_STEP ((off_t)8 << 20)

typedef struct {
    Sink base;
    Storage *storage;
    char *path;
    int descriptor;
    off_t size;
    off_t written_back;
} LocalSink;

static bool fail_to_write(const LocalSink *self, GError **error)
{
    local_fail(error);
    return storage_blame(self->storage, "write", self->path, error);
}

static bool write_bytes(Sink *sink, const void *data, size_t size, GError **error)
{
    LocalSink *self = (LocalSink *)sink;
    for (size_t done = 0; done < size;) {
        const ssize_t count = TEMP_FAILURE_RETRY(write(self->descriptor, (const char *)data + done, size - done));
        if (count < 0)
            return fail_to_write(self, error);
        done += (size_t)count;
    }
    self->size += (off_t)size;

    /* The disk works while we do, which keeps the final fsync short. That also reports any failure here. */
    if (self->size - self->written_back >= WRITE_BACK_STEP) {
        const off_t whole_steps = (self->size - self->written_back) / WRITE_BACK_STEP * WRITE_BACK_STEP;
        sync_file_range(self->descriptor, self->written_back, whole_steps, SYNC_FILE_RANGE_WRITE);
        self->written_back += whole_steps;
    }
    return true;
}

static bool commit(Sink *sink, GError **error)
{
    const LocalSink *self = (LocalSink *)sink;
    return fsync(self->descriptor) == 0 || fail_to_write(self, error);
}

static void destroy(Sink *sink)
{
    LocalSink *self = (LocalSink *)sink;
    close(self->descriptor);
    g_free(self->path);
    g_free(self);
}

Sink *local_create(Storage *self, const char *path, G_GNUC_UNUSED Cancel *cancel, GError **error)
{
    static const SinkDriver driver = {.write = write_bytes, .commit = commit, .destroy = destroy};
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0) {
        local_fail(error);
        return NULL;
    }
    LocalSink *sink = g_new(LocalSink, 1);
    *sink = (LocalSink){.base.driver = &driver, .storage = self, .path = g_strdup(path), .descriptor = descriptor};
    return &sink->base;
}
