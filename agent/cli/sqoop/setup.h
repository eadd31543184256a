#pragma once
#include "agent/cli/sqoop/flags.h"
#include "agent/run/inquiry.h"
#include "agent/run/report.h"

/* What a tool that is no import or export starts from. Its settings are checked and bound as a job's are. */
typedef struct {
    Site *site;
    Job *job;
    Inquiry inquiry;
} Setup;

/* Gives `draft` stand-ins for the keys that a job needs and the tool does not. Prints the mistakes in it. */
Job *setup_load_job(const Flags *flags, Draft *draft, const Site *site, GError **error);

/* Loads the site and the job, asks for the password and connects. Clear it even if this fails. */
bool setup_connect(Setup *self, const Flags *flags, Draft *draft, GError **error);

void setup_clear(Setup *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Setup, setup_clear)

/* By --dry-run or $AGENT_DRY_RUN. */
bool is_dry_run(const Flags *flags);

/* Fails if any of the standard output was lost. */
bool check_output(GError **error);
