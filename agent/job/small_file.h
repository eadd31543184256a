#pragma once
#include "formats/error.h"

#define SMALL_FILE_LIMIT_MB 1

/* Reads a local file or pipe whole, but stops at the limit. The error does not name the file. */
GBytes *small_file_read(const char *path, GError **error);

/* A copy of such a file's content, without a byte order mark. NULs stay, and one more ends it. */
char *small_file_text(GBytes *content, size_t *out_size);

/* Editors and `echo` end a line; any other space is part of a password. Returns `text`. */
char *cut_final_line_break(char *text);
