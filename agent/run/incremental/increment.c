#include "agent/run/incremental/increment.h"

#include "agent/run/incremental/absent.h"
#include "agent/run/incremental/sieve.h"
#include "agent/run/incremental/window.h"

#include <inttypes.h>

#define NEW_ROWS_PER_MAPPER 100000

struct Increment {
    Consumer base;
    Consumer *inner;
    Destination *destination;
    RunOptions options;
    IncrementOrigin origin;

    Window window;
    const char *const *primary_key;
    Sieve sieve;
    bool needs_one_mapper;
};

static bool survey(Consumer *consumer, const Selection *selection, Connection *connection, GError **error)
{
    Increment *self = (Increment *)consumer;
    self->primary_key = selection_primary_key(selection);
    return window_survey(&self->window, selection, connection, error);
}

/* Without its check value, a new row could pass for an old one that is equal in the other columns. */
static bool find_out_if_check_is_read(Increment *self, const Selection *selection, Connection *connection,
                                      GError **error)
{
    const Job *job = self->destination->job;
    self->window.adds_check_column = false;
    if (job->columns_count == 0 && job->exclude_columns_count == 0)
        return true;
    g_autofree char *select = selection_sql(selection);
    g_autoptr(Schema) schema = connection_describe(connection, select, error);
    const int found = schema ? schema_find(schema, self->window.column.name) : -1;
    self->window.adds_check_column =
        found < 0 || !g_str_equal(schema->fields[found].source_name, self->window.column.name);
    return schema != NULL;
}

/* A file for each mapper in every small increment would drown the target in tiny files. */
static bool narrow(Consumer *consumer, Selection *selection, Connection *connection, unsigned *mappers, GError **error)
{
    Increment *self = (Increment *)consumer;
    if (!find_out_if_check_is_read(self, selection, connection, error) ||
        !window_place(&self->window, selection, connection, error))
        return false;
    const uint64_t remembered = g_bytes_get_size(self->origin.seen_file) / sizeof(SeenRow);
    const uint64_t new_rows = self->window.rows_to_read - MIN(remembered, self->window.rows_to_read);
    consumer->held_bytes =
        remembered * SEEN_BYTES_PER_ROW + MIN(self->window.rows_to_read, window_rows(&self->window)) * sizeof(SeenRow);
    if (!self->origin.is_first_load) {
        *mappers = (unsigned)CLAMP(new_rows / NEW_ROWS_PER_MAPPER, 1, *mappers);
        consumer->rows_to_read = &self->window.rows_to_read;
    }
    *mappers = self->needs_one_mapper ? 1 : *mappers;
    return !self->inner->narrow || self->inner->narrow(self->inner, selection, connection, mappers, error);
}

static bool choose_hashes(Increment *self, const Schema *schema, GError **error)
{
    Sieve *sieve = &self->sieve;
    if (!identity_choose(&sieve->identity, self->window.settings, self->primary_key, self->window.column.name, schema,
                         error))
        return false;
    json_t *old = self->origin.state.identity;
    const json_t *identity = self->window.next.identity = identity_to_json(&sieve->identity, schema, error);
    if (!identity || seen_count(sieve->seen) == 0 || (json_equal(identity, old) && !self->origin.was_edited))
        return identity != NULL;
    if (!identity_from_json(&sieve->old_identity, old, schema, error))
        return false;
    /* An edited job may give a row another check value. */
    if (self->origin.was_edited && sieve->old_identity.ignores_changes) {
        g_clear_pointer(&sieve->old_identity.values, g_array_unref);
        sieve->old_identity.ignores_changes = false;
    }
    return true;
}

/* The inner consumer never sees the window's columns. */
static bool prepare(Consumer *consumer, Schema *schema, GError **error)
{
    Increment *self = (Increment *)consumer;
    Sieve *sieve = &self->sieve;
    sieve_clear(sieve);
    sieve->schema = schema_new();
    sieve->seen = seen_new(self->origin.seen_file);
    sieve->window = g_array_new(false, false, sizeof(SeenRow));
    sieve->drops_rows_without_value = self->origin.takes_over;
    sieve->adds_changed_rows = self->window.settings->changed_rows == CHANGED_ROWS_ADD;
    const size_t count = schema->count - 1 - self->window.adds_check_column;
    for (size_t i = 0; i < count; i++)
        schema_add_copy(sieve->schema, &schema->fields[i]);
    if (!self->inner->prepare(self->inner, sieve->schema, error))
        return false;
    for (size_t i = 0; i < count; i++)
        schema_replace(schema, i, &sieve->schema->fields[i]);
    Field *marks = &schema->fields[schema->count - 1];
    if (type_stored(marks->type) != STORED_INTEGER)
        marks->type = (Type){.id = TYPE_INT};
    /* It may have been left out for values that its type cannot hold. */
    if (self->window.adds_check_column)
        schema->fields[count].type = (Type){.id = TYPE_STRING};
    g_autoptr(Schema) hashed = schema_new();
    for (const Field *field = schema->fields; field < marks; field++)
        schema_add_copy(hashed, field);
    return choose_hashes(self, hashed, error);
}

static Writer *open_sieve(Consumer *consumer, const Task *task, Cancel *cancel, GPtrArray *products)
{
    Increment *self = (Increment *)consumer;
    Task inner_task = *task;
    inner_task.schema = self->sieve.schema;
    return sieve_writer_new(&self->sieve, self->inner->open(self->inner, &inner_task, cancel, products));
}

static void pack_plan(Consumer *consumer, Pack *pack)
{
    Increment *self = (Increment *)consumer;
    sieve_pack_plan(&self->sieve, pack, &self->origin.seen_file);
    self->inner->pack_plan(self->inner, pack);
}

/* Tasks that are apart cannot share out one remembered row between its twins, and would drop both. */
static bool pack_result(Consumer *consumer, Pack *pack, GPtrArray *products, GError **error)
{
    Increment *self = (Increment *)consumer;
    if (sieve_pack_result(&self->sieve, pack))
        return self->inner->pack_result(self->inner, pack, products, error);
    self->needs_one_mapper = true;
    return fail(error, ERROR_FATAL, "equal rows came to different mappers");
}

Increment *increment_new_for_task(Consumer *inner)
{
    Increment *self = g_new(Increment, 1);
    *self = (Increment){
        .base = {prepare, open_sieve, inner->free_product, .survey = survey, .narrow = narrow, .pack_plan = pack_plan,
                 .pack_result = pack_result},
        .inner = inner,
    };
    return self;
}

bool increment_needs_one_mapper(const Increment *self)
{
    return self->needs_one_mapper;
}

Increment *increment_new(Destination *destination, RunOptions options, Consumer *inner, Cancel *cancel, GError **error)
{
    g_autoptr(Increment) self = increment_new_for_task(inner);
    self->destination = destination;
    self->options = options;
    self->window = (Window){destination->job->incremental, &self->origin.state, .accept_gaps = options.accept_gaps,
                            .report = destination->report, .cancel = cancel};
    if (!origin_find(&self->origin, destination, options, error))
        return NULL;
    self->window.last_value = self->origin.last_value;
    return g_steal_pointer(&self);
}

Consumer *increment_consumer(Increment *self)
{
    return &self->base;
}

/* With no key, a row that was changed looks like one that went and one that came. */
static bool check_no_row_changed(const Increment *self, uint64_t vanished, GError **error)
{
    const Sieve *sieve = &self->sieve;
    const IncrementalSettings *settings = self->window.settings;
    if (sieve->identity.ignores_changes || settings->merge_key_count > 0 || vanished == 0 ||
        sieve->counts.new_at_old_values == 0)
        return true;
    if (self->origin.was_edited)
        return fail(error, ERROR_FATAL,
                    "the edited job gives other values for rows that it delivered, and would add them again\n"
                    "hint: " RELOAD_HINT);
    if (settings->mode != INCREMENTAL_APPEND || self->options.accept_gaps)
        return true;
    return fail(error, ERROR_FATAL,
                "%" PRIu64 " delivered rows have gone while %" PRIu64
                " appeared beside them, so rows seem to change, and would be added twice\n"
                "hint: name the columns that identify a row with 'key' under 'incremental', then " RELOAD_HINT
                "; or add them anyway with 'run --accept-gaps'",
                vanished, sieve->counts.new_at_old_values);
}

static void report_counts(const Increment *self)
{
    const SieveCounts *counts = &self->sieve.counts;
    Report *report = self->destination->report;
    const char *column = self->window.settings->check_column;
    if (counts->dropped_without_value > 0)
        report_note(report,
                    "%" PRIu64
                    " rows with NULL in '%s' were not imported, as an earlier import may have delivered them",
                    counts->dropped_without_value, column);
    if (counts->changed > 0)
        report_note(report,
                    "%" PRIu64
                    " delivered rows have changed in the source, and 'mode: append' leaves them as they were; if "
                    "new rows took their keys, 'run --reload' gets those",
                    counts->changed);
    if (counts->reusing_key > 0)
        report_note(report,
                    "%" PRIu64
                    " new rows have the key of a delivered row that had other values; the target now has both",
                    counts->reusing_key);
}

/* Then a new row may have been taken for a change of its twin. */
static bool check_key_is_unique(const Increment *self, GError **error)
{
    const GArray *window = self->sieve.window;
    const SeenRow *rows = (const SeenRow *)window->data;
    for (unsigned i = 1; self->sieve.counts.changed > 0 && i < window->len; i++)
        if (rows[i].key == rows[i - 1].key && ((rows[i].version | rows[i - 1].version) & AGE_BITS) == AGE_PRESENT)
            return fail(error, ERROR_FATAL,
                        "several rows have the same 'key', so a new row cannot be told from a changed one\n"
                        "hint: give 'key' columns that are unique together, then " RELOAD_HINT);
    return true;
}

/* An update looks the same as a new row that took the id of a deleted one, as all do after TRUNCATE. */
static bool check_changed_rows_may_go(const Increment *self, GError **error)
{
    const uint64_t changed = self->sieve.counts.changed;
    return changed == 0 || self->window.settings->changed_rows == CHANGED_ROWS_SKIP || self->options.accept_gaps ||
           fail(error, ERROR_FATAL,
                "%" PRIu64 " rows have the key of a delivered row, but other values: either they were updated, or "
                "they are new and their keys were used again\n"
                "hint: under 'incremental', set 'changed-rows: skip' to pass over updates, or 'changed-rows: add' to "
                "take such rows as new; or " RELOAD_HINT,
                changed);
}

/* Leaves in the sieve's window all that the next run must remember. */
static bool remember_gone_rows(Increment *self, GError **error)
{
    Sieve *sieve = &self->sieve;
    const unsigned present = sieve->window->len;
    if (!check_no_row_changed(self, seen_append_unclaimed(sieve->seen, sieve->window), error))
        return false;
    /* Sorting needs their memory. */
    g_clear_pointer(&sieve->seen, seen_free);
    g_clear_pointer(&self->origin.seen_file, g_bytes_unref);
    /* A merge can take any row again, and must take one that has changed back. */
    if (self->window.settings->merge_key_count > 0)
        g_array_set_size(sieve->window, present);
    if (present == 0 && sieve->window->len > 0) {
        json_decref(self->window.next.identity);
        self->window.next.identity = json_incref(self->origin.state.identity);
    }
    seen_sort(sieve->window);
    absent_rows_trim(sieve->window, sieve->identity.values != NULL, &self->window);
    return check_key_is_unique(self, error) && check_changed_rows_may_go(self, error);
}

/* After an increment that is not committed, the next `from` must still fit the old state. */
static const char *choose_watermark(const Increment *self, const Record *record)
{
    const Job *job = self->destination->job;
    if (!job->incremental->from || !job_skips_increment_of(job, record->rows))
        return check_value_text(self->window.next.reported);
    const char *untold = self->origin.is_retry ? check_value_text(self->origin.state.reported) : NULL;
    return untold ? untold : job->incremental->from;
}

bool increment_conclude(Increment *self, Record *record, GError **error)
{
    if (!remember_gone_rows(self, error))
        return false;
    report_counts(self);
    IncrementState *next = &self->window.next;
    next->below += self->window.counts_rows_read ? self->sieve.counts.under_window : 0;
    next->run = self->origin.run;
    next->from = json_string(self->window.settings->from);
    record->state = job_state_new(increment_state_to_json(next, self->origin.fingerprint), NULL);
    const size_t count = self->sieve.window->len;
    if (count > 0)
        job_state_attach(record->state, count,
                         g_bytes_new_take(g_array_steal(self->sieve.window, NULL), count * sizeof(SeenRow)));
    record->watermark = g_strdup(choose_watermark(self, record));
    return true;
}

void increment_free(Increment *self)
{
    sieve_clear(&self->sieve);
    window_clear(&self->window);
    origin_clear(&self->origin);
    g_free(self);
}
