#include "agent/cli/output.h"

#include "agent/net/redact.h"

void output_result(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    puts(text);
    fflush(stdout);
}

void output_message(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = redact(text);
    fprintf(stderr, "%s\n", safe);
}

void output_job_message(const char *job, const char *kind, const char *text)
{
    g_autofree char *safe = redact(text);
    fprintf(stderr, "%s: %s: %s\n", job, kind, safe);
}

json_t *output_json_name(const char *name)
{
    g_autofree char *valid = name ? g_utf8_make_valid(name, -1) : NULL;
    return json_string(valid);
}

json_t *output_json_string(const char *text)
{
    g_autofree char *safe = text ? redact(text) : NULL;
    return output_json_name(safe);
}

void output_json(json_t *value)
{
    g_autofree char *line = json_dumps(value, JSON_COMPACT | JSON_REAL_PRECISION(9));
    json_decref(value);
    puts(line);
    fflush(stdout);
}
