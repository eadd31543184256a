#include "agent/run/rehearse/rehearse.h"

#include "agent/run/import.h"
#include "agent/run/plan/landing.h"
#include "agent/run/plan/plan.h"
#include "agent/run/publish/steps.h"
#include "agent/run/rewrite/merge.h"

/* Returns `ok`. */
static bool note_refusal(Report *report, bool ok, GError **cause)
{
    if (!ok)
        report_refuse(report, *cause);
    g_clear_error(cause);
    return ok;
}

/* Returns false if the target or its Hive table kept the rows from being read. */
static bool rehearse(const Job *job, const RunContext *context, Cancel *cancel, Report *report)
{
    const RunOptions *options = context->options;
    GError *cause = NULL;
    g_autoptr(Destination) destination = destination_open(job, context->site, cancel, report, &cause);
    if (!note_refusal(report, destination != NULL, &cause))
        return false;
    if (destination_awaits_resume(destination)) {
        report_note(report, "an earlier run stopped after its commit; a real run would finish it, and read nothing");
        note_refusal(report, destination_check_resume_suffices(destination, &cause), &cause);
        return true;
    }
    note_refusal(report, merge_check_target(destination, options->accept_gaps, &cause), &cause);
    const bool may_write = note_refusal(report, destination_begin(destination, &cause), &cause);

    Pool *pool = sources_get(context->sources, job->source, cancel, &cause);
    if (!note_refusal(report, pool != NULL, &cause))
        return true;
    g_auto(Screen) screen = {.job = job, .misfits = misfits_new(), .target_is_at_fault = true};
    g_autoptr(Record) record = import_stage(destination, pool, *options, &screen, cancel, &cause);
    misfits_report(screen.misfits, report);
    if (!note_refusal(report, record != NULL, &cause))
        return !screen.target_is_at_fault;

    note_refusal(report, destination_check_record(destination, record, &cause), &cause);
    if (may_write)
        note_refusal(report, publisher_check_commit(destination->publisher, record, &cause), &cause);
    if (report->plan)
        note_refusal(report, plan_landing(destination, record, may_write, &cause), &cause);
    report_record(report, record);
    if (screen.keys && !key_watch_saw_all(screen.keys))
        report_note(report, "the dry run could not hold every merge-key, so some may repeat unnoticed");
    return true;
}

/* What stands in the way is left out, a piece at a time, so that the rows are looked at whatever else is wrong. */
bool rehearse_import(const Job *job, const RunContext *context, Cancel *cancel, Report *report, GError **error)
{
    report_start_dry_run(report);
    Job less = *job;
    less.min_rows = report->plan ? 0 : job->min_rows;
    bool done = rehearse(&less, context, cancel, report);
    if (!done && job->hive_table) {
        report_note(report, report->plan ? "the rest is planned without the Hive table"
                                         : "the rows were tried without the Hive table, which may refuse more of them");
        less.hive_table = NULL;
        less.hive_create_only = less.hive_recreate = false;
        less.format = job->format ? job->format : job->text ? FORMAT_TEXT : FORMAT_PARQUET;
        done = (job->target_dir || job->warehouse_dir) && rehearse(&less, context, cancel, report);
    }
    if (!done && cancel_check(cancel, NULL)) {
        char *target = g_steal_pointer(&report->target);
        g_autofree char *id = random_id();
        g_autofree char *absent = g_strdup_printf("file://%s/%s", g_get_tmp_dir(), id);
        less.target_dir = absent;
        less.warehouse_dir = NULL;
        if (target)
            report_note(report, "the %s as if the target were new",
                        report->plan ? "rest is planned" : "rows were tried");
        if (!rehearse(&less, context, cancel, report) && job->incremental) {
            less.incremental = NULL;
            rehearse(&less, context, cancel, report);
        }
        g_free(report->target);
        report->target = target;
    }
    if (report->plan && less.hive_table != job->hive_table)
        plan_table_offline(report, job, context->site);
    if (report->plan && !done) /* Those on a stand-in for the target. */
        g_ptr_array_set_size(report->plan->effects, 0);
    return cancel_check(cancel, error) && report_check_refusals(report, error);
}

bool rehearse_action(JobAction action, const Job *job, const RunContext *context, Cancel *cancel, Report *report,
                     GError **error)
{
    report_start_dry_run(report);
    GError *cause = NULL;
    note_refusal(report, action(job, context, cancel, report, &cause), &cause);
    return cancel_check(cancel, error) && report_check_refusals(report, error);
}
