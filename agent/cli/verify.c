#include "agent/run/verify/verify.h"

#include "agent/cli/output.h"
#include "agent/cli/run_jobs.h"

#include <math.h>

static json_t *findings_to_json(const GPtrArray *findings)
{
    json_t *list = json_array();
    for (unsigned i = 0; findings && i < findings->len; i++) {
        const Finding *finding = findings->pdata[i];
        json_array_append_new(list,
                              json_pack("{ss so* so}", "kind", finding->kind, "name", output_json_string(finding->name),
                                        "message", output_json_string(finding->message)));
    }
    return list;
}

static json_t *verdict_to_json(const Report *report)
{
    const char *status = report->findings ? "differs" : report->error ? "failed" : "ok";
    return json_pack("{so ss sI sI si sf so* ss* so* so so}", "job", output_json_name(report->job), "status", status,
                     "rows", (json_int_t)report->rows, "bytes", (json_int_t)report->bytes, "files", report->files,
                     "seconds", round(report->seconds * 1000) / 1000, "target", output_json_name(report->target),
                     "snapshot", report->snapshot, "error",
                     output_json_string(report->error ? report->error->message : NULL), "findings",
                     findings_to_json(report->findings), "notes", output_json_strings(report->notes));
}

static void print_verdict(const Report *report, bool json)
{
    for (unsigned i = 0; i < report->notes->len; i++)
        output_job_message(report->job, "note", report->notes->pdata[i]);
    if (report->error)
        output_message("%s: %s%s", report->job, report->findings ? "" : "failed: ", report->error->message);
    g_autofree char *rows = output_counted(report->rows, "row");
    g_autofree char *files = output_counted(report->files, "file");
    if (json)
        output_json(verdict_to_json(report));
    else if (!report->error && report->is_hbase)
        output_result("%s: ok: %s, as in the source, %.2f s <- %s", report->job, rows, report->seconds, report->target);
    else if (!report->error)
        output_result("%s: ok: %s in %s, as published%s, %.2f s <- %s", report->job, rows, files,
                      report->snapshot ? " and as in the source" : "", report->seconds, report->target);
}

static ExitStatus verify(const Arguments *arguments)
{
    const VerifyOptions options = {.with_source = arguments->given & FLAG_SOURCE};
    return run_jobs(arguments, verify_job, &options, print_verdict);
}

const Command verify_command = {
    .name = "verify",
    .operands = "FILE...",
    .summary = "Reread what the jobs published, and compare it with its records or its source",
    .flags = FLAGS_OF_RUNNING | FLAGS_OF_PROGRESS | FLAG_SOURCE,
    .run = verify,
};
