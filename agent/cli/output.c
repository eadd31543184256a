#include "agent/cli/output.h"

#include "agent/net/redact.h"

#include <stdbool.h>
#include <sys/stat.h>
#include <syslog.h>

/* A child process inherits the variable, so it must name this very stream. */
static bool is_journal(FILE *stream)
{
    const char *named = g_getenv("JOURNAL_STREAM");
    struct stat status;
    if (!named || fstat(fileno(stream), &status) != 0)
        return false;
    g_autofree char *ours =
        g_strdup_printf("%" G_GUINT64_FORMAT ":%" G_GUINT64_FORMAT, (guint64)status.st_dev, (guint64)status.st_ino);
    return g_str_equal(named, ours);
}

static void print_line(FILE *stream, int priority, const char *text)
{
    if (is_journal(stream)) {
        g_autoptr(GString) entry = g_string_new(text);
        g_string_replace(entry, "\n", "; ", 0);
        fprintf(stream, "<%d>%s\n", priority, entry->str);
    } else {
        fprintf(stream, "%s\n", text);
    }
    fflush(stream);
}

void output_result(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    print_line(stdout, LOG_INFO, text);
}

void output_message(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = redact(text);
    print_line(stderr, g_str_has_prefix(safe, "note: ") ? LOG_NOTICE : LOG_ERR, safe);
}

void output_job_message(const char *job, const char *kind, const char *text)
{
    g_autofree char *safe = redact(text);
    g_autofree char *line = g_strjoin(": ", job, kind, safe, NULL);
    print_line(stderr, g_str_equal(kind, "note") || g_str_equal(kind, "locked") ? LOG_WARNING : LOG_ERR, line);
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
