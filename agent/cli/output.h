#pragma once
#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

/* Errors and notes can quote a server or a URL, so secrets are taken out of them. Counts and the names of jobs, targets
 * and tables are left alone: a password that happens to equal one would garble the result, and so give itself away. */

/* `is_quiet` drops results in words. With `logs_json`, each line of standard error is a JSON object. */
void output_set_up(bool is_quiet, bool logs_json);

/* A result, of names and counts, as a line of standard output. */
G_GNUC_PRINTF(1, 2) void output_result(const char *format, ...);
/* An error or a note, as a line of standard error. */
G_GNUC_PRINTF(1, 2) void output_message(const char *format, ...);
/* Each GError as such a line. Returns whether there was none. */
bool output_problems(const GPtrArray *problems);

void output_job_message(const char *job, const char *kind, const char *text);
/* The same, of counts and so left alone. Takes `facts`, which may be NULL: the further members of a JSON log's line. */
void output_job_event(const char *job, const char *kind, const char *text, json_t *facts);

/* Each makes a JSON string of any bytes; NULL gives NULL. The second takes out secrets. */
json_t *output_json_name(const char *name);
json_t *output_json_string(const char *text);
json_t *output_json_strings(const GPtrArray *texts); /* An array of those. */
/* Prints `value` as a line of standard output, and frees it. */
void output_json(json_t *value);

/* "1 row", "2 rows". */
char *output_counted(guint64 count, const char *noun);
