#pragma once
#include "formats/text/spelling.h"
#include "formats/value/print.h"

/* Added to a cell's size if the value may need the rules of its Spelling. */
#define NEEDS_CARE (UINT64_C(1) << 32)

typedef struct {
    const char *text;
    uint64_t size;
} Cell;

/* One column's part of a tile. */
typedef struct {
    const Column *column;
    const Spelling *spelling;
    size_t first_row; /* A multiple of 8. */
    size_t row_count;
    Cell *cells;
    size_t stride;
} Strip;

/* For a column that is not stored as bytes; otherwise `print` is NULL. */
typedef struct {
    ColumnPrinter print;
    char *slots; /* One for each row. The cells point there. */
    uint8_t *sizes;
} Printing;

/* Sets a cell for each row. `placement` is that of the first. */
void strip_fill(const Strip *self, const Printing *printing, Placement placement, bool is_mostly_null);
