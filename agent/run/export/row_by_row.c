/* The route that runs a statement for each row, in the source's order. It needs no grant but that on the target. */
#include "agent/run/export/attempt.h"
#include "agent/run/export/inspection.h"

/* The rows of a parcel that no statement has dealt with yet. */
typedef struct {
    const Parcel *parcel;
    uint32_t *rows;
    size_t count;
} Pending;

/* Keeps the rows for which `sql` found or added nothing. */
static bool run_on(Attempt *self, const RowSql *sql, Pending *pending, GError **error)
{
    if (!sql || pending->count == 0)
        return true;
    const Parcel *parcel = pending->parcel;
    g_autofree uint64_t *matched = g_new0(uint64_t, pending->count);
    RowSet set = {&parcel->batch, pending->rows, pending->count, matched, NO_ROW};
    if (!self->connection->driver->writing->execute(self->connection, sql, &set, error)) {
        if (set.failed_row != NO_ROW)
            attempt_blame(self, parcel->piece, parcel->first_row + set.failed_row, error);
        return false;
    }
    pending->count = 0;
    for (size_t i = 0; i < set.count; i++)
        if (matched[i] == 0)
            pending->rows[pending->count++] = pending->rows[i];
    return true;
}

static void note_unmatched(Attempt *self, const Pending *pending)
{
    const GArray *keys = self->statements->keys;
    self->unmatched += pending->count;
    for (size_t i = 0; i < pending->count && self->unmatched_keys->len < UNMATCHED_KEYS_SHOWN; i++) {
        GString *text = g_string_new(NULL);
        for (size_t k = 0; k < keys->len; k++)
            show_key_part(
                text, show_value(&pending->parcel->batch.columns[g_array_index(keys, size_t, k)], pending->rows[i]));
        g_ptr_array_add(self->unmatched_keys, g_string_free(text, false));
    }
}

static RowSql *first_statement(const Attempt *self)
{
    const Statements *statements = self->statements;
    if (self->job->call)
        return statements_call(statements);
    if (statements->keys->len == 0)
        return statements_insert(statements, statements->target->table->sql);
    return statements->others->len > 0 ? statements_update(statements) : NULL;
}

/* An upsert's row that is not inserted repeats the key of one that just was, so it is updated after all. */
bool route_row_by_row(Attempt *self, GError **error)
{
    const bool is_upsert = self->job->update_mode == UPDATE_MODE_UPSERT;
    g_autoptr(RowSql) first = first_statement(self);
    g_autoptr(RowSql) insert = is_upsert ? statements_insert_if_absent(self->statements) : NULL;
    Parcel *parcel = NULL;
    bool done = attempt_begin(self, error) && attempt_delete_slice(self, error);
    while (done && (done = intake_next(self->intake, &parcel, error)) && parcel) {
        g_autofree uint32_t *rows = every_row(&parcel->batch);
        Pending pending = {parcel, rows, parcel->batch.row_count};
        done = run_on(self, first, &pending, error);
        const size_t absent = pending.count;
        done = done && run_on(self, insert, &pending, error);
        self->new_keys += absent - pending.count;
        done = done && (!is_upsert || run_on(self, first, &pending, error));
        if (done && first && self->job->update_key_count > 0)
            note_unmatched(self, &pending);
    }
    intake_give_back(self->intake, &parcel);
    return done;
}
