#include "agent/run/incremental/sieve.h"

#include "agent/run/incremental/window.h"
#include "formats/batch_rows.h"

typedef struct {
    Writer base;
    Sieve *sieve;
    Writer *inner;
    Batch *new_rows;
    UInt128 *hashes;
    uint32_t *picked;
    GArray *claims; /* Undone unless the task succeeds. */
    GArray *window;
    uint64_t rows_under_window;
    uint64_t new_rows_at_old_values;
    uint64_t rows_dropped_without_value;
} SieveWriter;

static void hash_rows(const SieveWriter *self, const Batch *batch, const GArray *columns)
{
    batch_hash_rows(batch, (const size_t *)columns->data, columns->len, self->hashes);
}

static size_t pick_new_rows(SieveWriter *self, const Batch *batch, const int64_t *marks)
{
    const Sieve *sieve = self->sieve;
    const bool remembers_any = seen_count(sieve->seen) > 0;
    size_t count = 0;
    for (uint32_t row = 0; row < batch->row_count; row++) {
        if (remembers_any && seen_claim(sieve->seen, self->hashes[row], self->claims))
            continue;
        if (sieve->drops_rows_without_value && (marks[row] & ROW_HAS_NO_VALUE)) {
            self->rows_dropped_without_value++;
            continue;
        }
        self->new_rows_at_old_values += (marks[row] & ROW_HAS_OLD_VALUE) != 0;
        self->picked[count++] = row;
    }
    return count;
}

static void remember(SieveWriter *self, const Batch *batch, const int64_t *marks)
{
    size_t count = 0;
    for (size_t row = 0; row < batch->row_count; row++)
        if (marks[row] & ROW_IS_IN_WINDOW)
            self->hashes[count++] = self->hashes[row];
    g_array_append_vals(self->window, self->hashes, (unsigned)count);
    self->rows_under_window += batch->row_count - count;
}

static bool any_is_in_window(const Batch *batch, const int64_t *marks)
{
    int64_t all = 0;
    for (size_t row = 0; row < batch->row_count; row++)
        all |= marks[row];
    return all & ROW_IS_IN_WINDOW;
}

static bool sieve_write(Writer *writer, const Batch *batch, GError **error)
{
    SieveWriter *self = (SieveWriter *)writer;
    const Sieve *sieve = self->sieve;
    const int64_t *marks = batch->columns[sieve->schema->count].integers;
    const bool needs_old_hashes = seen_count(sieve->seen) > 0;
    if (needs_old_hashes)
        hash_rows(self, batch, sieve->old_columns);
    const size_t count = pick_new_rows(self, batch, marks);
    if ((!needs_old_hashes || sieve->new_columns != sieve->old_columns) && any_is_in_window(batch, marks))
        hash_rows(self, batch, sieve->new_columns);
    remember(self, batch, marks);

    if (count == batch->row_count) {
        Batch whole = *batch;
        whole.schema = sieve->schema;
        return writer_write(self->inner, &whole, error);
    }
    batch_reset(self->new_rows);
    batch_append_rows(self->new_rows, batch, NULL, self->picked, count);
    return count == 0 || writer_write(self->inner, self->new_rows, error);
}

static bool sieve_commit(Writer *writer, GError **error)
{
    SieveWriter *self = (SieveWriter *)writer;
    Sieve *sieve = self->sieve;
    if (!writer_commit(self->inner, error))
        return false;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sieve->mutex);
    if (self->window->len > sieve->window->len) {
        GArray *smaller = sieve->window;
        sieve->window = self->window;
        self->window = smaller;
    }
    g_array_append_vals(sieve->window, self->window->data, self->window->len);
    sieve->rows_under_window += self->rows_under_window;
    sieve->rows_remembered += self->claims->len;
    sieve->new_rows_at_old_values += self->new_rows_at_old_values;
    sieve->rows_dropped_without_value += self->rows_dropped_without_value;
    g_array_set_size(self->claims, 0);
    return true;
}

static void sieve_destroy(Writer *writer)
{
    SieveWriter *self = (SieveWriter *)writer;
    seen_undo(self->sieve->seen, self->claims);
    writer_free(self->inner);
    batch_free(self->new_rows);
    g_free(self->hashes);
    g_free(self->picked);
    g_array_unref(self->claims);
    g_array_unref(self->window);
    g_free(self);
}

Writer *sieve_writer_new(Sieve *sieve, Writer *inner)
{
    static const WriterDriver driver = {.write = sieve_write, .commit = sieve_commit, .destroy = sieve_destroy};
    SieveWriter *self = g_new(SieveWriter, 1);
    Batch *new_rows = batch_new(sieve->schema); /* With a column fewer, it holds no fewer rows. */
    *self = (SieveWriter){
        .base.driver = &driver,
        .sieve = sieve,
        .inner = inner,
        .new_rows = new_rows,
        .hashes = g_new(UInt128, new_rows->row_capacity),
        .picked = g_new(uint32_t, new_rows->row_capacity),
        .claims = g_array_new(false, false, sizeof(uint32_t)),
        .window = g_array_new(false, false, sizeof(UInt128)),
    };
    return &self->base;
}
