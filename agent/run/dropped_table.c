#include "agent/run/dropped_table.h"

#include "agent/hive/catalog.h"
#include "agent/hive/ddl.h"
#include "agent/run/incremental/state.h"
#include "agent/run/incremental/watermark.h"
#include "agent/run/partition/change.h"

/* Only a `from` of its own tells that the job does not go on from its state. */
static bool has_live_state(const Destination *destination)
{
    const Job *job = destination->job;
    GHashTable *states = destination->state->head->states;
    const JobState *own = job->incremental ? g_hash_table_lookup(states, job->name) : NULL;
    if (g_hash_table_size(states) > (own ? 1U : 0U) && !job->replace_increments)
        return true;
    if (!job->incremental)
        return false;
    if (!own && destination->state_dir)
        own = state_dir_state(destination->state_dir);
    return own && (!job->incremental->from ||
                   watermark_matches(job->incremental->from, json_object_get(own->values, "reported")));
}

/* A run that stopped before it had made the table, and whose rows this one reads again. */
static bool holds_only_failed_try(const Destination *destination)
{
    const Record *head = destination->state->head;
    return destination_own_run_is_unsettled(destination) && head->totals.files == head->files->len &&
           partitions_match_record(&destination->partitions, head);
}

static bool head_names(const TargetState *state, const char *table)
{
    return state->head && state->head->hive_table && g_ascii_strcasecmp(state->head->hive_table, table) == 0;
}

static const char *find_doubt(const Destination *destination, const char *table)
{
    const TargetState *state = destination->state;
    if (!head_names(state, table))
        return "the last run there does not name that table";
    if (state->head_is_unsettled && !holds_only_failed_try(destination))
        return "the last run there stopped before it was done";
    if (state->was_changed)
        return "something else has added or deleted files there";
    return has_live_state(destination) ? "an incremental job goes on from them" : NULL;
}

#define OR_KEEP_THEM                                                                                                   \
    "; or take them into the new table with 'replace-if-dropped: false' (-D agent.replace-if-dropped=false)"

static bool refuse(const Destination *destination, const char *table, const char *doubt, const char *remedy,
                   GError **error)
{
    const bool may_keep = destination->job->replace_if_dropped && destination_keeps_files(destination);
    return fail(error, ERROR_EXISTS,
                "Hive table %s %s, but its folder %s has older files, which may still be wanted: %s\nhint: %s%s", table,
                hive_target_table(destination->hive) ? "was made anew by something else" : "does not exist",
                destination->location->url, doubt, remedy, may_keep ? OR_KEEP_THEM : "");
}

static bool check_unused(const Destination *destination, const char *table, GError **error)
{
    HiveTarget *hive = destination->hive;
    g_autofree char *folder = location_hadoop_url(destination->location, error);
    if (!folder)
        return false;
    g_autofree char *user = NULL;
    g_autoptr(GError) cause = NULL;
    if (!hive_catalog_find_renamed(hive_target_session(hive), hive_target_name(hive), folder, &user, &cause)) {
        g_autofree char *doubt = g_strdup_printf("Hive does not tell whether another table has them: %.*s",
                                                 (int)strcspn(cause->message, "\n"), cause->message);
        return refuse(destination, table, doubt, "delete the folder", error);
    }
    g_autofree char *doubt = user ? g_strdup_printf("they are the rows of table %s", user) : NULL;
    return !user || refuse(destination, table, doubt,
                           "move the folder and set that table's LOCATION to match, or drop that table", error);
}

/* Another program's table stands where ours stood at the last commit. */
static bool was_made_anew(const Destination *destination, const char *name)
{
    const TargetState *state = destination->state;
    return head_names(state, name) && state->head->hive_table_is_ours &&
           !hive_table_property(hive_target_table(destination->hive), HIVE_MADE_BY_US);
}

static void replace_all(Destination *destination, const char *table)
{
    report_note(destination->report, "Hive table %s is gone, so this run replaces the files that it left in %s", table,
                destination->location->url);
    destination->replacing = *destination->job;
    destination->replacing.append = false;
    destination->replacing.delete_target = true;
    destination->job = &destination->replacing;
    destination->partitions.replaced = "";
}

bool dropped_table_consider(Destination *destination, GError **error)
{
    const Job *job = destination->job;
    const TargetState *state = destination->state;
    HiveTarget *hive = destination->hive;
    if (!hive || hive_target_takes_inserts(hive) || hive_target_will_drop(hive) || !state->data_file ||
        destination_awaits_resume(destination))
        return true;
    g_autofree char *table = hive_target_full_name(hive);
    const bool exists = hive_target_table(hive) != NULL;
    if (exists && !was_made_anew(destination, table))
        return true;

    const bool names_folder = job->target_dir || job->warehouse_dir;
    const bool starts_empty = job->replace_if_dropped && !names_folder;
    /* An increment's state knows the rows of its unfinished run, and the table may never have been made. */
    const bool inherits_files = state->head && destination_keeps_files(destination) && !job->hive_recreate &&
                                !job->is_reloading &&
                                !(job->incremental && destination_own_run_is_unsettled(destination));
    if (inherits_files && starts_empty) {
        /* Whoever made that table may have meant it to have those rows, or not. */
        const char *doubt = exists ? "they are the rows of the table that was dropped" : find_doubt(destination, table);
        if (doubt)
            return refuse(destination, table, doubt, exists ? "delete them" : "delete the folder", error);
        if (!check_unused(destination, table, error))
            return false;
        replace_all(destination, table);
        return true;
    }
    if (inherits_files && state->head->hive_table && !state->head_is_unsettled)
        report_note(destination->report, "Hive table %s is made anew, and also has the rows that were in %s", table,
                    destination->location->url);
    /* A folder that the job names may be shared on purpose, unless it was this table's. */
    return !job->delete_target || (names_folder && !head_names(state, table)) ||
           check_unused(destination, table, error);
}
