#include "agent/cli/sqoop/setup.h"

#include "agent/cli/arguments.h"
#include "agent/cli/job_set.h"
#include "agent/cli/signals.h"
#include "agent/cli/sqoop/launch.h"

#include <errno.h>
#include <stdio.h>

Job *setup_load_job(const Flags *flags, Draft *draft, const Site *site, GError **error)
{
    draft_set(draft, "name", "tool", draft->file);
    draft_set(draft, "engine", "local", draft->file);
    if (!draft_find(draft, "source"))
        draft_set(draft, "source", "sqlite:/none", draft->file);
    if (!draft_find(draft, "table") && !draft_find(draft, "query"))
        draft_set(draft, "table", "none", draft->file);
    if (!draft_find(draft, "target-dir") && !draft_find(draft, "hive-table"))
        draft_set(draft, "target-dir", "none", draft->file);
    return launch_settle(flags, draft, site, error) ? load_draft(draft, site) : NULL;
}

bool setup_connect(Setup *self, const Flags *flags, Draft *draft, GError **error)
{
    self->site = launch_load_site(flags);
    self->job = self->site ? setup_load_job(flags, draft, self->site, error) : NULL;
    return self->job && launch_supply_password(flags, error) &&
           inquiry_open(&self->inquiry, self->job->source, self->site, signals_watch(), error);
}

void setup_clear(Setup *self)
{
    inquiry_clear(&self->inquiry);
    g_clear_pointer(&self->job, job_free);
    g_clear_pointer(&self->site, site_free);
}

bool is_dry_run(const Flags *flags)
{
    return flags_get(flags, "dry-run") || environment_asks_dry_run();
}

bool check_output(GError **error)
{
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           fail(error, ERROR_FATAL, "cannot write the output: %s", g_strerror(errno));
}
