#pragma once
#include "agent/run/report.h"

/* A line of Sqoop's log, such as "27/01/02 03:04:05 INFO tool.ImportTool: ...", on standard error. Returns true. */
G_GNUC_PRINTF(3, 4) bool log_line(const char *level, const char *logger, const char *format, ...);

#define log_warning(...) log_line("WARN", "tool.BaseSqoopTool", __VA_ARGS__)

/* For a dry run: what is left undone. */
#define log_undone(format, ...)                                                                                        \
    log_line("INFO", "tool.BaseSqoopTool", "Dry run: would " format "; nothing was changed.", ##__VA_ARGS__)

/* Logs a report's notes, and what its dry run would refuse. */
void log_findings(const char *logger, const Report *report);
