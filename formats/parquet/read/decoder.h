#pragma once
#include "formats/parquet/read/file_column.h"

/* Turns the values of a column's pages into raw values, whatever their encoding. Start with `column` alone set. */
typedef struct Decoder Decoder;
struct Decoder {
    const FileColumn *column;
    size_t longest; /* No value of the page has more bytes. */

    bool (*read)(Decoder *self, RawValues *out, size_t count);
    Cursor input;
    Bits booleans;
    Runs runs;
    Deltas deltas, prefixes;
    Buffer rebuilt;       /* Values that the page does not hold in one piece. */
    size_t previous_size; /* Of the last value in `rebuilt`. */

    Buffer dictionary; /* Of numbers or slices. */
    size_t dictionary_count, dictionary_longest;
};

/* The bytes of a dictionary or page must stay while it is in use. */
bool decoder_set_dictionary(Decoder *self, Cursor input, size_t count);
/* The page has at most `max_count` values. */
bool decoder_start_page(Decoder *self, int64_t encoding, Cursor input, size_t max_count, GError **error);
/* False if the page is malformed, or has fewer. Slices last until the next call. */
static inline bool decoder_read(Decoder *self, RawValues *out, size_t count)
{
    return self->read(self, out, count);
}
/* Whether the page has indexes into the dictionary. Then they can be looked up in other `entries` of the same number.
 */
bool decoder_is_indexed(const Decoder *self);
bool decoder_look_up(Decoder *self, const int64_t *entries, int64_t *out, size_t count);
void decoder_release(Decoder *self);
