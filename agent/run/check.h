#pragma once
#include "agent/job/site.h"

/* The offline checks that need a driver's knowledge: URLs, SQL and names. Appends a GError per mistake. */
void check_job(const Job *job, const Site *site, GPtrArray *problems);
