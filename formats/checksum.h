#pragma once
#include "formats/stream.h"

/* A file's XXH3, taken from the bytes that its reader asks for anyway. */
typedef struct Checksum Checksum;

/* Owns `source`. */
Checksum *checksum_new(Source *source);

/* The same file, for a reader to own. `self` must outlive it. */
Source *checksum_source(Checksum *self);

/* The source beneath one of those; any other as it is. For bytes that are looked at now and read again for use: only
 * the first read of a byte is summed. */
Source *checksum_bypass(Source *source);

/* Reads whatever the reader did not ask for in order. */
bool checksum_finish(Checksum *self, uint64_t *out_value, GError **error);

void checksum_free(Checksum *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Checksum, checksum_free)
