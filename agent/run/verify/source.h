#pragma once
#include "agent/database/pool.h"
#include "agent/run/publish/record.h"
#include "agent/run/report.h"
#include "formats/digest.h"

typedef struct {
    const Job *job;
    Pool *pool;
    Cancel *cancel;
    const Record *head;
    Schema *columns;      /* The files', and those of `partition-by`. */
    const Digest *target; /* Of the published rows. */
    GPtrArray *findings;  /* Empty; takes each difference. */
    Report *report;
} SourceCheck;

/* Reads the source as the job does, and compares it with the target. A difference is no error. */
bool verify_source(const SourceCheck *self, GError **error);
