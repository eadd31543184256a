#include "agent/run/mainframe/fetch.h"

#include "agent/connectors/mainframe/dataset.h"
#include "agent/connectors/mainframe/records.h"
#include "agent/job/text_settings.h"
#include "agent/net/backoff.h"
#include "agent/run/file_series.h"
#include "agent/run/import.h"
#include "agent/run/memory.h"
#include "agent/run/partition/keys.h"
#include "agent/run/password.h"
#include "agent/run/plan/landing.h"
#include "agent/run/plan/plan.h"
#include "agent/run/publish/steps.h"
#include "agent/run/rehearse/rehearse.h"
#include "formats/arrange.h"

#define TRIES 3

typedef struct {
    const Job *job;
    Destination *destination;
    FtpLogin login;
    Cancel *cancel;
    const MainframeDataset *dataset;
    Schema *schema;
    Record *record;
    unsigned mappers;
    GPtrArray *files; /* For each entry, a GPtrArray of StagedFile. */
} Fetch;

static bool fetch_entry(const Fetch *self, Ftp *ftp, unsigned index, GError **error)
{
    GPtrArray *files = self->files->pdata[index];
    g_ptr_array_set_size(files, 0);
    const WriterOptions options = {
        .layout = self->record->layout,
        .record_name = self->job->record_name,
        .memory = memory_for_rewriting(self->job) / 2 / self->mappers,
    };
    const char *partition = self->destination->partitions.fixed;
    Writer *series = file_series_new(index, *partition ? partition : NULL, self->record->schema, &options,
                                     self->destination->publisher, self->cancel, files);
    g_autoptr(Sink) sink =
        records_sink_new(self->job, self->schema, arrange_writer_new(series, self->schema, self->record->schema));
    if (!ftp_retrieve(ftp, self->dataset->directory, self->dataset->entries->pdata[index], records_mode(self->job),
                      sink, error))
        return false;
    for (unsigned i = 0; i < files->len; i++)
        meter_add(self->destination->report->meter, (int64_t)((const StagedFile *)files->pdata[i])->rows);
    return true;
}

static bool fetch_with_retries(const Fetch *self, Ftp **ftp, unsigned index, GError **error)
{
    Backoff backoff = {.max_tries = TRIES, .cancel = self->cancel};
    g_autoptr(GError) cause = NULL;
    do {
        if (!*ftp)
            *ftp = ftp_new(&self->login, self->cancel);
        if (fetch_entry(self, *ftp, index, &cause))
            return true;
        g_clear_pointer(ftp, ftp_free);
    } while (backoff_retry(&backoff, &cause, error));
    g_prefix_error(error, "%s: ", (const char *)self->dataset->entries->pdata[index]);
    return false;
}

/* Entries are dealt in turn, as Sqoop deals them, since its file names have the mapper's number. */
static bool run_mapper(void *fetch, unsigned mapper, GError **error)
{
    const Fetch *self = fetch;
    g_autoptr(Ftp) ftp = NULL;
    g_autoptr(GError) cause = NULL;
    for (unsigned i = mapper; i < self->files->len && !cause; i += self->mappers)
        fetch_with_retries(self, &ftp, i, &cause);
    /* Those that another's failure stops leave the telling to it. */
    if (!cause || error_is(cause, ERROR_CANCELLED))
        return true;
    cancel_fire(self->cancel, cause->message);
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

static void gather_files(const Fetch *self)
{
    for (unsigned i = 0; i < self->files->len; i++) {
        GPtrArray *files = self->files->pdata[i];
        for (unsigned j = 0; j < files->len && self->job->file_names == FILE_NAMES_MEMBERS; j++)
            ((StagedFile *)files->pdata[j])->stem = g_strdup_printf(
                "%s-m-%05u", (const char *)self->dataset->entries->pdata[i], i % self->mappers + j * self->mappers);
        g_ptr_array_extend_and_steal(self->record->files, g_ptr_array_ref(files));
    }
    import_count_staged(self->record, self->destination->report);
}

static bool find_entries(const Fetch *self, MainframeDataset *out_dataset, GError **error)
{
    Backoff backoff = {.max_tries = TRIES, .cancel = self->cancel};
    g_autoptr(GError) cause = NULL;
    do {
        g_autoptr(Ftp) ftp = ftp_new(&self->login, self->cancel);
        dataset_clear(out_dataset);
        if (dataset_find(out_dataset, self->job, ftp, &cause))
            return true;
    } while (backoff_retry(&backoff, &cause, error));
    return false;
}

static bool stage(Fetch self, GError **error)
{
    g_auto(MainframeDataset) dataset = {0};
    if (!find_entries(&self, &dataset, error))
        return false;
    for (unsigned i = 0; i < dataset.passed_over->len; i++)
        report_note(self.destination->report, "%s.%s is not a sequential dataset, and was not read", dataset.directory,
                    (const char *)dataset.passed_over->pdata[i]);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    while (files->len < dataset.entries->len)
        g_ptr_array_add(files, g_ptr_array_new_with_free_func((GDestroyNotify)staged_file_free));
    const unsigned allowed = self.job->source->max_connections;
    self.dataset = &dataset;
    self.files = files;
    self.mappers = MIN(MIN(self.job->mappers, files->len), allowed ? allowed : G_MAXUINT);
    Plan *plan = self.destination->report->plan;
    if (plan) {
        plan->mappers = self.mappers;
        plan->read = schema_ref(self.schema);
        plan_add_effect(plan, "reads %u of the entries in '%s'", files->len, dataset.directory);
        return true;
    }
    meter_enter(self.destination->report->meter, STAGE_READING);
    if (!run_steps_on(self.mappers, self.mappers, run_mapper, &self, error) || !cancel_check(self.cancel, error))
        return false;
    gather_files(&self);
    return true;
}

static Record *start_record(Destination *destination, Schema *schema, GError **error)
{
    Schema *keys = partition_keys_choose(destination->job, schema, NULL, error);
    if (!keys)
        return NULL;
    schema_unref(destination->partitions.keys);
    destination->partitions.keys = keys;
    const Type type = schema->fields->type;
    FileLayout layout;
    g_autoptr(Schema) columns = destination_fit(destination, schema, &layout, error);
    if (!columns)
        return NULL;
    if (!type_equal(schema->fields->type, type)) {
        fail(error, ERROR_FATAL, "the target's column has another type than a record\nhint: choose another target");
        return NULL;
    }
    Record *record = record_new(destination->job->name, columns, &layout);
    schema_unref(record->partitions);
    record->partitions = schema_ref(destination->partitions.keys);
    return record;
}

static bool fetch(const Job *job, const RunContext *context, Cancel *outer, Report *report, GError **error)
{
    g_autoptr(Cancel) cancel = cancel_new(outer);
    g_autoptr(Destination) destination = destination_open(job, context->site, outer, report, error);
    if (!destination)
        return false;
    if (destination_awaits_resume(destination))
        return report_is_dry_run(report) || destination_resume(destination, false, error);
    g_autofree char *password = NULL;
    if (!password_read(&job->source->login, context->site, cancel, &password, error) ||
        !destination_begin(destination, error))
        return false;
    g_autoptr(Schema) schema = records_schema(job);
    g_autoptr(Record) record = start_record(destination, schema, error);
    if (!record)
        return false;
    const FtpLogin login = {job->source->url, job->source->login.username, password};
    if (!stage((Fetch){job, destination, login, cancel, .schema = schema, .record = record}, error)) {
        g_prefix_error(error, "dataset '%s': ", job->dataset);
        return false;
    }
    if (!report_is_dry_run(report))
        return destination_publish(destination, record, error);
    report_record(report, record);
    return destination_check_record(destination, record, error) &&
           publisher_check_commit(destination->publisher, record, error) &&
           (!report->plan || plan_landing(destination, record, true, error));
}

bool mainframe_fetch_job(const Job *given, const RunContext *context, Cancel *cancel, Report *report, GError **error)
{
    /* A record is a line as it stands: its commas and quotes are its own business. */
    TextSettings as_lines = {.field_delimiter = "\001", .quoting = QUOTING_NONE, .null_string = "\\N"};
    Job job = *given;
    job.min_rows = report->plan ? 0 : job.min_rows;
    if (!job.text && !job.hive_table && job.format <= FORMAT_TEXT)
        job.text = &as_lines;
    if (!((const RunOptions *)context->options)->dry_run)
        return fetch(&job, context, cancel, report, error) &&
               (!job.verify || import_verify(&job, context, cancel, report, error));
    return rehearse_action(fetch, &job, context, cancel, report, error);
}
