#pragma once
#include "agent/job/site.h"
#include "agent/net/cancel.h"
#include "agent/run/report.h"

/* A job's `hive-table` apart from its rows. `source` is what connection_describe gives for the job's selection, and
 * is not changed. */

/* The CREATE TABLE that a first run would send, worked out with no connection. `folder` is Hadoop's URL for its
 * LOCATION, or NULL for none. */
char *hive_definition_sql(const Job *job, const Site *site, const Schema *source, const char *folder, GError **error);

/* Creates the table, its database and its folder, and publishes no rows. A table that exists is left as it is, with a
 * note, or under `hive-create-only` refused. A dry run only checks. */
bool hive_definition_create(const Job *job, const Site *site, const Schema *source, Cancel *cancel, Report *report,
                            GError **error);
