#pragma once
#include "agent/run/read/scan.h"
#include "agent/run/report.h"
#include "formats/digest.h"

typedef struct {
    const Scan *scan; /* Its listing has a head. */
    unsigned threads;
    Cancel *cancel;
    Digest *digest; /* Takes in every row under `partition`; may be NULL. */
    const char *partition;
    GPtrArray *findings; /* Takes each difference. */
    Report *report;      /* Takes the counts of what was read. */
} FileCheck;

/* Decodes every file, and holds each against its record and all against the totals. A difference is no error. */
bool verify_files(const FileCheck *self, GError **error);
