#pragma once
#include "formats/stream.h"
#include "formats/value/parse.h"
#include "formats/value/words.h"

/* What the native drivers share. Each gathers a window of rows as the server sent them, small enough to stay in the
 * processor's cache, and then decodes it a column at a time: one loop per type, with no call per value. */

#define WINDOW_ROWS 256
#define WINDOW_BYTES ((size_t)32 << 10)

/* Offsets into Window.bytes. */
typedef struct {
    uint32_t start;
    uint32_t next; /* The first field that is not yet decoded. */
    uint32_t end;
} WireRow;

typedef struct {
    Buffer bytes;
    WireRow rows[WINDOW_ROWS];
    size_t count;
    size_t row_limit;
} Window;

static inline bool window_has_room(const Window *self)
{
    return self->count < self->row_limit && self->bytes.size < WINDOW_BYTES;
}

/* Ends the row whose bytes run from `start` to the end of the window, and whose fields follow `header_size` bytes. */
static inline void window_end_row(Window *self, size_t start, size_t header_size)
{
    self->rows[self->count++] = (WireRow){(uint32_t)start, (uint32_t)(start + header_size), (uint32_t)self->bytes.size};
}

/* Where one column's values go. */
typedef struct WireColumn WireColumn;

/* Takes the next field of every row, filling the batch from its row_count on. False means a malformed field. */
typedef bool (*WireDecoder)(const WireColumn *self, Window *window);

struct WireColumn {
    WireDecoder decode;
    unsigned wire_scale; /* The source's digits after the point, where a decoder needs them. */

    /* Set by the reader. */
    Batch *batch;
    Column *column;
    size_t index;
    ValueParser parse;
};

/* Returns false if the value is malformed. */
typedef bool (*SetValue)(const WireColumn *self, size_t row, const char *data, size_t size);

/* Defines decode_NAME from the driver's own decode_with; the body that follows sets one value. */
#define DECODER(name, width)                                                                                           \
    static inline bool set_##name(const WireColumn *self, size_t row, const char *data, size_t size);                  \
    static bool decode_##name(const WireColumn *self, Window *window)                                                  \
    {                                                                                                                  \
        return decode_with(self, window, width, set_##name);                                                           \
    }                                                                                                                  \
    static inline bool set_##name(const WireColumn *self, size_t row, const char *data, size_t size G_GNUC_UNUSED)

/* The first member of each driver's reader. */
typedef struct WireReader WireReader;
struct WireReader {
    Reader reader;
    /* Adds rows while the window has room. Sets `ended` once the server has said that all went well. */
    bool (*receive)(WireReader *self, GError **error);
    WireColumn *columns;
    Window window;
    bool ended;
};

/* A ReaderDriver's `read`. */
bool wire_reader_read(Reader *reader, Batch *batch, GError **error);
void wire_reader_clear(WireReader *self);

/* Decodes the window's rows and adds them to the batch, which must have room. */
bool wire_decode(WireColumn *columns, Window *window, Batch *batch, GError **error);

/* Each sets `error` and returns false. */
bool wire_fail_malformed(GError **error);
bool wire_fail_changed(GError **error);

static inline void wire_set_parsed(const WireColumn *self, size_t row, const char *text, size_t size)
{
    if (G_UNLIKELY(!self->parse(self->column, row, text, size)))
        batch_reject(self->batch, self->index, row, text, size);
}

/* `data` lies in a window. Both buffers have slack, so a short value is a few moves that do not depend on its size. */
static inline void wire_set_bytes(const WireColumn *self, size_t row, const char *data, size_t size)
{
    char *out = buffer_reserve(&self->column->bytes, size);
    column_end_bytes(self->column, row, out + size);
    if (size <= BUFFER_SLACK / 4)
        memcpy(out, data, BUFFER_SLACK / 4);
    else if (size <= BUFFER_SLACK)
        memcpy(out, data, BUFFER_SLACK);
    else
        memcpy(out, data, size);
}
