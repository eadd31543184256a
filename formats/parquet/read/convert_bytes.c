#include "formats/parquet/read/convert.h"
#include "formats/value/print.h"

/* A copy of a fixed size needs no call. Both ends have slack. */
#define SHORT_COPY 48

void convert_bytes(G_GNUC_UNUSED const FileColumn *self, const RawValues *raw, const Rows *rows)
{
    const size_t count = rows->count;
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += raw->slices[i].left;
    Buffer *bytes = &rows->column->bytes;
    buffer_reserve(bytes, total);

    char *data = bytes->data;
    uint32_t *ends = rows->column->offsets + rows->first + 1;
    size_t size = bytes->size;
    for (size_t i = 0; i < count; i++) {
        const Cursor value = raw->slices[i];
        if (G_LIKELY(value.left <= SHORT_COPY))
            memcpy(data + size, value.at, SHORT_COPY);
        else
            memcpy(data + size, value.at, value.left);
        size += value.left;
        ends[i] = (uint32_t)size;
    }
    bytes->size = size;
}

static char *spell_uuid(G_GNUC_UNUSED const FileColumn *self, const RawValues *raw, G_GNUC_UNUSED const Rows *rows,
                        size_t i, char *out)
{
    return print_uuid(out, raw->slices[i].at);
}

void convert_uuids(const FileColumn *self, const RawValues *raw, const Rows *rows)
{
    rows_spell(self, raw, rows, spell_uuid, PRINT_ROOM);
}

static char *spell_interval(G_GNUC_UNUSED const FileColumn *self, const RawValues *raw, G_GNUC_UNUSED const Rows *rows,
                            size_t i, char *out)
{
    return print_interval(out, raw->slices[i].at);
}

void convert_intervals(const FileColumn *self, const RawValues *raw, const Rows *rows)
{
    rows_spell(self, raw, rows, spell_interval, 2 * PRINT_ROOM);
}

static char *reject_any(G_GNUC_UNUSED const FileColumn *self, G_GNUC_UNUSED const RawValues *raw, const Rows *rows,
                        size_t i, char *out)
{
    rows_reject(rows, i, out, stpcpy(out, "a value in a column of the null type"));
    return out;
}

void convert_nulls(const FileColumn *self, const RawValues *raw, const Rows *rows)
{
    rows_spell(self, raw, rows, reject_any, PRINT_ROOM);
}
