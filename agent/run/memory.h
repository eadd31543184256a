#pragma once
#include "agent/job/job.h"

/* The share of the job's `memory-limit` that each of `tasks` writers may hold back. */
size_t memory_for_writer(const Job *job, unsigned tasks);
