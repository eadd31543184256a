#include "tests/unit/helpers.h"

#include <criterion/criterion.h>

typedef struct {
    Sink base;
    GString *bytes;
} MemorySink;

static bool memory_write(Sink *sink, const void *data, size_t size, G_GNUC_UNUSED GError **error)
{
    g_string_append_len(((MemorySink *)sink)->bytes, data, (gssize)size);
    return true;
}

static bool memory_commit(G_GNUC_UNUSED Sink *sink, G_GNUC_UNUSED GError **error)
{
    return true;
}

static void memory_destroy(Sink *sink)
{
    g_free(sink);
}

Sink *memory_sink_new(GString *bytes)
{
    static const SinkDriver driver = {.write = memory_write, .commit = memory_commit, .destroy = memory_destroy};
    MemorySink *self = g_new(MemorySink, 1);
    *self = (MemorySink){.base.driver = &driver, .bytes = bytes};
    return &self->base;
}

typedef struct {
    Source base;
    GBytes *bytes;
} MemorySource;

/* A copy, so that AddressSanitizer sees a read past the range. */
static GBytes *memory_read(Source *source, uint64_t offset, size_t size, G_GNUC_UNUSED GError **error)
{
    cr_assert(offset <= source->size && size <= source->size - offset, "read past the end of the file");
    const char *data = g_bytes_get_data(((MemorySource *)source)->bytes, NULL);
    return g_bytes_new(size > 0 ? data + offset : NULL, size);
}

static void memory_source_destroy(Source *source)
{
    g_bytes_unref(((MemorySource *)source)->bytes);
    g_free(source);
}

Source *memory_source_new(const void *data, size_t size)
{
    static const SourceDriver driver = {.read = memory_read, .destroy = memory_source_destroy};
    MemorySource *self = g_new(MemorySource, 1);
    *self = (MemorySource){.base = {&driver, size}, .bytes = g_bytes_new(data, size)};
    return &self->base;
}

void assert_no_error(const GError *error)
{
    cr_assert_null(error, "unexpected error: %s", error ? error->message : "");
}

void expect_error(const GError *error, ErrorCode code, const char *fragment)
{
    const char *message = error ? error->message : "no error";
    cr_expect(error_is(error, code), "wanted code %d, got %d: %s", code, error ? error->code : -1, message);
    cr_expect_not_null(strstr(message, fragment), "wanted '%s' in: %s", fragment, message);
}
