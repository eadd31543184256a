#include "agent/run/hbase/load.h"

#include "agent/connectors/hbase/table.h"
#include "agent/connectors/hbase/writer.h"
#include "agent/run/extract.h"
#include "agent/run/hbase/row_key.h"
#include "agent/run/incremental/increment.h"
#include "agent/run/plan/plan.h"
#include "agent/run/rehearse/rehearse.h"

#include <inttypes.h>

#define HAS_DELIVERED_KEY "hbase-has-rows"

typedef struct {
    Consumer base;
    const Job *job;
    Cancel *cancel;
    Report *report;
    HbaseTarget target;
    HbaseState state;
    HbaseShape *shape;
    Pool *pool;
    char **key;
    GMutex mutex;
    GHashTable *written; /* The indexes of the tasks that may have sent rows. NULL if none has. */
} Load;

static void load_clear(Load *self)
{
    g_clear_pointer(&self->target.rest, hbase_rest_free);
    g_clear_pointer(&self->shape, hbase_shape_free);
    g_strfreev(self->key);
    g_clear_pointer(&self->written, g_hash_table_unref);
    g_mutex_clear(&self->mutex);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Load, load_clear)

static bool prepare(Consumer *consumer, Schema *schema, GError **error)
{
    Load *self = (Load *)consumer;
    g_clear_pointer(&self->shape, hbase_shape_free);
    self->target.shape = self->shape = row_key_shape(self->job, self->key, schema, error);
    if (!self->shape || self->target.mode != HBASE_FILL)
        return self->shape != NULL;
    /* Checking the keys may have taken long, and to create a family again would reset its settings. */
    if (self->state != HBASE_HAS_ROWS &&
        !hbase_table_look(self->target.rest, self->target.family, self->cancel, &self->state, error))
        return false;
    /* A read that starts again may find a NULL where the first found a value. */
    if (self->state == HBASE_HAS_ROWS || self->written)
        self->target.mode = HBASE_OVERWRITE;
    return self->state >= HBASE_EMPTY ||
           (hbase_table_check_exists(self->job->hbase, self->state, self->job->hbase->create, error) &&
            hbase_table_create(self->target.rest, self->target.family, self->cancel, error));
}

/* Returns false if the task was tried before. */
static bool note_written(Load *self, const Task *task)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);
    if (!self->written)
        self->written = g_hash_table_new_full(g_int_hash, g_int_equal, g_free, NULL);
    return g_hash_table_add(self->written, g_memdup2(&task->index, sizeof task->index));
}

static Writer *open_writer(Consumer *consumer, const Task *task, Cancel *cancel, GPtrArray *products)
{
    Load *self = (Load *)consumer;
    HbaseCounts *counts = g_new0(HbaseCounts, 1);
    g_ptr_array_add(products, counts);
    HbaseTarget target = self->target;
    /* Without a shared snapshot, a task's second try may find a NULL where its first found a value. */
    if (target.mode <= HBASE_OVERWRITE && !note_written(self, task))
        target.mode = HBASE_OVERWRITE;
    return hbase_writer_new(target, cancel, counts);
}

static bool load_start(Load *self, HbaseMode mode, const RunContext *context, GError **error)
{
    const Job *job = self->job;
    self->base = (Consumer){.prepare = prepare, .open = open_writer, .free_product = g_free};
    self->target = (HbaseTarget){hbase_rest_new(job->hbase, context->site), job->hbase->column_family, .mode = mode};
    self->report->is_hbase = true;
    g_free(self->report->target);
    self->report->target = g_strdup(hbase_rest_table_url(self->target.rest));
    if (!hbase_table_look(self->target.rest, self->target.family, self->cancel, &self->state, error) ||
        !hbase_table_check_exists(job->hbase, self->state, job->hbase->create && mode != HBASE_COMPARE, error))
        return false;
    self->pool = sources_get(context->sources, job->source, self->cancel, error);
    self->key = self->pool ? row_key_choose(job, self->pool, !self->report->plan, self->cancel, error) : NULL;
    return self->key != NULL;
}

static void describe_plan(const Load *self, Plan *plan)
{
    const Schema *schema = self->shape->schema;
    for (size_t i = 0; i < schema->count; i++) {
        const Field *field = &schema->fields[i];
        *plan_add_column(plan) = (PlannedColumn){
            .source_name = g_strdup(field->source_name),
            .source_type = g_strdup(field->source_type_name),
            .name = g_strdup(self->shape->has_cell[i] ? self->shape->names[i].data : "(row key)"),
            .type = type_to_string(field->type),
        };
    }
    if (self->state < HBASE_EMPTY)
        plan_add_effect(plan, "creates the %s", self->state == HBASE_NO_TABLE ? "table" : "column family");
    g_autofree char *key = g_strjoinv(", ", self->key);
    plan_add_effect(plan, "writes cells as text under the row key of %s, and deletes no row", key);
}

static bool copy_rows(Load *self, const Job *job, Consumer *consumer, GError **error)
{
    Report *report = self->report;
    g_autoptr(GPtrArray) products = extract(job, self->pool, consumer, self->cancel, report, error);
    if (!products) {
        if (self->written)
            report_note(report, "HBase may have some of the rows; a run that succeeds writes them all again");
        return false;
    }
    if (report->plan)
        describe_plan(self, report->plan);
    uint64_t bare_rows = 0;
    for (unsigned i = 0; i < products->len; i++) {
        const HbaseCounts *counts = products->pdata[i];
        report->rows += counts->rows;
        report->bytes += counts->bytes;
        bare_rows += counts->bare_rows;
    }
    if (bare_rows > 0)
        report_note(report, "%" PRIu64 " row%s no value besides the key, whose columns became the cells", bare_rows,
                    bare_rows == 1 ? " had" : "s had");
    report->published = self->target.mode <= HBASE_OVERWRITE;
    return true;
}

/* A target with no data files, which each run commits to after its rows. */
static char *state_folder(const Job *job)
{
    g_autofree char *of_job = state_dir_folder_name(job->name);
    g_autofree char *cells = g_strjoin("+", job->hbase->table, job->hbase->column_family, NULL);
    g_autofree char *of_cells = state_dir_folder_name(g_strdelimit(cells, ":", '+'));
    return g_build_path("/", job->incremental->state_dir, of_job, of_cells, NULL);
}

bool hbase_read_status(const Job *job, const Site *site, TargetStatus *out_status, Report *report, GError **error)
{
    g_autoptr(HbaseRest) rest = hbase_rest_new(job->hbase, site);
    if (report) {
        report->target = g_strdup(hbase_rest_table_url(rest));
        report->is_hbase = true;
    }
    if (!job->incremental)
        return true;
    g_autofree char *path = state_folder(job);
    g_autoptr(Location) folder = location_open(path, site, error);
    return folder && target_status_read(out_status, folder, job->name, error);
}

static bool has_delivered(const Destination *keeper)
{
    const Record *head = keeper->state->head;
    const JobState *state = head ? g_hash_table_lookup(head->states, keeper->job->name) : NULL;
    return state && json_is_true(json_object_get(state->values, HAS_DELIVERED_KEY));
}

/* The state moves only once HBase has every row, so whatever stops a run, the next one sends its rows again. */
static bool copy_increment(Load *self, Destination *keeper, RunOptions options, GError **error)
{
    const bool goes_on = has_delivered(keeper) && !options.reload;
    if (goes_on && self->state != HBASE_HAS_ROWS && !options.accept_gaps && !self->job->incremental->from)
        return fail(error, ERROR_FATAL,
                    "the rows that the job delivered are no longer in HBase\nhint: " RELOAD_HINT
                    ", or go on from where it was with 'run --accept-gaps'");
    g_autoptr(Increment) increment = increment_new(keeper, options, &self->base, self->cancel, error);
    if (!increment || !copy_rows(self, keeper->job, increment_consumer(increment), error))
        return false;
    if (self->report->plan)
        return true;
    const FileLayout layout = {FORMAT_TEXT, CODEC_NONE, .text = text_style_default(false)};
    g_autoptr(Record) record = record_new(self->job->name, self->shape->schema, &layout);
    record->rows = self->report->rows;
    if (!increment_conclude(increment, record, error))
        return false;
    json_object_set_new(record->state->values, HAS_DELIVERED_KEY,
                        json_boolean(record->rows > 0 || (goes_on && self->state == HBASE_HAS_ROWS)));
    return options.dry_run || destination_publish(keeper, record, error);
}

static bool load(const Job *job, const RunContext *context, Cancel *cancel, Report *report, GError **error)
{
    const RunOptions options = *(const RunOptions *)context->options;
    const HbaseMode mode = options.dry_run ? HBASE_REHEARSE : HBASE_FILL;
    g_auto(Load) self = {.job = job, .cancel = cancel, .report = report};
    if (!job->incremental)
        return load_start(&self, mode, context, error) && copy_rows(&self, job, &self.base, error);

    IncrementalSettings settings = *job->incremental;
    settings.state_dir = NULL;
    settings.merge_key_count = 0;
    g_autofree char *folder = state_folder(job);
    Job keeping = *job;
    keeping.hbase = NULL;
    keeping.incremental = &settings;
    keeping.target_dir = folder;
    keeping.append = true;
    g_autoptr(Destination) keeper = destination_open(&keeping, context->site, cancel, report, error);
    if (!keeper || !destination_begin(keeper, error) || !load_start(&self, mode, context, error))
        return false;
    /* A row replaces its old version, as in a merge. */
    if (settings.mode == INCREMENTAL_LASTMODIFIED) {
        settings.merge_key = self.key;
        settings.merge_key_count = g_strv_length(self.key);
    }
    return copy_increment(&self, keeper, options, error);
}

bool hbase_verify_job(const Job *given, const RunContext *context, Cancel *cancel, Report *report, GError **error)
{
    Job job = *given;
    job.incremental = NULL;
    g_auto(Load) self = {.job = &job, .cancel = cancel, .report = report};
    return load_start(&self, HBASE_COMPARE, context, error) && copy_rows(&self, &job, &self.base, error);
}

bool hbase_load_job(const Job *job, const RunContext *context, Cancel *cancel, Report *report, GError **error)
{
    if (((const RunOptions *)context->options)->dry_run)
        return rehearse_action(load, job, context, cancel, report, error);
    if (!load(job, context, cancel, report, error))
        return false;
    g_autoptr(Report) unheard = report_new(job->name);
    if (!job->verify || job->incremental || hbase_verify_job(job, context, cancel, unheard, error))
        return true;
    g_prefix_error(error, "the rows are written, but did not pass verification: ");
    return false;
}
