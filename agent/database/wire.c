#include "agent/database/wire.h"

#include "agent/database/large_rows.h"

bool wire_fail_malformed(GError **error)
{
    return fail(error, ERROR_FATAL, "the server sent a malformed row");
}

bool wire_fail_changed(GError **error)
{
    return fail(error, ERROR_FATAL, "the source's columns changed while the job ran\nhint: run it again");
}

bool wire_decode(WireColumn *columns, Window *window, Batch *batch, GError **error)
{
    for (size_t i = 0; i < batch->schema->count; i++) {
        WireColumn *column = &columns[i];
        column->batch = batch;
        column->column = &batch->columns[i];
        column->index = i;
        if (!column->parse)
            column->parse = value_parser(column->column->type);
        if (!column->decode(column, window))
            return fail(error, ERROR_FATAL, "the server sent a malformed value for column '%s'",
                        batch->schema->fields[i].source_name);
    }
    for (size_t i = 0; i < window->count; i++) {
        if (window->rows[i].next != window->rows[i].end)
            return wire_fail_malformed(error);
    }
    batch->row_count += window->count;
    return true;
}

bool wire_reader_read(Reader *reader, Batch *batch, GError **error)
{
    WireReader *self = (WireReader *)reader;
    Window *window = &self->window;
    large_row_is_gone();
    for (size_t taken = 0; !self->ended && batch->row_count < batch->row_capacity && taken < BATCH_BYTES;) {
        window->count = 0;
        window->bytes.size = 0;
        window->row_limit = MIN(WINDOW_ROWS, batch->row_capacity - batch->row_count);
        if (!self->receive(self, error) || !wire_decode(self->columns, window, batch, error))
            return false;
        taken += window->bytes.size;
        /* Before the writer makes its own copies of a large value. */
        if (window->bytes.capacity > LARGE_BYTES)
            buffer_release(&window->bytes);
    }
    for (size_t i = 0; i < batch->schema->count; i++) {
        if (batch->columns[i].type.id == TYPE_STRING)
            batch_reject_invalid_utf8(batch, i);
    }
    return true;
}

void wire_reader_clear(WireReader *self)
{
    g_free(self->columns);
    buffer_release(&self->window.bytes);
    large_rows_unwatch();
}
