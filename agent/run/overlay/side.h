#pragma once
#include "agent/run/codegen/record_class.h"
#include "agent/run/read/listing.h"

/* One of the two folders of an overlay. */
typedef struct {
    Location *location;
    Listing *listing;
    FormatId format; /* Unset if it has no bytes. */
    char row_class[RECORD_CLASS_SIZE];
    char *record_name; /* Of its Avro files. */

    /* Set by side_choose_reading. */
    ReaderOptions options;
    Schema *found; /* Its own columns; NULL if nothing names or counts them. */
} Side;

/* Clear it even if this fails. */
bool side_open(Side *self, const char *folder, const Site *site, GError **error);
void side_clear(Side *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Side, side_clear)

/* Files with no commit record are taken to be as `schema`, which may be NULL, and `text` say. */
bool side_choose_reading(Side *self, Schema *schema, const TextStyle *text, GError **error);

/* Returns true to go on. Each file ends with a batch of no rows. */
typedef bool (*BatchVisitor)(void *context, const Batch *batch, GError **error);

/* Shows every row in the columns of `schema`, and refuses a value that does not fit. Errors name the file. */
bool side_visit(const Side *self, Schema *schema, BatchVisitor visit, void *context, Cancel *cancel, GError **error);

/* After reading: refuses a folder that has lost rows since they were published, or changed meanwhile. */
bool side_check_whole(const Side *self, GError **error);
