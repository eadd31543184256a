#include "agent/run/import.h"

#include "agent/database/selection.h"
#include "agent/run/destination.h"
#include "agent/run/extract.h"
#include "agent/run/file_series.h"

/* Turns a read into staged files. */
typedef struct {
    Consumer base;
    Destination *destination;
    char *table_name;
    Record *record;
} Stager;

static bool prepare_record(Consumer *consumer, Schema *schema, GError **error)
{
    Stager *self = (Stager *)consumer;
    FileLayout layout;
    if (!destination_fit(self->destination, schema, &layout, error))
        return false;
    g_clear_pointer(&self->record, record_free);
    self->record = record_new(self->destination->job->name, schema, &layout);
    return true;
}

static Writer *open_files(Consumer *consumer, const Task *task, Cancel *cancel, GPtrArray *files)
{
    const Stager *self = (Stager *)consumer;
    const WriterOptions options = {
        .layout = self->record->layout,
        .table_name = self->table_name,
        .memory = task->writer_memory,
    };
    return file_series_new(task, &options, self->destination->publisher, cancel, files);
}

static Record *stage(Destination *destination, Pool *pool, Cancel *cancel, GError **error)
{
    g_autofree char *table_name = selection_table_name(destination->job);
    Stager stager = {{prepare_record, open_files, (GDestroyNotify)staged_file_free}, destination, table_name, NULL};
    GPtrArray *files = extract(destination->job, pool, &stager.base, cancel, destination->report, error);
    g_autoptr(Record) record = stager.record;
    if (!files)
        return NULL;
    g_ptr_array_extend_and_steal(record->files, files);
    return g_steal_pointer(&record);
}

bool import_job(const Job *job, const RunContext *context, Cancel *cancel, Report *report, GError **error)
{
    /* The target comes first, so that an earlier commit is finished even while the database is down. */
    g_autoptr(Destination) destination = destination_open(job, context->site, cancel, report, error);
    if (!destination)
        return false;
    if (destination_awaits_resume(destination))
        return destination_resume(destination, error);

    Pool *pool = sources_get(context->sources, job->source, cancel, error);
    if (!pool || !destination_begin(destination, error))
        return false;
    g_autoptr(Record) record = stage(destination, pool, cancel, error);
    return record && cancel_check(cancel, error) && destination_publish(destination, record, error);
}
