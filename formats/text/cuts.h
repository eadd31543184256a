#pragma once
#include "formats/text/scanner.h"

/* Finds a place in uncompressed text, from `near` on, at which a record is certain to start if the text is well formed.
 * If it is not, the reader of an earlier part fails. `limit` is such a place, or the file's end, and is the result if
 * none is found before it. Owns `source`. */
bool text_find_cut(Source *source, const TextStyle *style, uint64_t near, uint64_t limit, uint64_t *out_cut,
                   GError **error);

/* Passes over the record that starts `input`, without holding it, and says what the scanner will find there, but for
 * the count of lines. Gives up with SCAN_MORE once the record has more than `max_size` bytes or `max_fields` fields. */
bool text_pass_record(Input *input, const Scanner *rules, size_t max_size, size_t max_fields, Scan *out_scan,
                      GError **error);

/* How many line delimiters come before `end`. Owns `source`. */
bool text_count_lines(Source *source, const TextStyle *style, uint64_t end, uint64_t *out_count, GError **error);
