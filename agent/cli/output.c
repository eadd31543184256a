#include "agent/cli/output.h"

#include "agent/net/redact.h"

static G_GNUC_PRINTF(2, 0) void print_line(FILE *stream, const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    g_autofree char *safe = redact(text);
    fprintf(stream, "%s\n", safe);
    fflush(stream);
}

void output_result(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(stdout, format, arguments);
    va_end(arguments);
}

void output_message(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(stderr, format, arguments);
    va_end(arguments);
}

json_t *output_json_string(const char *text)
{
    if (!text)
        return NULL;
    g_autofree char *safe = redact(text);
    g_autofree char *valid = g_utf8_make_valid(safe, -1);
    return json_string(valid);
}

void output_json(json_t *value)
{
    g_autofree char *line = json_dumps(value, JSON_COMPACT | JSON_REAL_PRECISION(9));
    json_decref(value);
    puts(line);
    fflush(stdout);
}
