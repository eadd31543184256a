/* Runs a job, and reports it in the lines of Sqoop's log that scripts search for. */
#include "agent/cli/output.h"
#include "agent/cli/signals.h"
#include "agent/cli/sqoop/class_files.h"
#include "agent/cli/sqoop/launch.h"
#include "agent/cli/sqoop/log.h"
#include "agent/cli/sqoop/setup.h"
#include "agent/run/run_job.h"

#define PARALLEL_TABLES 4

/* At most four decimals. */
static char *spell_number(double number, const char *unit)
{
    g_autofree char *digits = g_strdup_printf("%.4f", number);
    int length = (int)strlen(digits);
    while (digits[length - 1] == '0')
        length--;
    return g_strdup_printf("%.*s %s", length - (digits[length - 1] == '.'), digits, unit);
}

static char *spell_bytes(double bytes)
{
    static const char *const units[] = {"bytes", "KB", "MB", "GB"};
    size_t unit = 0;
    for (; bytes > 1024 && unit + 1 < G_N_ELEMENTS(units); unit++)
        bytes /= 1024;
    return spell_number(bytes, units[unit]);
}

static void log_next_increment(const Job *job, const Report *report)
{
    const char *logger = "tool.ImportTool";
    if (report->rows == 0)
        log_line("INFO", logger, "No new rows detected since last import.");
    log_line("INFO", logger,
             "Incremental import complete! To run another incremental import of all data following this import, "
             "supply the following arguments:");
    log_line("INFO", logger, " --incremental %s",
             job->incremental->mode == INCREMENTAL_APPEND ? "append" : "lastmodified");
    log_line("INFO", logger, "  --check-column %s", job->incremental->check_column);
    if (report->watermark)
        log_line("INFO", logger, "  --last-value %s", report->watermark);
}

static void log_success(const Job *job, const Report *report)
{
    const bool exports = job_is_export(job);
    const char *logger = exports ? "mapreduce.ExportJobBase" : "mapreduce.ImportJobBase";
    g_autofree char *size = spell_bytes((double)report->bytes);
    g_autofree char *time = spell_number(report->seconds, "seconds");
    g_autofree char *rate = spell_bytes((double)report->bytes / MAX(report->seconds, 1e-6));
    log_line("INFO", "mapreduce.Job", "Job %s completed successfully: %s", report->job,
             report->target ? report->target : "");
    log_line("INFO", "mapreduce.Job",
             "Counters: 2\n\t\tMap input records=%" G_GUINT64_FORMAT "\n\t\tMap output records=%" G_GUINT64_FORMAT,
             report->rows, report->rows);
    log_line("INFO", logger, "Transferred %s in %s (%s/sec)", size, time, rate);
    log_line("INFO", logger, "%s %" G_GUINT64_FORMAT " records.", exports ? "Exported" : "Retrieved", report->rows);
    if (report->hive_table && !exports)
        log_line("INFO", "hive.HiveImport", "Hive import complete.");
    if (job->incremental)
        log_next_increment(job, report);
}

typedef struct {
    const Flags *flags;
    const Site *site;
    bool all_done;
} Launch;

static void deliver(const Job *job, Report *report, void *launch)
{
    Launch *self = launch;
    const bool exports = job_is_export(job);
    const char *logger = exports ? "tool.ExportTool" : "tool.ImportTool";
    log_findings(logger, report);
    class_files_leave(self->flags, job, self->site, report);
    if (report->error)
        log_line("ERROR", logger, "%s failed: %s: %s", exports ? "Export" : "Import", report->job,
                 report->error->message);
    else if (is_dry_run(self->flags))
        log_undone("write %" G_GUINT64_FORMAT " records to %s", report->rows,
                   report->target ? report->target : job->table);
    else
        log_success(job, report);
    self->all_done &= !report->error;
}

static void tell(G_GNUC_UNUSED Meter *meter, Tiding kind, const char *text)
{
    if (kind == TIDING_NEWS)
        log_line("INFO", "mapreduce.Job", "%s", text);
}

static Meter *start_meter(G_GNUC_UNUSED const char *name)
{
    return g_memdup2(&(Meter){.tell = tell}, sizeof(Meter));
}

bool launch_run(const Flags *flags, Job *job, const Site *site)
{
    Launch launch = {flags, site, true};
    const Schedule schedule = {
        .action = run_job,
        .options = &(RunOptions){.dry_run = is_dry_run(flags)},
        .parallel = PARALLEL_TABLES,
        .cancel = signals_watch(),
        .deliver = deliver,
        .start_meter = start_meter,
        .stop_meter = (void (*)(Meter *))g_free,
        .data = &launch,
    };
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    g_ptr_array_add(jobs, job);
    schedule_run(&schedule, jobs, site);
    return launch.all_done;
}
