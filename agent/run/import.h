#pragma once
#include "agent/job/site.h"
#include "agent/net/cancel.h"
#include "agent/run/report.h"

/* Runs a checked job from the database to HDFS and Hive. `cancel` stops it only up to its commit. */
Report *import_run(const Job *job, const Site *site, Cancel *cancel);
