#include "agent/cli/output.h"

#include "agent/cli/terminal.h"
#include "agent/net/redact.h"

#include <sys/stat.h>
#include <syslog.h>

#define NOTE_PREFIX "note: "

static bool quiet, logs_are_json;

void output_set_up(bool is_quiet, bool logs_json)
{
    quiet = is_quiet;
    logs_are_json = logs_json;
}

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
    g_autoptr(GMutexLocker) locker = terminal_take();
    if (is_journal(stream)) {
        g_autoptr(GString) entry = g_string_new(text);
        g_string_replace(entry, "\n", "; ", 0);
        fprintf(stream, "<%d>%s\n", priority, entry->str);
    } else {
        fprintf(stream, "%s\n", text);
    }
    fflush(stream);
}

static char *json_line(int priority, const char *job, const char *kind, const char *text, json_t *facts)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%Y-%m-%dT%H:%M:%S.%fZ");
    const char *level = priority == LOG_ERR ? "error" : priority == LOG_INFO ? "info" : "warning";
    json_auto_t *line = json_pack("{ss ss so* ss so}", "time", time, "level", level, "job", output_json_name(job),
                                  "event", kind, "message", output_json_name(text));
    if (facts)
        json_object_update_missing(line, facts);
    return json_dumps(line, JSON_COMPACT | JSON_REAL_PRECISION(9));
}

void output_result(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!quiet)
        print_line(stdout, LOG_INFO, text);
}

void output_message(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = redact(text);
    const bool is_note = g_str_has_prefix(safe, NOTE_PREFIX);
    const int priority = is_note ? LOG_NOTICE : LOG_ERR;
    const char *cause = safe + (is_note ? strlen(NOTE_PREFIX) : 0);
    g_autofree char *line = logs_are_json ? json_line(priority, NULL, is_note ? "note" : "error", cause, NULL) : NULL;
    print_line(stderr, priority, line ? line : safe);
}

static int priority_of(const char *kind)
{
    if (g_strv_contains((const char *const[]){"detail", "progress", "info", "done", NULL}, kind))
        return LOG_INFO;
    return g_str_equal(kind, "note") || g_str_equal(kind, "locked") ? LOG_WARNING : LOG_ERR;
}

void output_job_event(const char *job, const char *kind, const char *text, json_t *facts)
{
    const int priority = priority_of(kind);
    g_autofree char *line =
        logs_are_json ? json_line(priority, job, kind, text, facts) : g_strjoin(": ", job, kind, text, NULL);
    json_decref(facts);
    if (priority != LOG_INFO || !quiet)
        print_line(stderr, priority, line);
}

void output_job_message(const char *job, const char *kind, const char *text)
{
    g_autofree char *safe = redact(text);
    output_job_event(job, kind, safe, NULL);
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

json_t *output_json_strings(const GPtrArray *texts)
{
    json_t *array = json_array();
    for (unsigned i = 0; i < texts->len; i++)
        json_array_append_new(array, output_json_string(texts->pdata[i]));
    return array;
}

void output_json(json_t *value)
{
    g_autofree char *line = json_dumps(value, JSON_COMPACT | JSON_REAL_PRECISION(9));
    json_decref(value);
    g_autoptr(GMutexLocker) locker = terminal_take();
    puts(line);
    fflush(stdout);
}

bool output_problems(const GPtrArray *problems)
{
    for (unsigned i = 0; i < problems->len; i++)
        output_message("%s", ((const GError *)problems->pdata[i])->message);
    return problems->len == 0;
}

char *output_counted(guint64 count, const char *noun)
{
    return g_strdup_printf("%" G_GUINT64_FORMAT " %s%s", count, noun, count == 1 ? "" : "s");
}
