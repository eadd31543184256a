#include "agent/run/rewrite/compact.h"

#include "agent/cli/output.h"
#include "agent/cli/print_report.h"
#include "agent/cli/run_jobs.h"

static void print_compaction(const Report *report, bool json)
{
    if (json || report->error) {
        print_report(report, json);
        return;
    }
    print_report_messages(report);
    g_autofree char *size = g_format_size(report->bytes);
    if (report->published)
        output_result("%s: joined %u files into %u, %s, %.2f s -> %s", report->job, report->joined, report->files, size,
                      report->seconds, report->target);
    else
        output_result("%s: nothing to join in %s", report->job, report->target);
}

static ExitStatus compact(const Arguments *arguments)
{
    if (!arguments_check_no_dry_run(arguments))
        return EXIT_USAGE;
    return run_jobs(arguments, compact_job, NULL, print_compaction);
}

const Command compact_command = {
    .name = "compact",
    .operands = "FILE...",
    .summary = "Join the small files of the jobs' targets",
    .flags = FLAG_WAIT | FLAGS_OF_RUNNING | FLAGS_OF_PROGRESS,
    .run = compact,
};
