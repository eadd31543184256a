#pragma once
#include <glib.h>
#include <stdbool.h>

/* What job files and command lines spell alike. */

/* The character that `text` spells, such as "|", "tab" or "\001"; or -1. */
int notation_read_character(const char *text);

/* Reads a time such as "90s" or "2h". */
bool notation_read_duration(const char *text, guint64 *out_seconds);

/* Reads a size such as "256MB". */
bool notation_read_size(const char *text, guint64 *out_bytes);
