/* The routes that send rows by the server's bulk command. */
#include "agent/database/dialect.h"
#include "agent/database/export/dialect.h"
#include "agent/run/export/attempt.h"
#include "agent/run/export/inspection.h"

/* A server reports a bad row only at the end of the statement. */
#define ROWS_PER_LOAD 1000000

/* Finding a record by going row by row takes about a minute for this many. */
#define MOST_ROWS_TO_RETRACE 2000000

/* It hides any table of its name, so that is one which nobody would choose. */
#define TEMPORARY_TABLE "agent_export_7f3a9c51"

/* Consecutive rows of a load that come from one place. */
typedef struct {
    uint64_t first_loaded;
    unsigned piece;
    uint64_t first_row;
} Stretch;

typedef struct {
    Supply base;
    Intake *intake;
    Parcel *parcel;
    bool is_unsent; /* The parcel. */
    uint64_t rows;
    GArray *stretches;
} Tap;

static bool tap_next(Supply *supply, const Batch **out_batch, GError **error)
{
    Tap *self = (Tap *)supply;
    *out_batch = NULL;
    if (self->rows >= ROWS_PER_LOAD)
        return true;
    if (!self->is_unsent && !intake_next(self->intake, &self->parcel, error))
        return false;
    self->is_unsent = false;
    if (self->parcel) {
        const Stretch stretch = {self->rows, self->parcel->piece, self->parcel->first_row};
        g_array_append_val(self->stretches, stretch);
        self->rows += self->parcel->batch.row_count;
        *out_batch = &self->parcel->batch;
    }
    return true;
}

void attempt_blame(const Attempt *self, unsigned piece, uint64_t row, GError **error)
{
    if (!error_is(*error, ERROR_FATAL))
        return;
    g_autofree char *place = feed_locate(self->plan->feed, piece, row);
    g_prefix_error(error, "%s: ", place);
}

static void want_record_traced(Attempt *self, const GError *error)
{
    if (error_is(error, ERROR_FATAL) && !intake_has_failed(self->intake) &&
        intake_rows(self->intake) <= MOST_ROWS_TO_RETRACE)
        __atomic_store_n(&self->wants_row_by_row, true, __ATOMIC_RELAXED);
}

static void explain_load(Attempt *self, const Tap *tap, uint64_t failed_row, GError **error)
{
    if (failed_row >= tap->rows) {
        want_record_traced(self, *error);
        return;
    }
    const Stretch *stretch = &g_array_index(tap->stretches, Stretch, tap->stretches->len - 1);
    while (stretch->first_loaded > failed_row)
        stretch--;
    attempt_blame(self, stretch->piece, stretch->first_row + failed_row - stretch->first_loaded, error);
}

bool attempt_load(Attempt *self, Connection *connection, const char *table, GError **error)
{
    const Statements *statements = self->statements;
    g_autoptr(RowSql) insert = statements_insert(statements, table);
    g_autoptr(GArray) stretches = g_array_new(false, false, sizeof(Stretch));
    const bool needs_inserts = statements->target->needs_inserts && table == statements->target->table->sql;
    Tap tap = {.base = {tap_next}, .intake = self->intake, .stretches = stretches};
    bool loaded = true;
    while (loaded && (loaded = intake_next(self->intake, &tap.parcel, error)) && tap.parcel) {
        tap.is_unsent = true;
        tap.rows = 0;
        g_array_set_size(stretches, 0);
        Load load = {table, statements->list, statements->schema, insert, needs_inserts, &tap.base, NO_ROW};
        loaded = connection->driver->writing->load(connection, &load, error);
        if (!loaded)
            explain_load(self, &tap, load.failed_row, error);
    }
    intake_give_back(self->intake, &tap.parcel);
    return loaded;
}

bool attempt_execute(Attempt *self, char *sql, GError **error)
{
    const bool done = connection_execute(self->connection, sql, error);
    g_free(sql);
    if (!done)
        want_record_traced(self, *error);
    return done;
}

bool route_bulk_insert(Attempt *self, GError **error)
{
    return attempt_begin(self, error) && attempt_delete_slice(self, error) &&
           attempt_load(self, self->connection, self->plan->target->table->sql, error);
}

static char *show_key(const Rows *rows, size_t row)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < rows->schema->count; i++)
        show_key_part(text, show_text(rows_get(rows, row, i)));
    return g_string_free(text, false);
}

/* One statement would let any of the rows win. */
bool attempt_check_keys_differ(Attempt *self, const char *source, GError **error)
{
    g_autofree char *sql = statements_find_repeated_key(self->statements, source);
    g_autoptr(Rows) repeated = connection_query(self->connection, sql, error);
    if (!repeated || repeated->count == 0)
        return repeated != NULL;
    g_autofree char *key = show_key(repeated, 0);
    report_note(self->report, "the source repeats keys, such as %s, so its rows went one by one and the last won", key);
    self->wants_row_by_row = true;
    return fail(error, ERROR_FATAL, "the source repeats keys");
}

static bool count_absent(Attempt *self, const char *source, uint64_t *out_count, GError **error)
{
    g_autofree char *from = statements_from_absent(self->statements, source);
    g_autoptr(Rows) count = query_printf(self->connection, error, "SELECT COUNT(*) %s", from);
    *out_count = count ? (uint64_t)rows_number(count, 0, 0) : 0;
    return count != NULL;
}

static bool find_unmatched(Attempt *self, const char *source, GError **error)
{
    const bool counted = count_absent(self, source, &self->unmatched, error);
    if (self->unmatched == 0)
        return counted;
    g_autofree char *from = statements_from_absent(self->statements, source);
    g_autofree char *keys = statements_key_list(self->statements);
    g_autoptr(Rows) first =
        query_printf(self->connection, error, "SELECT %s %s LIMIT %d", keys, from, UNMATCHED_KEYS_SHOWN);
    for (size_t row = 0; first && row < first->count; row++)
        g_ptr_array_add(self->unmatched_keys, show_key(first, row));
    return first != NULL;
}

bool attempt_analyse(Attempt *self, const char *source, GError **error)
{
    const char *analyse = self->connection->dialect->exporting->analyse;
    return !analyse || attempt_execute(self, g_strconcat(analyse, " ", source, NULL), error);
}

/* The table goes with the connection, however that ends. */
static bool fill_temporary_table(Attempt *self, GError **error)
{
    g_autofree char *create = statements_create(self->statements, "TEMPORARY ", TEMPORARY_TABLE);
    if (!connection_execute(self->connection, create, error)) {
        self->wants_row_by_row = !error_is_transient(*error); /* It takes a grant that the user may lack. */
        return false;
    }
    return attempt_load(self, self->connection, TEMPORARY_TABLE, error) &&
           attempt_analyse(self, TEMPORARY_TABLE, error);
}

bool attempt_update_from(Attempt *self, const char *source, GError **error)
{
    const Statements *statements = self->statements;
    if (statements->others->len > 0 && !attempt_execute(self, statements_update_all(statements, source), error))
        return false;
    if (self->job->update_mode == UPDATE_MODE_UPSERT)
        return (!self->job->verify || count_absent(self, source, &self->new_keys, error)) &&
               attempt_execute(self, statements_insert_all(statements, source, true), error);
    return find_unmatched(self, source, error);
}

bool route_bulk_update(Attempt *self, GError **error)
{
    return fill_temporary_table(self, error) && attempt_check_keys_differ(self, TEMPORARY_TABLE, error) &&
           attempt_begin(self, error) && attempt_delete_slice(self, error) &&
           attempt_update_from(self, TEMPORARY_TABLE, error);
}
