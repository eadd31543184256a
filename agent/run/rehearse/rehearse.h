#pragma once
#include "agent/run/schedule.h"

/* Runs an action that heeds the report's being a dry run's. Its failure becomes one more refusal. */
bool rehearse_action(JobAction action, const Job *job, const RunContext *context, Cancel *cancel, Report *report,
                     GError **error);

/* The dry run of an import: it reads and encodes every row, changes nothing, and lists in the report all that would be
 * refused. Fails if there is anything. */
bool rehearse_import(const Job *job, const RunContext *context, Cancel *cancel, Report *report, GError **error);
