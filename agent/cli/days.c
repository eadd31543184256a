#include "agent/cli/days.h"
#include "agent/cli/output.h"
#include "agent/run/partition/keys.h"

void day_free(void *data)
{
    Day *self = data;
    job_set_clear(&self->set);
    g_hash_table_unref(self->variables);
    g_free(self);
}

static const char *spell_day(guint32 julian)
{
    g_autoptr(GDate) day = g_date_new_julian(julian);
    char text[sizeof "2000-01-01"];
    g_date_strftime(text, sizeof text, "%Y-%m-%d", day);
    return g_intern_string(text);
}

static void copy_variable(void *name, void *value, void *variables)
{
    g_hash_table_insert(variables, name, value);
}

/* `julian` is zero without --date. */
static bool add_day(GPtrArray *days, const Arguments *arguments, guint32 julian)
{
    Day *day = g_new0(Day, 1);
    g_ptr_array_add(days, day);
    day->variables = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_foreach(arguments->variables, copy_variable, day->variables);
    if (julian > 0) {
        day->date = spell_day(julian);
        g_hash_table_insert(day->variables, "today", (char *)day->date);
        g_hash_table_insert(day->variables, "yesterday", (char *)spell_day(julian - 1));
    }
    Arguments for_day = *arguments;
    for_day.variables = day->variables;
    return job_set_load(&day->set, &for_day);
}

static bool replaces_other_day(const Job *job, const Job *before)
{
    return job->delete_target && g_strcmp0(job->target_dir, before->target_dir) == 0 &&
           g_strcmp0(job->warehouse_dir, before->warehouse_dir) == 0 &&
           (job->target_dir || (job->warehouse_dir ? g_strcmp0(job->table, before->table) == 0
                                                   : g_strcmp0(job->hive_table, before->hive_table) == 0)) &&
           !partition_replace_spares(job, before);
}

/* A job that ignores the date would append the same rows once for each day. */
static bool check_days_differ(const Day *first, const Day *second)
{
    bool differ = true;
    for (unsigned i = 0; i < MIN(first->set.jobs->len, second->set.jobs->len); i++) {
        const Job *job = first->set.jobs->pdata[i];
        if (job_equal(job, second->set.jobs->pdata[i])) {
            g_autofree char *place = job_locate(job, NULL);
            output_message("%s: '%s' uses neither ${today} nor ${yesterday}, so --date would only repeat it\n"
                           "hint: use one of them, or pick another job with --only",
                           place, job->name);
            differ = false;
        } else if (replaces_other_day(second->set.jobs->pdata[i], job)) {
            g_autofree char *place = job_locate(job, "delete-target");
            output_message("%s: each day of '%s' would replace the one before\n"
                           "hint: put the day in its 'partition' or its folder's name",
                           place, job->name);
            differ = false;
        }
    }
    return differ;
}

ExitStatus days_load(GPtrArray *days, const Arguments *arguments)
{
    const bool dated = arguments->given & FLAG_DATE;
    if (dated && (g_hash_table_contains(arguments->variables, "today") ||
                  g_hash_table_contains(arguments->variables, "yesterday"))) {
        output_message("--date sets ${today} and ${yesterday}\nhint: leave them out of --set");
        return EXIT_USAGE;
    }
    if (dated && (arguments->given & FLAG_RELOAD) && g_date_compare(&arguments->first_day, &arguments->last_day) < 0) {
        output_message("with --reload, each day of --date would replace the one before\n"
                       "hint: reload the first day alone, then run the rest");
        return EXIT_USAGE;
    }
    ExitStatus status = EXIT_DONE;
    const guint32 last = dated ? g_date_get_julian(&arguments->last_day) : 0;
    for (guint32 julian = dated ? g_date_get_julian(&arguments->first_day) : 0; julian <= last; julian++) {
        if (add_day(days, arguments, julian))
            continue;
        const Day *day = days->pdata[days->len - 1];
        if (!(arguments->given & FLAG_KEEP_GOING) || day->set.jobs->len == 0)
            return EXIT_USAGE;
        status = EXIT_JOB_FAILED;
    }
    return days->len < 2 || check_days_differ(days->pdata[0], days->pdata[1]) ? status : EXIT_USAGE;
}
