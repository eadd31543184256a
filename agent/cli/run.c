#include "agent/cli/command.h"
#include "agent/cli/job_set.h"
#include "agent/cli/print_report.h"
#include "agent/cli/signals.h"
#include "agent/run/import.h"

static ExitStatus run(const Arguments *arguments)
{
    g_auto(JobSet) set = {0};
    if (!job_set_load(&set, arguments))
        return EXIT_USAGE;

    Cancel *cancel = signals_watch();
    ExitStatus status = EXIT_DONE;
    for (unsigned i = 0; i < set.jobs->len; i++) {
        g_autoptr(Report) report = import_run(set.jobs->pdata[i], set.site, cancel);
        print_report(report, arguments->given & FLAG_JSON);
        if (report->error && status != EXIT_JOB_FAILED)
            status = error_is(report->error, ERROR_LOCKED) ? EXIT_LOCKED : EXIT_JOB_FAILED;
    }
    return status;
}

const Command run_command = {
    .name = "run",
    .operands = "FILE...",
    .summary = "Check every job file, then run the jobs",
    .flags = FLAGS_OF_JOB_FILES,
    .run = run,
};
