#pragma once
#include "formats/error.h"

#define SMALL_FILE_LIMIT_MB 1

/* Reads a local file or pipe whole, but stops at the limit. The error does not name the file. */
GBytes *small_file_read(const char *path, GError **error);
