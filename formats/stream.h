#pragma once
#include "formats/batch.h"

/* The ends of the pipeline. Each object belongs to one thread, and after an error may only be freed.
 * The base struct is the first member of each implementation's own. */

/* Bytes going to one file. */
typedef struct Sink Sink;
typedef struct {
    bool (*write)(Sink *self, const void *data, size_t size, GError **error);
    /* True only once every byte is stored. */
    bool (*commit)(Sink *self, GError **error);
    /* Without a commit this aborts, and may leave a partial file. */
    void (*destroy)(Sink *self);
} SinkDriver;
struct Sink {
    const SinkDriver *driver;
};

/* Ranges of one file. Each read may be a request over the network, so ask for megabytes at a time. */
typedef struct Source Source;
typedef struct {
    /* Gives exactly `size` bytes, which must lie within the file. */
    GBytes *(*read)(Source *self, uint64_t offset, size_t size, GError **error);
    void (*destroy)(Source *self);
} SourceDriver;
struct Source {
    const SourceDriver *driver;
    uint64_t size;
    bool is_near; /* A read costs so little that small ones are quicker: they reuse memory that is in the cache. */
};

/* Batches coming from a query or a file. */
typedef struct Reader Reader;
typedef struct {
    /* Fills an empty batch. No rows means a clean end: a stream that stops early is an error. */
    bool (*read)(Reader *self, Batch *batch, GError **error);
    void (*destroy)(Reader *self);
} ReaderDriver;
struct Reader {
    const ReaderDriver *driver;
};

/* Batches going to a file, or to other writers. */
typedef struct Writer Writer;
typedef struct {
    /* Keeps no pointer into `batch`. */
    bool (*write)(Writer *self, const Batch *batch, GError **error);
    /* Writes what is held back, and commits whatever is underneath. */
    bool (*commit)(Writer *self, GError **error);
    /* Without a commit this aborts. */
    void (*destroy)(Writer *self);
} WriterDriver;
struct Writer {
    const WriterDriver *driver;
    bool is_full; /* More rows would take it past its memory, so they belong in another file. */
};

static inline bool sink_write(Sink *self, const void *data, size_t size, GError **error)
{
    return self->driver->write(self, data, size, error);
}

static inline bool sink_commit(Sink *self, GError **error)
{
    return self->driver->commit(self, error);
}

static inline void sink_free(Sink *self)
{
    self->driver->destroy(self);
}

static inline GBytes *source_read(Source *self, uint64_t offset, size_t size, GError **error)
{
    return self->driver->read(self, offset, size, error);
}

static inline void source_free(Source *self)
{
    self->driver->destroy(self);
}

static inline bool reader_read(Reader *self, Batch *batch, GError **error)
{
    batch_reset(batch);
    return self->driver->read(self, batch, error);
}

static inline void reader_free(Reader *self)
{
    self->driver->destroy(self);
}

static inline bool writer_write(Writer *self, const Batch *batch, GError **error)
{
    return self->driver->write(self, batch, error);
}

static inline bool writer_commit(Writer *self, GError **error)
{
    return self->driver->commit(self, error);
}

static inline void writer_free(Writer *self)
{
    self->driver->destroy(self);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sink, sink_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Source, source_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reader, reader_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Writer, writer_free)
