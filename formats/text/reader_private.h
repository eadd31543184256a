#pragma once
#include "formats/text/reader.h"
#include "formats/text/tokens.h"

#define TEXT_MAX_COLUMNS 20000

typedef struct {
    Reader base;
    Input *input;
    TextStyle style;
    Schema *schema;
    bool is_ours;
    bool may_be_escaped;
    ForeignText foreign;
    Scanner scanner;
    char *window;           /* Where the scanner started, */
    uint64_t window_offset; /* and where that is in the text. */
    uint64_t line;          /* On which the next record starts. */
    /* Blank lines that are rows only if a record follows them. */
    uint64_t held_blanks;
    uint64_t blank_rows; /* Those that one does follow, and that are not yet in a tile. */
    size_t tile_rows;
    Token *tokens;   /* Row by row. */
    uint64_t *lines; /* Of each row of the batch. */
} TextReader;

/* Moves the window to the next record, and makes it `size` bytes or more. */
bool text_move_window(TextReader *self, size_t size, GError **error);
bool text_widen_window(TextReader *self, GError **error);
bool text_check_scan(const TextReader *self, Scan scan, GError **error);
bool text_check_field_count(const TextReader *self, size_t count, GError **error);
bool text_read(Reader *reader, Batch *batch, GError **error);
