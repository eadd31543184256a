#include "agent/run/import.h"

#include "agent/database/selection.h"
#include "agent/run/column_names.h"
#include "agent/run/destination.h"
#include "agent/run/extract.h"
#include "agent/run/file_series.h"
#include "agent/run/partition/keys.h"
#include "agent/run/partition/partitioner.h"
#include "agent/run/rehearse/rehearse.h"
#include "agent/run/rewrite/gather.h"
#include "agent/run/rewrite/merge.h"
#include "agent/run/target_folder.h"
#include "agent/run/verify/verify.h"
#include "formats/arrange.h"

/* Turns a read into staged files. */
typedef struct {
    Consumer base;
    Destination *destination;
    char *table_name;
    char *record_name;
    Record *record;
} Stager;

static bool prepare_record(Consumer *consumer, Schema *schema, GError **error)
{
    Stager *self = (Stager *)consumer;
    FileLayout layout;
    g_autoptr(Schema) columns = destination_fit(self->destination, schema, &layout, error);
    if (!columns)
        return false;
    g_clear_pointer(&self->record, record_free);
    self->record = record_new(self->destination->job->name, columns, &layout);
    schema_unref(self->record->partitions);
    self->record->partitions = schema_ref(self->destination->partitions.keys);
    return merge_check_key(self->destination->job, self->record, error);
}

static Writer *open_files(Consumer *consumer, const Task *task, Cancel *cancel, GPtrArray *files)
{
    const Stager *self = (Stager *)consumer;
    const WriterOptions options = {
        .layout = self->record->layout,
        .table_name = self->table_name,
        .record_name = self->record_name,
        .memory = task->writer_memory,
    };
    Schema *columns = self->record->schema;
    Writer *series =
        file_series_new(task->index, task->folder, columns, &options, self->destination->publisher, cancel, files);
    return arrange_writer_new(series, task->schema, columns);
}

static void pack_record(Consumer *consumer, Pack *pack)
{
    Stager *self = (Stager *)consumer;
    FileLayout layout = self->record ? self->record->layout : (FileLayout){0};
    g_autoptr(Schema) columns = self->record ? schema_ref(self->record->schema) : NULL;
    PACK(pack, layout);
    pack_schema(pack, &columns);
    if (!self->record && columns)
        self->record = record_new(self->destination->job->name, columns, &layout);
}

static bool pack_files(G_GNUC_UNUSED Consumer *consumer, Pack *pack, GPtrArray *files, GError **error)
{
    publisher_pack_files(pack, files);
    return pack_check(pack, error);
}

static Stager stager_for(Destination *destination)
{
    return (Stager){
        .base = {prepare_record, open_files, (GDestroyNotify)staged_file_free, .pack_plan = pack_record,
                 .pack_result = pack_files},
        .destination = destination,
        .table_name = selection_table_name(destination->job),
        .record_name = name_of_record(destination->job->record_name, destination->job),
    };
}

static void stager_clear(Stager *self)
{
    g_free(self->table_name);
    g_free(self->record_name);
    g_clear_pointer(&self->record, record_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stager, stager_clear)

void import_count_staged(Record *record, Report *report)
{
    const GPtrArray *files = record->files;
    for (unsigned i = 0; i < files->len; i++) {
        const StagedFile *file = files->pdata[i];
        record->rows += file->rows;
        report->ambiguous += file->ambiguous;
    }
    if (report->ambiguous > 0)
        report_note(report,
                    "%" G_GUINT64_FORMAT " value%s written as asked, and will be misread: each equals the NULL "
                    "marker, or holds a quote that nothing escapes",
                    report->ambiguous, report->ambiguous == 1 ? " was" : "s were");
}

Record *import_stage(Destination *destination, Pool *pool, RunOptions options, Screen *screen, Cancel *cancel,
                     GError **error)
{
    const Job *job = destination->job;
    g_auto(Stager) stager = stager_for(destination);
    Consumer *filer = screen ? screen_around(screen, &stager.base) : &stager.base;
    g_autoptr(Partitioner) partitioner = job_has_partitions(job) ? partitioner_new(destination, filer) : NULL;
    Consumer *placer = partitioner ? partitioner_consumer(partitioner) : filer;
    g_autoptr(Increment) increment = NULL;
    if (job->incremental && !(increment = increment_new(destination, options, placer, cancel, error)))
        return NULL;
    Consumer *consumer = increment ? increment_consumer(increment) : placer;
    consumer->sink_bytes = publisher_sink_bytes(destination->publisher);
    if (screen)
        screen_watch(screen, consumer);
    else if (job->engine == ENGINE_YARN)
        consumer->on_yarn = destination;
    GPtrArray *files = extract(job, pool, consumer, cancel, destination->report, error);
    if (!files && increment && increment_needs_one_mapper(increment)) {
        report_note(destination->report, "equal rows came to different containers, so one mapper read them all again");
        g_clear_error(error);
        files = extract(job, pool, consumer, cancel, destination->report, error);
    }
    if (!files)
        return NULL;
    g_ptr_array_extend_and_steal(stager.record->files, files);
    import_count_staged(stager.record, destination->report);
    if (increment && !destination->report->plan && !increment_conclude(increment, stager.record, error))
        return NULL;
    return g_steal_pointer(&stager.record);
}

bool import_stage_task(Destination *destination, ConsumerUse use, void *data, GError **error)
{
    const Job *job = destination->job;
    g_auto(Stager) stager = stager_for(destination);
    g_autoptr(Partitioner) partitioner = job_has_partitions(job) ? partitioner_new(destination, &stager.base) : NULL;
    Consumer *placer = partitioner ? partitioner_consumer(partitioner) : &stager.base;
    g_autoptr(Increment) increment = job->incremental ? increment_new_for_task(placer) : NULL;
    return use(increment ? increment_consumer(increment) : placer, data, error);
}

static bool load(const Job *given, const RunContext *context, Cancel *cancel, Report *report, GError **error)
{
    const RunOptions options = *(const RunOptions *)context->options;
    Job job = *given;
    if (job.incremental) {
        job.is_reloading = options.reload;
        job.delete_target = options.reload || job_keeps_last_increment_only(&job);
        job.append = !job.delete_target;
    }
    if (options.dry_run)
        return rehearse_import(&job, context, cancel, report, error);

    g_autoptr(Destination) destination = destination_lock(&job, context->site, cancel, report, error);
    if (!destination)
        return false;
    /* A failure waits, so that an earlier commit is finished even while the database is down. */
    g_autoptr(GError) no_pool = NULL;
    Pool *pool = sources_get(context->sources, job.source, cancel, &no_pool);
    if (pool)
        pool_connect_ahead(pool, 1);
    if (!destination_recover(destination, error))
        return false;
    if (destination_awaits_resume(destination))
        return destination_resume(destination, options.accept_gaps, error);
    if (!merge_check_target(destination, options.accept_gaps, error))
        return false;

    if (!pool)
        g_propagate_error(error, g_steal_pointer(&no_pool));
    if (!pool || !destination_begin(destination, error))
        return false;
    publisher_hold_small_files(destination->publisher, cancel);
    g_autoptr(Record) record = import_stage(destination, pool, options, NULL, cancel, error);
    if (!record)
        return false;
    const bool skips = job_skips_increment_of(&job, record->rows);
    if (!skips && job.incremental && job.incremental->merge_key_count > 0)
        meter_enter(report->meter, "merging");
    if (!skips && !(gather_partitions(destination, record, cancel, error) &&
                    merge_into_target(destination, record, options.accept_gaps, cancel, error)))
        return false;
    /* Not sooner: a small table's target may be large, and a merge may take all of the job's memory. */
    if (!job.verify && !job.hive_table)
        turn_pass_on(context->turn);
    if (!skips)
        return cancel_check(cancel, error) && destination_publish(destination, record, error);
    report->watermark = g_strdup(record->watermark);
    return destination_confirm_state(destination, error);
}

/* Only a target that holds one read, and all of it, can be compared with the source. */
bool import_verify(const Job *job, const RunContext *context, Cancel *cancel, const Report *done, GError **error)
{
    const VerifyOptions options = {!job->dataset && !job->append && !job->incremental && done->ambiguous == 0};
    meter_enter(done->meter, "verifying");
    RunContext verifying = *context;
    verifying.options = &options;
    g_autoptr(Report) report = report_new(job->name);
    if (verify_job(job, &verifying, cancel, report, error))
        return true;
    g_prefix_error(error, "the rows are published, but did not pass verification: ");
    return false;
}

/* The keys of the job's Hive table that its `partition` leaves open. */
static GPtrArray *find_open_keys(const Job *job, const Site *site, Cancel *cancel, GError **error)
{
    g_autoptr(HiveTarget) hive = target_open_hive(job, site, cancel, error);
    if (!hive)
        return NULL;
    const HiveTable *table = hive_target_table(hive);
    GPtrArray *keys = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = job->partition_count; table && i < table->key_names->len; i++)
        g_ptr_array_add(keys, g_strdup(table->key_names->pdata[i]));
    return keys;
}

bool import_job(const Job *given, const RunContext *context, Cancel *cancel, Report *report, GError **error)
{
    Job job = *given;
    g_autoptr(GPtrArray) keys = NULL;
    if (job.partition_as_hive && job.hive_table) {
        if (!(keys = find_open_keys(&job, context->site, cancel, error)))
            return false;
        job.partition_by = (char **)keys->pdata;
        job.partition_by_count = keys->len;
    }
    return load(&job, context, cancel, report, error) &&
           (!job.verify || !report->published || import_verify(&job, context, cancel, report, error));
}
