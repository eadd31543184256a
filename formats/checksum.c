#include "formats/checksum.h"

#include "formats/xxh3.h"

#define READ_SIZE ((size_t)8 << 20)
#define NEAR_READ_SIZE ((size_t)256 << 10)

/* A reader may step over this much, such as Parquet's first four bytes, and still be followed. */
#define SMALL_GAP 4096

struct Checksum {
    Source view;
    Source *source;
    XXH3_state_t *state;
    uint64_t position; /* The bytes before it are in `state`. */
};

static GBytes *read_and_add(Checksum *self, uint64_t offset, size_t size, GError **error)
{
    GBytes *bytes = source_read(self->source, offset, size, error);
    if (bytes && offset <= self->position && self->position < offset + size) {
        const size_t known = self->position - offset;
        XXH3_64bits_update(self->state, (const char *)g_bytes_get_data(bytes, NULL) + known, size - known);
        self->position = offset + size;
    }
    return bytes;
}

static GBytes *view_read(Source *view, uint64_t offset, size_t size, GError **error)
{
    Checksum *self = (Checksum *)view;
    const size_t gap = offset > self->position && offset - self->position <= SMALL_GAP ? offset - self->position : 0;
    g_autoptr(GBytes) bytes = read_and_add(self, offset - gap, gap + size, error);
    return bytes ? g_bytes_new_from_bytes(bytes, gap, size) : NULL;
}

static void view_destroy(G_GNUC_UNUSED Source *view)
{
}

Checksum *checksum_new(Source *source)
{
    static const SourceDriver driver = {.read = view_read, .destroy = view_destroy};
    Checksum *self = g_new(Checksum, 1);
    *self = (Checksum){.view = {&driver, source->size, source->is_near}, .source = source, .state = XXH3_createState()};
    XXH3_64bits_reset(self->state);
    return self;
}

Source *checksum_source(Checksum *self)
{
    return &self->view;
}

Source *checksum_bypass(Source *source)
{
    return source->driver->read == view_read ? ((Checksum *)source)->source : source;
}

bool checksum_finish(Checksum *self, uint64_t *out_value, GError **error)
{
    while (self->position < self->source->size) {
        const size_t size =
            MIN(self->source->size - self->position, self->source->is_near ? NEAR_READ_SIZE : READ_SIZE);
        g_autoptr(GBytes) bytes = read_and_add(self, self->position, size, error);
        if (!bytes)
            return false;
    }
    *out_value = XXH3_64bits_digest(self->state);
    return true;
}

void checksum_free(Checksum *self)
{
    source_free(self->source);
    XXH3_freeState(self->state);
    g_free(self);
}
