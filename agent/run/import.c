#include "agent/run/import.h"

#include "agent/net/backoff.h"
#include "agent/run/destination.h"
#include "agent/run/local_engine.h"
#include "agent/run/password.h"
#include "agent/run/split/split.h"

#define READ_TRIES 3
#define WRITER_MEMORY ((size_t)24 << 20)

typedef struct {
    const Job *job;
    Address *address;
    Destination *destination;
    Report *report;
} Import;

static Address *source_address(const SourceSettings *source, const Site *site, GError **error)
{
    g_autoptr(Address) address = address_parse(source->url, error);
    char *password = NULL;
    if (!address || !password_read(&source->login, site, &password, error))
        return NULL;
    if (source->login.username) {
        g_free(address->username);
        address->username = g_strdup(source->login.username);
    }
    if (password) {
        g_free(address->password);
        address->password = password;
    }
    return g_steal_pointer(&address);
}

/* Returns each task's SELECTs, and a record with no files yet. */
static GPtrArray *plan(const Import *self, const Selection *selection, Snapshot *snapshot, Connection *connection,
                       Record **out_record, GError **error)
{
    g_autofree char *select = selection_sql(selection);
    g_autoptr(Schema) schema = connection_describe(connection, select, error);
    FileLayout layout;
    if (!schema || !destination_fit(self->destination, schema, &layout, error))
        return NULL;
    *out_record = record_new(self->job->name, schema, &layout);
    const SplitRequest request = {
        .job = self->job, .selection = selection, .schema = schema, .snapshot = snapshot_kind(snapshot)};
    return split_selection(&request, connection, self->report->notes, error);
}

static Record *stage_files(const Import *self, const Selection *selection, Snapshot *snapshot, Cancel *cancel,
                           GError **error)
{
    Connection *connection = snapshot_borrow(snapshot, error);
    if (!connection)
        return NULL;
    g_autoptr(Record) record = NULL;
    g_autoptr(GPtrArray) shares = plan(self, selection, snapshot, connection, &record, error);
    snapshot_return(snapshot, connection, shares != NULL);
    if (!shares)
        return NULL;

    g_autofree char *table_name = selection_table_name(self->job);
    g_autofree Task *tasks = g_new(Task, shares->len);
    for (unsigned i = 0; i < shares->len; i++)
        tasks[i] = (Task){
            .index = i,
            .selects = shares->pdata[i],
            .key_columns = selection_primary_key(selection),
            .schema = record->schema,
            .output = {.layout = record->layout, .table_name = table_name, .memory = WRITER_MEMORY},
        };
    if (!local_engine_run(tasks, shares->len, snapshot, self->destination->publisher, cancel, record->files,
                          self->report, error)) {
        if (self->job->table)
            g_prefix_error(error, "table '%s': ", self->job->table);
        return NULL;
    }
    const bool shared = shares->len == 1 || snapshot_kind(snapshot) == SNAPSHOT_SHARED;
    self->report->snapshot = shared ? "shared" : "per-connection";
    return g_steal_pointer(&record);
}

/* Reads the source at one moment. `out_lost` says whether that moment went with the connections that held it. */
static Record *read_once(const Import *self, Cancel *job_cancel, bool *out_lost, GError **error)
{
    g_autoptr(Connection) first = connection_open(self->address, error);
    g_autoptr(Selection) selection = first ? selection_resolve(self->job, first, error) : NULL;
    if (!selection)
        return NULL;
    g_autoptr(Cancel) cancel = cancel_new(job_cancel);
    g_autoptr(Snapshot) snapshot =
        snapshot_open(g_steal_pointer(&first), self->address, selection, self->job->mappers, cancel, error);
    if (!snapshot)
        return NULL;
    Record *record = stage_files(self, selection, snapshot, cancel, error);
    *out_lost = snapshot_is_lost(snapshot);
    return record;
}

static Record *read_source(const Import *self, Cancel *cancel, GError **error)
{
    Backoff backoff = {.max_tries = READ_TRIES, .cancel = cancel};
    g_autoptr(GError) cause = NULL;
    /* Once a read was under way, a server that refuses connections is probably restarting. */
    bool lost = false;
    do {
        g_autoptr(Record) record = read_once(self, cancel, &lost, &cause);
        if (!cancel_check(cancel, error))
            return NULL;
        if (record) {
            if (backoff.failed_tries > 0)
                report_note(self->report, "the read lost its connections, and started again from a new snapshot");
            return g_steal_pointer(&record);
        }
        if (!lost)
            backoff.max_tries = 0;
    } while (backoff_retry(&backoff, &cause, error));
    return NULL;
}

static bool import(const Job *job, const Site *site, Cancel *cancel, Report *report, GError **error)
{
    if (!cancel_check(cancel, error))
        return false;
    /* The target comes first, so that an earlier commit is finished even while the database is down. */
    g_autoptr(Destination) destination = destination_open(job, site, cancel, report, error);
    if (!destination)
        return false;
    if (destination_awaits_resume(destination))
        return destination_resume(destination, report, error);

    g_autoptr(Address) address = source_address(job->source, site, error);
    if (!address || !destination_begin(destination, report, error))
        return false;
    const Import self = {.job = job, .address = address, .destination = destination, .report = report};
    g_autoptr(Record) record = read_source(&self, cancel, error);
    return record && destination_publish(destination, record, report, error);
}

Report *import_run(const Job *job, const Site *site, Cancel *cancel)
{
    const int64_t start = g_get_monotonic_time();
    Report *report = report_new(job->name);
    import(job, site, cancel, report, &report->error);
    report->seconds = (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
    return report;
}
