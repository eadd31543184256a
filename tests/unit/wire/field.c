#include "tests/unit/wire/field.h"

#include "formats/value/print.h"

#include <criterion/criterion.h>

char *decode_field(WireColumn column, Type type, const char *hex, size_t header_size)
{
    g_autoptr(Schema) schema = schema_new();
    schema_add(schema, "c", type, "");
    g_autoptr(Batch) batch = batch_new(schema);

    /* The buffer is no larger than the row and its slack, so that the sanitizer sees any read beyond. */
    g_autoptr(GString) row = g_string_new(NULL);
    for (; *hex; hex++) {
        if (*hex != ' ') {
            g_string_append_c(row, (char)(g_ascii_xdigit_value(hex[0]) << 4 | g_ascii_xdigit_value(hex[1])));
            hex++;
        }
    }
    Window window = {0};
    buffer_append(&window.bytes, row->str, row->len);
    memset(window.bytes.data + row->len, 0xa5, BUFFER_SLACK);
    window_end_row(&window, 0, header_size);
    const bool well_formed = wire_decode(&column, &window, batch, NULL);
    buffer_release(&window.bytes);

    if (!well_formed)
        return g_strdup("malformed");
    if (batch->rejects->len > 0)
        return g_strconcat("rejected ", g_array_index(batch->rejects, Reject, 0).value, NULL);
    return column_is_valid(batch->columns, 0) ? column_value_to_string(batch->columns, 0) : g_strdup("NULL");
}

Type type_named(const char *name)
{
    Type type;
    cr_assert(type_from_string(name, &type, NULL), "%s", name);
    return type;
}
