#include "agent/run/destination.h"

#include "agent/hive/columns.h"
#include "agent/run/column_names.h"
#include "agent/run/column_types.h"
#include "agent/run/dropped_table.h"
#include "agent/run/hive_load.h"
#include "agent/run/hive_settings.h"
#include "agent/run/incremental/origin.h"
#include "agent/run/incremental/survival.h"
#include "agent/run/layout.h"
#include "agent/run/partition/change.h"
#include "agent/run/partition/keys.h"
#include "agent/run/precedent.h"
#include "agent/run/target_folder.h"

static bool own_run_is_unsettled(const Job *job, const TargetState *state)
{
    return state->head && state->head_is_unsettled && state->head->kind != COMMIT_COMPACTION &&
           g_str_equal(state->head->job, job->name);
}

/* A run that stopped after it had created the table is still to be finished. Even a lock would write to its folder. */
static bool check_table_is_own_work(const Destination *self, GError **error)
{
    g_autoptr(Publisher) onlooker = publisher_look(self->location, NULL);
    const TargetState *state = onlooker ? publisher_recover(onlooker, NULL) : NULL;
    return (state && own_run_is_unsettled(self->job, state)) || hive_settings_refuse_existing(self->job, error);
}

Destination *destination_lock(const Job *job, const Site *site, Cancel *cancel, Report *report, GError **error)
{
    g_autoptr(Destination) self = g_new0(Destination, 1);
    self->job = job;
    self->site = site;
    self->report = report;
    const bool has_state_dir = job->incremental && job->incremental->state_dir;
    if (has_state_dir && !(self->state_dir = state_dir_open(job, site, report, error)))
        return NULL;
    if (job->hive_table && !(self->hive = target_open_hive(job, site, cancel, error)))
        return NULL;
    self->location = target_find_folder(job, site, self->hive, error);
    if (!self->location || (self->hive && !hive_target_place(self->hive, self->location, error)))
        return NULL;
    g_free(report->target);
    report->target = g_strdup(self->location->url);
    if (job->hive_create_only && hive_target_table(self->hive) && !check_table_is_own_work(self, error))
        return NULL;
    self->publisher = (report_is_dry_run(report) ? publisher_look : publisher_lock)(self->location, error);
    if (!self->publisher && self->hive)
        hive_target_explain_refusal(self->hive, error);
    return self->publisher ? g_steal_pointer(&self) : NULL;
}

bool destination_recover(Destination *self, GError **error)
{
    self->state = publisher_recover(self->publisher, error);
    if (!self->state || !partitions_start(&self->partitions, self->job, self->publisher, self->state, error))
        return false;
    if (self->hive)
        hive_target_follow_partitions(self->hive, &self->partitions);
    return dropped_table_consider(self, error) && hive_load_recover(self, error);
}

Destination *destination_open(const Job *job, const Site *site, Cancel *cancel, Report *report, GError **error)
{
    g_autoptr(Destination) self = destination_lock(job, site, cancel, report, error);
    return self && destination_recover(self, error) ? g_steal_pointer(&self) : NULL;
}

static PublishMode publish_mode(const Job *job)
{
    return job->append ? PUBLISH_APPEND : job->delete_target ? PUBLISH_REPLACE : PUBLISH_CREATE;
}

bool destination_own_run_is_unsettled(const Destination *self)
{
    return own_run_is_unsettled(self->job, self->state);
}

bool destination_awaits_resume(const Destination *self)
{
    if (self->job->is_reloading || !destination_own_run_is_unsettled(self) ||
        !partitions_match_record(&self->partitions, self->state->head))
        return false;
    /* An increment that nobody has been told of must not be replaced by the next, nor be told of once it is gone. */
    if (job_keeps_last_increment_only(self->job))
        return self->state->data_file || self->state->head->files->len == 0;
    return publish_mode(self->job) == PUBLISH_CREATE || self->job->hive_create_only;
}

void report_record(Report *report, const Record *record)
{
    report->published = !report_is_dry_run(report);
    report->rows = record->rows;
    report->watermark = g_strdup(record->watermark);
    report->files = record->files->len;
    for (unsigned i = 0; i < record->files->len; i++)
        report->bytes += ((const StagedFile *)record->files->pdata[i])->length;
}

bool destination_confirm_state(Destination *self, GError **error)
{
    return !self->state_dir || state_dir_confirm(self->state_dir, error);
}

static bool declare_and_settle(Destination *self, const Record *record, GError **error)
{
    if (self->hive) {
        meter_enter(self->report->meter, "in Hive");
        g_autofree char *changes = hive_target_describe_changes(self->hive);
        if (!hive_target_declare(self->hive, error) || !hive_load_insert(self, record, error))
            return false;
        if (changes)
            report_note(self->report, "the columns of Hive table %s have changed: %s", self->job->hive_table, changes);
        self->report->hive_table = g_strdup(self->job->hive_table);
    }
    /* The mark that the next run goes by is removed last: the target's for a resume, else the state's. */
    if (job_keeps_last_increment_only(self->job))
        return destination_confirm_state(self, error) && publisher_settle(self->publisher, error);
    return publisher_settle(self->publisher, error) && destination_confirm_state(self, error);
}

bool destination_check_resume_suffices(const Destination *self, GError **error)
{
    return origin_is_that_of_head(self) ||
           fail(error, ERROR_FATAL,
                "%s holds the %" G_GUINT64_FORMAT " rows of an earlier run that stopped after its commit. This run "
                "asks for other rows, and only finishes that one\n"
                "hint: use those rows, which no run has reported; then run again to get this run's",
                self->location->url, self->state->head->rows);
}

bool destination_resume(Destination *self, bool accept_gaps, GError **error)
{
    if (self->state_dir &&
        !state_dir_resolve(self->state_dir, self->location, self->publisher, self->state, accept_gaps, error))
        return false;
    const Record *head = self->state->head;
    report_record(self->report, head);
    schema_unref(self->partitions.keys);
    self->partitions.keys = schema_ref(head->partitions);
    partitions_note_files(&self->partitions, head);
    report_note(self->report, "finished an earlier run that stopped after its commit; the source was not read again");
    if (self->hive)
        hive_target_allow_remaking(self->hive);
    return (!self->hive || hive_target_prepare(self->hive, self->location, head->schema, &head->layout, error)) &&
           declare_and_settle(self, head, error) && destination_check_resume_suffices(self, error);
}

/* The one partition that the run is confined to, or NULL. */
static const char *own_partition(const Destination *self)
{
    const char *folder = self->partitions.replaced ? self->partitions.replaced : self->partitions.fixed;
    return *folder ? folder : NULL;
}

bool destination_keeps_files(const Destination *self)
{
    return publish_keeps_files(publish_mode(self->job), own_partition(self));
}

bool destination_begin(Destination *self, GError **error)
{
    if (!check_states_survive(self, error))
        return false;
    if (self->job->append && self->job->incremental && self->job->incremental->old_rows == OLD_ROWS_REFUSE &&
        self->state->data_file)
        return fail(error, ERROR_EXISTS,
                    "--merge-key or --append is required, as %s has rows\n"
                    "hint: the first replaces a changed row, and the second keeps both of its versions; in a job "
                    "file, change 'old-rows: refuse' to 'merge-key', or remove it",
                    self->location->url);
    if (self->job->append && !self->job->incremental && destination_own_run_is_unsettled(self))
        report_note(self->report,
                    "an earlier run stopped after it had appended %" G_GUINT64_FORMAT
                    " rows; they stay, and this run appends its own",
                    self->state->head->rows);
    /* A merge reads its new rows back, and the folder of the rows for an INSERT is chosen last. */
    const bool merges = self->job->incremental && self->job->incremental->merge_key_count > 0;
    publisher_stage_aside(self->publisher, merges || (self->hive && hive_target_takes_inserts(self->hive)));
    return publisher_begin(self->publisher, publish_mode(self->job), own_partition(self), error) ||
           (self->hive && hive_target_explain_refusal(self->hive, error));
}

static NameRule name_rule(const Job *job, FormatId format)
{
    if (job->names == NAME_STYLE_SQOOP && !format_has_text_style(format))
        return NAMES_SQOOP;
    return format_get(format)->needs_plain_names ? NAMES_PLAIN : NAMES_AS_SOURCE;
}

Schema *destination_fit(Destination *self, Schema *schema, FileLayout *out_layout, GError **error)
{
    const bool keeps_files = destination_keeps_files(self);
    if (!layout_choose(self->job, self->hive, self->state, keeps_files, out_layout, error) ||
        !column_types_apply(self->job, out_layout->format, schema, error))
        return NULL;
    column_names_assign(schema, self->hive ? NAMES_PLAIN_LOWER : name_rule(self->job, out_layout->format));

    /* Hive's own files have no extension: with no record, its table says what they are. */
    const bool table_decides =
        !self->state->head && self->hive && hive_target_existing_layout(self->hive, &(FileLayout){0});
    g_autoptr(Schema) columns = NULL;
    if (!keeps_files || (partition_keys_check_same(self->partitions.keys, self->state, error) &&
                         (table_decides || layout_check_append(self->state, schema, out_layout, error))))
        columns = precedent_follow(self, keeps_files, schema, out_layout, error);
    if (!columns) {
        g_prefix_error(error, "cannot %s %s: ", self->job->append ? "append to" : "write to", self->location->url);
        return NULL;
    }
    const bool fits = !self->hive || hive_target_prepare(self->hive, self->location, columns, out_layout, error);
    return fits ? g_steal_pointer(&columns) : NULL;
}

bool destination_check_record(Destination *self, Record *record, GError **error)
{
    /* Sqoop writes a file even for an empty range, but frequent appends would pile those up. */
    for (unsigned i = record->files->len; i-- > 0;) {
        const StagedFile *file = record->files->pdata[i];
        if (self->job->append && !self->job->keep_empty_files && file->rows == 0)
            g_ptr_array_remove_index(record->files, i);
    }
    if (record->rows < self->job->min_rows)
        return fail(error, ERROR_FATAL,
                    "the source gave %" G_GUINT64_FORMAT " rows, and min-rows asks for %u; nothing was published\n"
                    "hint: check the source, or lower min-rows",
                    record->rows, self->job->min_rows);
    if (self->hive) {
        const HiveTable *table = hive_target_table(self->hive);
        record->hive_table = hive_target_full_name(self->hive);
        record->hive_table_is_ours = !table || hive_table_is_ours(table);
    }
    partitions_note_files(&self->partitions, record);
    return (!self->hive || hive_target_check_partitions(self->hive, error)) && hive_load_place(self, record, error);
}

bool destination_publish(Destination *self, Record *record, GError **error)
{
    meter_enter(self->report->meter, "publishing");
    if (!destination_check_record(self, record, error) ||
        (self->state_dir && !state_dir_announce(self->state_dir, self->location, record, error)) ||
        !publisher_commit(self->publisher, record, error))
        return false;
    report_record(self->report, record);
    if (publisher_finish(self->publisher, error) && declare_and_settle(self, record, error))
        return true;
    const bool by_insert = self->hive && hive_target_takes_inserts(self->hive);
    g_prefix_error(error, "the rows are committed%s: ",
                   by_insert ? " to the job's folder" : ", and the next run will finish the rest");
    return false;
}

void destination_free(Destination *self)
{
    const GPtrArray *warnings = self->publisher ? publisher_warnings(self->publisher) : NULL;
    for (unsigned i = 0; warnings && i < warnings->len; i++)
        report_note(self->report, "%s", (const char *)warnings->pdata[i]);
    g_clear_pointer(&self->hive, hive_target_free);
    partitions_clear(&self->partitions);
    g_clear_pointer(&self->publisher, publisher_free);
    g_clear_pointer(&self->state_dir, state_dir_free);
    g_clear_pointer(&self->location, location_free);
    g_free(self);
}
