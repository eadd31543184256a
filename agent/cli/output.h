#pragma once
#include <glib.h>
#include <jansson.h>

/* Everything that could hold a user's text is printed through these, which take out secrets. */

/* A result, as a line of standard output. */
G_GNUC_PRINTF(1, 2) void output_result(const char *format, ...);
/* An error or a note, as a line of standard error. */
G_GNUC_PRINTF(1, 2) void output_message(const char *format, ...);

/* Makes a JSON string of any bytes; NULL gives NULL. */
json_t *output_json_string(const char *text);
/* Prints `value` as a line of standard output, and frees it. */
void output_json(json_t *value);
