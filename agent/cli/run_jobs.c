#include "agent/cli/run_jobs.h"

#include "agent/cli/job_set.h"
#include "agent/cli/signals.h"

typedef struct {
    ReportPrinter print;
    bool json;
    ExitStatus status;
} Tally;

static void deliver(const Report *report, void *data)
{
    Tally *self = data;
    self->print(report, self->json);
    if (report->error && self->status != EXIT_JOB_FAILED)
        self->status = error_is(report->error, ERROR_LOCKED) ? EXIT_LOCKED : EXIT_JOB_FAILED;
}

ExitStatus run_jobs(const Arguments *arguments, JobAction action, const void *options, ReportPrinter print)
{
    g_auto(JobSet) set = {0};
    const bool all_valid = job_set_load(&set, arguments);
    if (!all_valid && (!(arguments->given & FLAG_KEEP_GOING) || set.jobs->len == 0))
        return EXIT_USAGE;

    Tally tally = {print, arguments->given & FLAG_JSON, all_valid ? EXIT_DONE : EXIT_JOB_FAILED};
    const Schedule schedule = {action, options, arguments->parallel, signals_watch(), deliver, &tally};
    schedule_run(&schedule, set.jobs, set.site);
    return tally.status;
}
