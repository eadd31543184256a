#pragma once
#include "agent/run/read/listing.h"

/* What the user says of text that has no commit record. */
typedef struct {
    char delimiter; /* 0 if not given. */
    bool header;
    bool knows_escape;
    char escape; /* 0 for none. */
} TextHints;

/* How to read a listing's files as one table. Threads may share it. */
typedef struct {
    const Listing *listing;
    Schema *schema; /* The record's or the first file's columns, then the folders' keys. None for no data. */
    TextStyle text;
    bool may_be_escaped; /* As in ReaderOptions. */
} Scan;

/* With no commit record, this opens the first file that has columns. `listing` must outlive the result. */
Scan *scan_new(const Listing *listing, TextHints hints, GError **error);

/* Gives batches of the scan's schema. A file that a commit lists is held against it: its length now, and its checksum
 * and rows at the end. Errors name the file. If `out_checksum` is not NULL, the file's XXH3 is put there at the end. */
Reader *scan_open(const Scan *self, const DataFile *file, uint64_t *out_checksum, GError **error);

void scan_free(Scan *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scan, scan_free)
