#include "agent/cli/print_report.h"
#include "agent/cli/run_jobs.h"
#include "agent/run/import.h"

static ExitStatus run(const Arguments *arguments)
{
    return run_jobs(arguments, import_job, NULL, print_report);
}

const Command run_command = {
    .name = "run",
    .operands = "FILE...",
    .summary = "Check every job file, then run the jobs",
    .flags = FLAGS_OF_RUNNING,
    .run = run,
};
