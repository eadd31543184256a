#include "agent/cli/print_report.h"

#include "agent/cli/output.h"

#include <math.h>

const char *report_status(const Report *report)
{
    return !report->error ? "ok" : error_is(report->error, ERROR_LOCKED) ? "locked" : "failed";
}

static void set_name(json_t *object, const char *key, const char *text)
{
    if (text)
        json_object_set_new(object, key, output_json_name(text));
}

static void set_count(void *key, void *count, void *object)
{
    json_object_set_new(object, key, json_integer((json_int_t)GPOINTER_TO_SIZE(count)));
}

json_t *report_to_json(const Report *report)
{
    json_t *object =
        json_pack("{so ss sI sI si sf sb}", "job", output_json_name(report->job), "status", report_status(report),
                  "rows", (json_int_t)report->rows, "bytes", (json_int_t)report->bytes, "files", report->files,
                  "seconds", round(report->seconds * 1000) / 1000, "published", report->published);
    set_name(object, "date", report->date);
    set_name(object, "target", report->target);
    set_name(object, "hive-table", report->hive_table);
    set_name(object, "exported-from", report->exported_from);
    set_name(object, "watermark", report->watermark);
    set_name(object, "snapshot", report->snapshot);
    if (report->unmatched > 0)
        json_object_set_new(object, "unmatched", json_integer((json_int_t)report->unmatched));
    if (report->joined > 0)
        json_object_set_new(object, "joined", json_integer(report->joined));
    if (report->error)
        json_object_set_new(object, "error", output_json_string(report->error->message));
    if (g_hash_table_size(report->nulled) > 0) {
        json_object_set_new(object, "nulled", json_object());
        g_hash_table_foreach(report->nulled, set_count, json_object_get(object, "nulled"));
    }
    json_object_set_new(object, "notes", output_json_strings(report->notes));
    if (report_is_dry_run(report))
        json_object_set_new(object, "refusals", output_json_strings(report->refusals));
    return object;
}

void print_report_messages(const Report *report)
{
    g_autofree char *title = g_strjoin(" ", report->job, report->date, NULL);
    for (unsigned i = 0; i < report->notes->len; i++)
        output_job_message(title, "note", report->notes->pdata[i]);
    for (unsigned i = 0; report->refusals && i < report->refusals->len; i++)
        output_job_message(title, "would refuse", report->refusals->pdata[i]);
    if (report->error)
        output_job_message(title, report_status(report), report->error->message);
}

static void print_words(const Report *report)
{
    g_autofree char *title = g_strjoin(" ", report->job, report->date, NULL);
    g_autofree char *rows = output_counted(report->rows, "row");
    g_autofree char *files = output_counted(report->files, "file");
    g_autofree char *size = g_format_size(report->bytes);
    if (report_is_dry_run(report))
        output_result("%s: dry run: %s would go to %s; nothing was written", title, rows, report->target);
    else if (report->exported_from)
        output_result("%s: %s from %s, %.2f s -> %s", title, rows, report->exported_from, report->seconds,
                      report->target);
    else if (report->is_hbase)
        output_result("%s: %s, %.2f s -> %s", title, rows, report->seconds, report->target);
    else
        output_result("%s: %s, %s in %s, %.2f s -> %s%s%s", title, rows, size, files, report->seconds, report->target,
                      report->hive_table ? ", Hive table " : "", report->hive_table ? report->hive_table : "");
}

void print_report(const Report *report, bool json)
{
    print_report_messages(report);
    if (json)
        output_json(report_to_json(report));
    else if (!report->error)
        print_words(report);
}
