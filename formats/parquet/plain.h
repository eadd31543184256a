#pragma once
#include "formats/parquet/leaf.h"
#include "formats/parquet/values.h"

/* The PLAIN encoding, except that a boolean takes a whole byte, as it does in statistics. */
size_t plain_size(const Leaf *leaf, const Values *values);
void plain_append(const Leaf *leaf, const Values *values, Buffer *out);

/* The same two, for the values that `indices` pick from `entries`. Not for booleans. */
size_t plain_picked_size(const Leaf *leaf, const Values *entries, const uint16_t *indices, size_t count);
void plain_append_picked(const Leaf *leaf, const Values *entries, const uint16_t *indices, size_t count, Buffer *out);

/* Turns such booleans into bits, in place. Returns the end. */
char *plain_pack_booleans(char *booleans, size_t count);
