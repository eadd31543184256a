#include "agent/cli/run_jobs.h"

#include "agent/cli/days.h"
#include "agent/cli/metrics.h"
#include "agent/cli/output.h"
#include "agent/cli/print_report.h"
#include "agent/cli/progress.h"
#include "agent/cli/signals.h"
#include "agent/job/load.h"
#include "agent/run/status/outcomes.h"

typedef struct {
    const Arguments *arguments;
    ReportPrinter print;
    bool takes_exports;
    bool remembers;
    GArray *results; /* Of JobResult, if it remembers. */
    const Day *day;
    GHashTable *outcomes; /* From each of the day's jobs to its Outcomes. */
    unsigned reports;
    ExitStatus status;
} Tally;

static bool has_failed(const Job *origin, const char *name, void *data)
{
    const Outcomes *outcomes = g_hash_table_lookup(((const Tally *)data)->outcomes, origin);
    if (g_str_equal(name, origin->name))
        return outcomes_have_failure(outcomes);
    return outcomes_failure(outcomes, name) || outcomes_failure(outcomes, origin->name);
}

static bool has_files(const Job *origin, const char *name, void *data G_GNUC_UNUSED)
{
    if (job_is_export(origin))
        output_job_message(name, "note", "passed over: an export has no files of its own");
    return !job_is_export(origin);
}

static void deliver(const Job *origin, Report *report, void *data)
{
    Tally *self = data;
    report->date = self->day->date;
    g_autoptr(GError) error = NULL;
    const bool saves = self->remembers && !(self->arguments->given & FLAG_DRY_RUN);
    if (saves && !outcomes_save(g_hash_table_lookup(self->outcomes, origin), report, &error))
        report_note(report, "'agent status' will not show this failure: %s", error->message);
    self->print(report, self->arguments->given & FLAG_JSON);
    if (self->arguments->logs_json && !report->error)
        output_job_event(report->job, "done", "ok", report_to_json(report));
    if (self->remembers) {
        const Outcome *success = outcomes_last_success(g_hash_table_lookup(self->outcomes, origin), report->job);
        summary_add(self->results, report, success ? success->time : NULL);
    }
    self->reports++;
    if (report->error && self->status != EXIT_JOB_FAILED)
        self->status = error_is(report->error, ERROR_LOCKED) ? EXIT_LOCKED : EXIT_JOB_FAILED;
}

static void run_day(Tally *self, const Schedule *schedule, const Day *day)
{
    g_autoptr(GHashTable) outcomes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)outcomes_free);
    for (unsigned i = 0; self->remembers && i < day->set.jobs->len; i++) {
        Job *job = day->set.jobs->pdata[i];
        g_hash_table_insert(outcomes, job, outcomes_load(job, site_find_file(self->arguments->config), day->variables));
    }
    self->day = day;
    self->outcomes = outcomes;
    schedule_run(schedule, day->set.jobs, day->set.site);
}

static ExitStatus run_days(Tally *self, JobAction action, const void *options)
{
    g_autoptr(GPtrArray) days = g_ptr_array_new_with_free_func(day_free);
    self->status = days_load(days, self->arguments);
    if (self->status == EXIT_USAGE)
        return EXIT_USAGE;

    const bool only_failed = self->arguments->given & FLAG_FAILED;
    const Schedule schedule = {
        .action = action,
        .options = options,
        .parallel = self->arguments->parallel,
        .wait_seconds = self->arguments->wait_seconds,
        .cancel = signals_watch(),
        .deliver = deliver,
        .wants = only_failed           ? has_failed
                 : self->takes_exports ? NULL
                                       : has_files,
        .start_meter = progress_start_meter,
        .stop_meter = progress_stop_meter,
        .data = self,
    };
    progress_begin(self->arguments);
    for (unsigned i = 0; i < days->len; i++)
        run_day(self, &schedule, days->pdata[i]);
    progress_end();
    if (only_failed && self->reports == 0)
        output_message("note: nothing to run again: none of these jobs failed in its last run on this host");
    return self->status;
}

ExitStatus run_jobs(const Arguments *arguments, JobAction action, const void *options, ReportPrinter print)
{
    return run_days(&(Tally){.arguments = arguments, .print = print}, action, options);
}

ExitStatus run_all_jobs(const Arguments *arguments, JobAction action, const void *options, ReportPrinter print)
{
    return run_days(&(Tally){.arguments = arguments, .print = print, .takes_exports = true}, action, options);
}

ExitStatus run_jobs_and_remember(const Arguments *arguments, JobAction action, const void *options, ReportPrinter print)
{
    const char *metrics_file = arguments->given & FLAG_DRY_RUN ? NULL : arguments->metrics_file;
    g_autoptr(GError) error = NULL;
    if (metrics_file && !metrics_check_path(metrics_file, &error)) {
        output_message("%s", error->message);
        return EXIT_USAGE;
    }
    const int64_t start = g_get_monotonic_time();
    g_autoptr(GArray) results = summary_new();
    Tally tally = {arguments, print, .takes_exports = true, .remembers = true, .results = results};
    const ExitStatus status = run_days(&tally, action, options);
    summary_print(results, arguments, (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC);
    if (metrics_file && !metrics_write(metrics_file, results, (int)status, &error))
        output_message("note: --metrics-file was not written: %s", error->message);
    return status;
}
