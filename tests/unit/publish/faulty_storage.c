#include "tests/unit/publish/faulty_storage.h"

#include "agent/storage/local/local.h"

#include <fcntl.h>

typedef struct {
    Storage base;
    StorageDriver driver;
    Storage *disk;
    Fault *fault;
    GMutex mutex; /* Makes each call atomic, as a NameNode does. */
} Faulty;

static bool before(Faulty *self, GError **error)
{
    g_mutex_lock(&self->mutex);
    Fault *fault = self->fault;
    const bool now = ++fault->calls == fault->at;
    if (now && fault->kind == FAULT_PAUSE)
        fault->meanwhile(fault->data);
    if (now && fault->kind == FAULT_LOST_CALL)
        return fail(error, ERROR_OUTCOME_UNKNOWN, "the call was lost");
    const bool dead = fault->kind == FAULT_KILL && fault->calls >= fault->at;
    return !(dead || (now && fault->kind == FAULT_REFUSAL)) || fail(error, ERROR_FATAL, "stopped by the test");
}

static bool after(Faulty *self, bool done, GError **error)
{
    const bool lost = self->fault->kind == FAULT_LOST_REPLY && self->fault->calls == self->fault->at;
    g_mutex_unlock(&self->mutex);
    return done && (!lost || fail(error, ERROR_OUTCOME_UNKNOWN, "the reply was lost"));
}

#define GUARDED(storage, call) after((Faulty *)(storage), before((Faulty *)(storage), error) && (call), error)
#define ON_DISK(operation, ...) ((Faulty *)self)->disk->driver->operation(((Faulty *)self)->disk, __VA_ARGS__, error)

static Entry *status(Storage *self, const char *path, GError **error)
{
    g_autoptr(Entry) entry = NULL;
    return GUARDED(self, (entry = ON_DISK(status, path))) ? g_steal_pointer(&entry) : NULL;
}

static bool list(Storage *self, const char *path, GPtrArray *entries, GError **error)
{
    return GUARDED(self, ON_DISK(list, path, entries));
}

static GBytes *read_range(Storage *self, const char *path, uint64_t offset, size_t length, GError **error)
{
    g_autoptr(GBytes) bytes = NULL;
    return GUARDED(self, (bytes = ON_DISK(read, path, offset, length))) ? g_steal_pointer(&bytes) : NULL;
}

typedef struct {
    Sink base;
    Storage *storage;
    Sink *inner;
} FaultySink;

static bool write_bytes(Sink *sink, const void *data, size_t size, GError **error)
{
    const FaultySink *self = (FaultySink *)sink;
    return GUARDED(self->storage, sink_write(self->inner, data, size, error));
}

/* No test cuts the power, so none waits for the disk. */
static bool commit(Sink *sink, GError **error)
{
    return GUARDED(((FaultySink *)sink)->storage, true);
}

static bool sync_folder(Storage *self, G_GNUC_UNUSED const char *path, GError **error)
{
    return GUARDED(self, true);
}

static void destroy_sink(Sink *sink)
{
    sink_free(((FaultySink *)sink)->inner);
    g_free(sink);
}

/* Some WebHDFS servers make a new file's parents whatever they are told. */
static bool revive_parent(Storage *self, const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    return self->driver->is_posix || g_mkdir_with_parents(parent, 0755) == 0;
}

static Sink *create(Storage *self, const char *path, Cancel *cancel, GError **error)
{
    static const SinkDriver driver = {.write = write_bytes, .commit = commit, .destroy = destroy_sink};
    g_autoptr(Sink) inner = NULL;
    if (!GUARDED(self, revive_parent(self, path) && (inner = ON_DISK(create, path, cancel))))
        return NULL;
    FaultySink *sink = g_new(FaultySink, 1);
    *sink = (FaultySink){{&driver}, self, g_steal_pointer(&inner)};
    return &sink->base;
}

static bool make_folder(Storage *self, const char *path, unsigned mode, GError **error)
{
    return GUARDED(self, ON_DISK(make_folder, path, mode));
}

static bool move(Storage *self, const char *from, const char *to, GError **error)
{
    return GUARDED(self, ON_DISK(rename, from, to));
}

static bool remove_path(Storage *self, const char *path, bool recursive, GError **error)
{
    return GUARDED(self, ON_DISK(remove, path, recursive));
}

static bool check_writable(Storage *self, const char *path, GError **error)
{
    return GUARDED(self, ON_DISK(check_writable, path));
}

/* Keeps nobody out: the protocol must be safe without. */
static int lock_nothing(G_GNUC_UNUSED Storage *self, G_GNUC_UNUSED const char *path, G_GNUC_UNUSED GError **error)
{
    return open("/dev/null", O_RDONLY | O_CLOEXEC);
}

static void destroy(Storage *storage)
{
    Faulty *self = (Faulty *)storage;
    storage_free(self->disk);
    g_mutex_clear(&self->mutex);
    g_free(self);
}

Storage *faulty_storage_new(Fault *fault, bool like_hdfs)
{
    Faulty *self = g_new0(Faulty, 1);
    self->base = (Storage){.driver = &self->driver, .root = ""};
    self->driver = (StorageDriver){
        .status = status,
        .list = list,
        .read = read_range,
        .create = create,
        .make_folder = make_folder,
        .rename = move,
        .remove = remove_path,
        .check_writable = check_writable,
        .sync_folder = like_hdfs ? NULL : sync_folder,
        .lock_folder = lock_nothing,
        .destroy = destroy,
        .is_posix = !like_hdfs,
    };
    self->disk = local_open();
    self->fault = fault;
    g_mutex_init(&self->mutex);
    return &self->base;
}
