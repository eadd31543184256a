#pragma once
#include "agent/database/wire.h"

/* Decodes one row of one column, given in hex, whose value follows `header_size` bytes. Returns the value's text,
 * "NULL", "rejected " and its spelling, or "malformed". */
char *decode_field(WireColumn column, Type type, const char *hex, size_t header_size);

Type type_named(const char *name);
