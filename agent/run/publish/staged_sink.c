#include "agent/run/publish/staged_sink.h"

#include "formats/xxh3.h"

typedef struct {
    Sink base;
    Sink *inner;
    StagedFile *file;
    XXH3_state_t *hash;
} StagedSink;

bool explain_lost_staging(GError **error)
{
    if (!error || !error_is(*error, ERROR_NOT_FOUND))
        return false;
    g_autoptr(GError) cause = g_steal_pointer(error);
    return fail(
        error, ERROR_FATAL,
        "another run took over the target, or it was deleted: %s\nhint: this run published nothing; run it again",
        cause->message);
}

static bool write_bytes(Sink *sink, const void *data, size_t size, GError **error)
{
    StagedSink *self = (StagedSink *)sink;
    XXH3_64bits_update(self->hash, data, size);
    self->file->length += size;
    return sink_write(self->inner, data, size, error) || explain_lost_staging(error);
}

static bool commit(Sink *sink, GError **error)
{
    StagedSink *self = (StagedSink *)sink;
    self->file->checksum = XXH3_64bits_digest(self->hash);
    return sink_commit(self->inner, error) || explain_lost_staging(error);
}

static void destroy(Sink *sink)
{
    StagedSink *self = (StagedSink *)sink;
    sink_free(self->inner);
    XXH3_freeState(self->hash);
    g_free(self);
}

Sink *staged_sink_new(Sink *inner, StagedFile *file)
{
    static const SinkDriver driver = {.write = write_bytes, .commit = commit, .destroy = destroy};
    StagedSink *self = g_new(StagedSink, 1);
    *self = (StagedSink){.base.driver = &driver, .inner = inner, .file = file, .hash = XXH3_createState()};
    XXH3_64bits_reset(self->hash);
    file->length = 0;
    return &self->base;
}

static bool drop_bytes(G_GNUC_UNUSED Sink *sink, G_GNUC_UNUSED const void *data, G_GNUC_UNUSED size_t size,
                       G_GNUC_UNUSED GError **error)
{
    return true;
}

static bool commit_nothing(G_GNUC_UNUSED Sink *sink, G_GNUC_UNUSED GError **error)
{
    return true;
}

static void free_sink(Sink *sink)
{
    g_free(sink);
}

Sink *discarding_sink_new(void)
{
    static const SinkDriver driver = {drop_bytes, commit_nothing, free_sink};
    return g_memdup2(&(Sink){&driver}, sizeof(Sink));
}
