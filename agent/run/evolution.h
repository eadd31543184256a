#pragma once
#include "agent/job/job.h"

/* The columns that a target has already, which new files must be read together with. One whose `source_type_name` is
 * NULL was not written by us. */
typedef struct {
    const Schema *columns;
    const FileLayout *layout;
    const char *owner;   /* For messages: "its files" or "the table". */
    bool types_are_free; /* No old file stays, so only the order counts. */
} Precedent;

/* Matches the fields of `source` with the precedent's by name, and gives each the name and type to write it with.
 * Returns the new files' columns: the precedent's, then the new ones. Refuses what old files could not follow. */
Schema *evolution_fit(const Job *job, const Precedent *precedent, Schema *source, GError **error);

/* For reading the source as `columns` were written, to compare them. Returns for each column its field in `source`, or
 * -1, and gives that field the column's name, and its type unless the source has outgrown it. */
int *evolution_align(const Job *job, const Precedent *precedent, Schema *source);
