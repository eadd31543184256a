#pragma once
#include "agent/cli/sqoop/flags.h"

/* From a draft to a job that has run. Each function prints the mistakes that it finds, and then fails. */

/* The site, by --config and the generic arguments. */
Site *launch_load_site(const Flags *flags);

/* Finishes what depends on the site: where --password-file is, which of Sqoop's defaults give way, and the keys of
 * -D agent.KEY=VALUE. Call it before a draft is loaded or printed. */
bool launch_settle(const Flags *flags, Draft *draft, const Site *site, GError **error);

/* Puts the password of --password, -P or the URL into $SQOOP_PASSWORD. Call it before any thread starts. */
bool launch_supply_password(const Flags *flags, GError **error);

/* Runs an import or export, with Sqoop's log lines. */
bool launch_run(const Flags *flags, Job *job, const Site *site);

/* The `run` of a tool that has `translate`: all of the above, or --print-job. */
bool launch_tool(const Flags *flags, GError **error);

/* The same, for a draft that is already settled. */
bool launch_draft(const Flags *flags, const Draft *draft, const Site *site, GError **error);
