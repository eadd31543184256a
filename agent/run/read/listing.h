#pragma once
#include "agent/run/publish/record.h"
#include "agent/storage/storage.h"

typedef struct {
    char *name; /* Its path within the folder. */
    char *path;
    Entry entry;                /* Has no name. */
    GHashTable *keys;           /* From the key of each key=value folder above it to the value, which may be NULL. */
    const StagedFile *recorded; /* What a commit says of it, or NULL. */
} DataFile;

/* The data in a folder, or one file, at one moment. Taking it locks nothing and writes nothing. */
typedef struct {
    const Location *location;
    GPtrArray *files;   /* Of DataFile, by name. */
    GPtrArray *keys;    /* The names of their keys, outermost first. */
    const Record *head; /* NULL if no commit describes the data. */
    GPtrArray *missing; /* The names of files that a commit added, none retired, and that are gone. */

    /* Private. */
    bool is_folder;
    Entry *success;
    GPtrArray *records;
} Listing;

/* Refuses a folder that is half published, and a subfolder that is neither hidden nor key=value.
 * `location` must outlive the result. */
Listing *listing_take(const Location *location, GError **error);

/* Call it after reading, even if that failed: only then is what was read known to be the whole of one version. */
bool listing_check_unchanged(const Listing *self, GError **error);

/* Refuses a folder that has lost a file since it was published. */
bool listing_check_files(const Listing *self, GError **error);

/* The records of old commits are dropped, so only the totals can tell that one of their files was lost or cut. */
bool listing_check_size(const Listing *self, GError **error);

/* Adds a field for each key of the folders: in its type if a commit gives that, else as a string. */
void listing_add_keys(const Listing *self, Schema *schema);

void listing_free(Listing *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listing, listing_free)
