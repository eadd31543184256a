#include "agent/cli/command.h"
#include "agent/cli/job_set.h"
#include "agent/cli/output.h"

static ExitStatus check(const Arguments *arguments)
{
    g_auto(JobSet) set = {0};
    const bool valid = job_set_load(&set, arguments);
    for (unsigned i = 0; i < set.jobs->len; i++) {
        const Job *job = set.jobs->pdata[i];
        if (arguments->given & FLAG_JSON)
            output_json(json_pack("{so ss}", "job", output_json_name(job->name), "status", "ok"));
        else
            output_result("%s: ok", job->name);
    }
    return valid ? EXIT_DONE : EXIT_USAGE;
}

const Command check_command = {
    .name = "check",
    .operands = "FILE...",
    .summary = "Check job files, without connecting to anything",
    .flags = FLAGS_OF_JOB_FILES,
    .run = check,
};
