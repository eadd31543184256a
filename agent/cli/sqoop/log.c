#include "agent/cli/sqoop/log.h"
#include "agent/net/redact.h"
#include <stdio.h>

/* As it stands: to mask a password that equals a count would give it away. */
bool log_line(const char *level, const char *logger, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = g_str_equal(level, "INFO") ? g_strdup(text) : redact(text);
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%y/%m/%d %H:%M:%S");
    fprintf(stderr, "%s %s %s: %s\n", time, level, logger, safe);
    return true;
}

void log_findings(const char *logger, const Report *report)
{
    for (unsigned i = 0; i < report->notes->len; i++)
        log_line("WARN", logger, "%s: %s", report->job, (const char *)report->notes->pdata[i]);
    for (unsigned i = 0; report->refusals && i < report->refusals->len; i++)
        log_line("ERROR", logger, "%s: would refuse: %s", report->job, (const char *)report->refusals->pdata[i]);
}
