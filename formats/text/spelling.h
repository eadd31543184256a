#pragma once
#include "formats/format.h"
#include "formats/text/output.h"

/* Both delimiters, CR, LF, the quote and the escape. */
#define SPECIAL_COUNT 6

/* The rules that keep one column's values from being misread. Most values need none, and the writer copies those. */
typedef struct {
    const TextStyle *style;
    const Field *field;
    char null_marker[TEXT_MARKER_SIZE];
    size_t null_size;
    char quote;  /* 0 if values are never quoted. */
    char escape; /* 0 if this column's values cannot be escaped. */
    /* A value without these, and unlike the marker, is safe as it is. They may repeat. */
    char specials[SPECIAL_COUNT];
    /* Whether the characters that the type is printed with could be special, or make up the marker. */
    bool printing_may_clash;
    uint8_t traits[256]; /* What each byte calls for. */
} Spelling;

/* Keeps both pointers. */
void spelling_init(Spelling *self, const TextStyle *style, const Field *field);

typedef struct {
    bool first_in_file;
    bool alone_in_row;
} Placement;

/* Writes any value that is not NULL, piece by piece if it is long, or refuses one that the style cannot hold.
 * `value` is the text, or the raw bytes of a binary column. */
bool spelling_write(const Spelling *self, const char *value, size_t size, Placement placement, TextOutput *output,
                    GError **error);
