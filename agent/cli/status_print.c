#include "agent/cli/status_print.h"

#include "agent/cli/output.h"

static int64_t age_seconds(GDateTime *time)
{
    return MAX(0, g_get_real_time() / G_USEC_PER_SEC - g_date_time_to_unix(time));
}

static char *spell_time(GDateTime *time)
{
    g_autoptr(GDateTime) utc = g_date_time_to_utc(time);
    return g_date_time_format(utc, "%Y-%m-%dT%H:%M:%SZ");
}

/* Adds the time to `details`, and returns that. */
static json_t *event_json(GDateTime *time, json_t *details)
{
    g_autofree char *text = spell_time(time);
    json_object_set_new(details, "time", json_string(text));
    json_object_set_new(details, "age-seconds", json_integer(age_seconds(time)));
    return details;
}

static json_t *commit_json(const Record *commit)
{
    return event_json(commit->time, json_pack("{sI so*}", "rows", (json_int_t)commit->rows, "watermark",
                                              output_json_name(commit->watermark)));
}

static void print_json(const JobStatus *self)
{
    const Report *report = self->report;
    const TargetStatus *target = self->target;
    json_t *object = json_pack("{so ss so* so*}", "job", output_json_name(report->job), "status", self->state, "target",
                               output_json_name(report->target), "error",
                               output_json_string(report->error ? report->error->message : NULL));
    if (self->last_success)
        json_object_set_new(object, "last-success", event_json(self->last_success, json_object()));
    if (target->last_commit)
        json_object_set_new(object, "last-commit", commit_json(target->last_commit));
    if (self->failure)
        json_object_set_new(
            object, "last-failure",
            event_json(self->failure->time, json_pack("{so}", "error", output_json_string(self->failure->error))));
    if (target->lock_host)
        json_object_set_new(
            object, "lock",
            json_pack("{so si}", "host", output_json_name(target->lock_host), "process", target->lock_process));
    output_json(object);
}

static void print_field(const char *label, const char *text)
{
    g_autoptr(GString) indented = g_string_new(text);
    g_string_replace(indented, "\n", "\n                ", 0);
    output_result("  %-13s %s", label, indented->str);
}

static void print_event(const char *label, GDateTime *time, const char *details)
{
    static const struct {
        int64_t seconds;
        const char *name;
    } units[] = {{86400, "days"}, {3600, "hours"}, {60, "minutes"}, {1, "s"}};
    const int64_t age = age_seconds(time);
    size_t unit = 0;
    while (unit + 1 < G_N_ELEMENTS(units) && age < 2 * units[unit].seconds)
        unit++;
    g_autofree char *when = spell_time(time);
    g_autofree char *text = g_strdup_printf("%s (%" G_GINT64_FORMAT " %s ago)%s%s", when, age / units[unit].seconds,
                                            units[unit].name, details ? ": " : "", details ? details : "");
    print_field(label, text);
}

static void print_commit(const Record *commit)
{
    g_autofree char *rows = output_counted(commit->rows, "row");
    g_autofree char *details = g_strjoin(", watermark ", rows, commit->watermark, NULL);
    print_event("last commit", commit->time, details);
}

static void print_words(const JobStatus *self)
{
    const TargetStatus *target = self->target;
    output_result("%s: %s", self->report->job, self->state);
    if (self->report->target)
        print_field("target", self->report->target);
    if (target->last_commit)
        print_commit(target->last_commit);
    if (self->last_success && (!target->last_commit || self->last_success != target->last_commit->time))
        print_event("last success", self->last_success, NULL);
    if (self->failure)
        print_event("last failure", self->failure->time, self->failure->error);
    if (target->lock_host) {
        g_autofree char *holder = g_strdup_printf("process %d on %s", target->lock_process, target->lock_host);
        print_field("locked by", holder);
    }
}

void status_print(const JobStatus *self, bool json)
{
    if (json)
        print_json(self);
    else
        print_words(self);
    if (self->report->error)
        output_job_message(self->report->job, "unknown", self->report->error->message);
}
