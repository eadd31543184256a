#pragma once
#include "formats/error.h"

/* One way in which a target is not what it should be. */
typedef struct {
    const char *kind; /* missing, extra, changed, unreadable, totals, rows or column. */
    char *name;       /* Of the file or the column; NULL for the others. */
    char *message;
} Finding;

GPtrArray *findings_new(void);
G_GNUC_PRINTF(4, 5) void findings_add(GPtrArray *self, const char *kind, const char *name, const char *format, ...);
