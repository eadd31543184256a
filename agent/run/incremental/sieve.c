#include "agent/run/incremental/sieve.h"

#include "agent/run/incremental/window.h"
#include "formats/batch_rows.h"

typedef struct {
    Writer base;
    Sieve *sieve;
    Writer *inner;
    Batch *new_rows;
    UInt128 *hashes;
    SeenRow *rows;
    uint32_t *picked;
    GArray *claims; /* Undone unless the task succeeds. */
    GArray *window;
    SieveCounts counts;
} SieveWriter;

static void hash_rows(const SieveWriter *self, const Batch *batch, const int64_t *marks, const Identity *identity)
{
    const size_t count = batch->row_count;
    batch_hash_rows(batch, (const size_t *)identity->key->data, identity->key->len, self->hashes);
    for (size_t row = 0; row < count; row++)
        self->rows[row] = (SeenRow){self->hashes[row], 0};
    if (!identity->values)
        return;
    batch_hash_rows(batch, (const size_t *)identity->values->data, identity->values->len, self->hashes);
    for (size_t row = 0; row < count; row++)
        self->rows[row].version = (uint64_t)self->hashes[row] & VALUE_BITS;
    if (!identity->ignores_changes)
        return;
    batch_hash_rows(batch, &identity->check, 1, self->hashes);
    for (size_t row = 0; row < count; row++) {
        const uint64_t check = marks[row] & ROW_HAS_NO_VALUE ? 0 : MAX((uint32_t)self->hashes[row], 1);
        self->rows[row].version = check << 32 | (self->rows[row].version & ~CHECK_BITS);
    }
}

/* The last run read a row with this key, and the check value is the same, or one of the two is NULL. */
static bool claim_changed(SieveWriter *self, SeenRow row)
{
    Seen *seen = self->sieve->seen;
    if ((row.version & CHECK_BITS) == 0)
        return seen_claim(seen, row, AGE_BITS, self->claims);
    return seen_claim(seen, row, CHECK_BITS | AGE_BITS, self->claims) ||
           seen_claim(seen, (SeenRow){row.key, 0}, CHECK_BITS | AGE_BITS, self->claims);
}

static bool was_delivered(SieveWriter *self, const Identity *identity, SeenRow row)
{
    Seen *seen = self->sieve->seen;
    if (seen_claim(seen, row, identity->values ? VALUE_BITS : 0, self->claims))
        return true;
    if (!identity->ignores_changes || !seen_has_key(seen, row.key))
        return false;
    const bool has_changed = !self->sieve->adds_changed_rows && claim_changed(self, row);
    self->counts.changed += has_changed;
    self->counts.reusing_key += !has_changed;
    return has_changed;
}

/* `identity` is NULL if nothing is remembered. */
static size_t pick_new_rows(SieveWriter *self, const Batch *batch, const int64_t *marks, const Identity *identity)
{
    size_t count = 0;
    for (uint32_t row = 0; row < batch->row_count; row++) {
        if (identity && was_delivered(self, identity, self->rows[row]))
            continue;
        if (self->sieve->drops_rows_without_value && (marks[row] & ROW_HAS_NO_VALUE)) {
            self->counts.dropped_without_value++;
            continue;
        }
        self->counts.new_at_old_values += (marks[row] & ROW_HAS_OLD_VALUE) != 0;
        self->picked[count++] = row;
    }
    return count;
}

static void remember(SieveWriter *self, const Batch *batch, const int64_t *marks)
{
    size_t count = 0;
    for (size_t row = 0; row < batch->row_count; row++)
        if (marks[row] & ROW_IS_IN_WINDOW)
            self->rows[count++] = self->rows[row];
    g_array_append_vals(self->window, self->rows, (unsigned)count);
    self->counts.under_window += batch->row_count - count;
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
    const int64_t *marks = batch->columns[batch->schema->count - 1].integers;
    const Identity *old = seen_count(sieve->seen) == 0 ? NULL
                          : sieve->old_identity.key    ? &sieve->old_identity
                                                       : &sieve->identity;
    if (old)
        hash_rows(self, batch, marks, old);
    const size_t count = pick_new_rows(self, batch, marks, old);
    if (old != &sieve->identity && any_is_in_window(batch, marks))
        hash_rows(self, batch, marks, &sieve->identity);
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

static void add_findings(Sieve *self, GArray **window, const SieveCounts *counts)
{
    if ((*window)->len > self->window->len) {
        GArray *smaller = self->window;
        self->window = *window;
        *window = smaller;
    }
    g_array_append_vals(self->window, (*window)->data, (*window)->len);
    self->counts.under_window += counts->under_window;
    self->counts.new_at_old_values += counts->new_at_old_values;
    self->counts.dropped_without_value += counts->dropped_without_value;
    self->counts.changed += counts->changed;
    self->counts.reusing_key += counts->reusing_key;
}

static bool sieve_commit(Writer *writer, GError **error)
{
    SieveWriter *self = (SieveWriter *)writer;
    Sieve *sieve = self->sieve;
    if (!writer_commit(self->inner, error))
        return false;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sieve->mutex);
    add_findings(sieve, &self->window, &self->counts);
    if (sieve->claims)
        g_array_append_vals(sieve->claims, self->claims->data, self->claims->len);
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
    g_free(self->rows);
    g_free(self->picked);
    g_array_unref(self->claims);
    g_array_unref(self->window);
    g_free(self);
}

Writer *sieve_writer_new(Sieve *sieve, Writer *inner)
{
    static const WriterDriver driver = {.write = sieve_write, .commit = sieve_commit, .destroy = sieve_destroy};
    SieveWriter *self = g_new(SieveWriter, 1);
    Batch *new_rows = batch_new(sieve->schema); /* With fewer columns, it holds no fewer rows. */
    *self = (SieveWriter){
        .base.driver = &driver,
        .sieve = sieve,
        .inner = inner,
        .new_rows = new_rows,
        .hashes = g_new(UInt128, new_rows->row_capacity),
        .rows = g_new(SeenRow, new_rows->row_capacity),
        .picked = g_new(uint32_t, new_rows->row_capacity),
        .claims = g_array_new(false, false, sizeof(uint32_t)),
        .window = g_array_new(false, false, sizeof(SeenRow)),
    };
    return &self->base;
}

static void pack_identity(Pack *pack, Identity *identity)
{
    pack_array(pack, &identity->key, sizeof(size_t));
    pack_array(pack, &identity->values, sizeof(size_t));
    PACK(pack, identity->ignores_changes);
    PACK(pack, identity->check);
}

void sieve_pack_plan(Sieve *self, Pack *pack, GBytes **seen_file)
{
    pack_schema(pack, &self->schema);
    pack_bytes(pack, seen_file);
    pack_identity(pack, &self->identity);
    pack_identity(pack, &self->old_identity);
    PACK(pack, self->drops_rows_without_value);
    PACK(pack, self->adds_changed_rows);
    if (!pack_is_read(pack))
        return;
    self->seen = seen_new(*seen_file);
    self->window = g_array_new(false, false, sizeof(SeenRow));
    self->claims = g_array_new(false, false, sizeof(uint32_t));
}

static void pack_findings(Sieve *self, Pack *pack)
{
    pack_array(pack, &self->window, sizeof(SeenRow));
    pack_array(pack, &self->claims, sizeof(uint32_t));
    PACK(pack, self->counts);
}

bool sieve_pack_result(Sieve *self, Pack *pack)
{
    Sieve theirs = {0};
    pack_findings(pack_is_read(pack) ? &theirs : self, pack);
    if (theirs.window)
        add_findings(self, &theirs.window, &theirs.counts);
    const bool agrees = !theirs.claims || seen_repeat(self->seen, theirs.claims);
    sieve_clear(&theirs);
    return agrees;
}

void sieve_clear(Sieve *self)
{
    g_clear_pointer(&self->schema, schema_unref);
    g_clear_pointer(&self->seen, seen_free);
    identity_clear(&self->identity);
    identity_clear(&self->old_identity);
    g_clear_pointer(&self->window, g_array_unref);
    g_clear_pointer(&self->claims, g_array_unref);
    *self = (Sieve){0};
}
