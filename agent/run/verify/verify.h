#pragma once
#include "agent/run/schedule.h"
#include "agent/run/verify/findings.h"

/* A RunContext's options. */
typedef struct {
    bool with_source;
} VerifyOptions;

/* A JobAction that takes no lock and writes nothing. It fails if it finds a difference, and its error lists them. */
bool verify_job(const Job *job, const RunContext *context, Cancel *cancel, Report *report, GError **error);
