/* The folders that runs write to, and a DataNode by way of one of them. */
#include "agent/net/url.h"
#include "agent/run/doctor/check.h"
#include "agent/run/table_jobs.h"
#include "agent/run/target_folder.h"
#include "agent/storage/s3/s3.h"
#include "agent/storage/webhdfs/webhdfs.h"

#define ACCESS_HINT "have the folder made and given to this user, or name another"

/* Moves `place` up to the nearest folder that exists. */
static bool climb(Location *place, GError **error)
{
    for (;;) {
        g_autoptr(GError) cause = NULL;
        g_autoptr(Entry) entry = storage_status(place->storage, place->path, &cause);
        if (entry)
            return entry->is_folder || fail(error, ERROR_FATAL, "'%s' is a file\nhint: name a folder", place->url);
        if (!error_is(cause, ERROR_NOT_FOUND) || g_str_equal(place->path, "/")) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
        g_autofree char *path = place->path;
        place->path = g_path_get_dirname(path);
        g_free(place->url);
        place->url = g_strconcat(place->storage->root, place->path, NULL);
    }
}

static bool check_on_s3(Check *self, const Location *place, Cancel *cancel, GError **error)
{
    g_autoptr(GPtrArray) entries = storage_list(place->storage, place->path, error);
    g_autoptr(GPtrArray) uploads = entries ? s3_list_uploads(place->storage, place->path, error) : NULL;
    if (uploads && self->visit->dry_run)
        return check_skip_write(self);
    return uploads && probe_folder(place, cancel, error) &&
           check_say(self, "%s takes uploads, conditional writes and deletes", place->url);
}

/* Takes `location`, which is NULL after an error. */
static bool check_place(Check *self, Location *location, Cancel *cancel, GError **error)
{
    g_autoptr(Location) place = location;
    if (!place || storage_is_s3(place->storage))
        return place && check_on_s3(self, place, cancel, error);
    g_autofree char *wanted = g_strdup(place->url);
    if (!climb(place, error))
        return false;
    const bool exists = g_str_equal(wanted, place->url);
    if (!storage_check_writable(place->storage, place->path, error)) {
        if (!exists && error_is(*error, ERROR_FATAL)) {
            *strchrnul((*error)->message, '\n') = '\0'; /* The check's own hint says more. */
            g_prefix_error(error, "'%s' does not exist, and ", wanted);
        }
        return false;
    }
    self->writable = g_steal_pointer(&place);
    return check_say(self, "%s %s", wanted, exists ? "is writable" : "can be made");
}

static bool check_folder(Check *self, Cancel *cancel, GError **error)
{
    return check_place(self, location_open(self->folder, self->visit->site, error), cancel, error);
}

static bool check_target(Check *self, Cancel *cancel, GError **error)
{
    const Site *site = self->visit->site;
    Job job = *self->job;
    /* Any one of `tables` stands for them all. */
    g_autofree char *example = job.tables_count && job.hive_table ? table_job_hive_table(job.hive_table, "any") : NULL;
    if (job.tables_count) {
        job.hive_table = example;
        job.target_dir = job.warehouse_dir;
    }
    g_autoptr(HiveTarget) hive = job.hive_table ? target_open_hive(&job, site, cancel, error) : NULL;
    g_autoptr(Location) place = hive || !job.hive_table ? target_find_folder(&job, site, hive, error) : NULL;
    if (!place || (hive && !hive_target_place(hive, place, error)))
        return false;
    return check_place(self, g_steal_pointer(&place), cancel, error) ||
           (hive && hive_target_explain_refusal(hive, error));
}

static bool check_export_folder(Check *self, G_GNUC_UNUSED Cancel *cancel, GError **error)
{
    g_autoptr(Location) place = location_open(self->folder, self->visit->site, error);
    g_autoptr(Entry) entry = place ? storage_status(place->storage, place->path, error) : NULL;
    g_autoptr(GPtrArray) entries = entry && entry->is_folder ? storage_list(place->storage, place->path, error) : NULL;
    return entry && (entries || !entry->is_folder) && check_say(self, "%s is there", place->url);
}

static bool check_datanode(Check *self, Cancel *cancel, GError **error)
{
    if (self->visit->dry_run)
        return check_skip_write(self);
    g_autoptr(Location) shared = location_open("/tmp", self->visit->site, error);
    if (!shared)
        return false;
    const Location *place = NULL;
    for (unsigned i = 0; !place && i < self->plan->len; i++) {
        const Check *other = self->plan->pdata[i];
        if (other->writable && other->writable->storage == shared->storage)
            place = other->writable;
    }
    if (!place && !storage_check_writable(shared->storage, shared->path, NULL)) {
        self->verdict = VERDICT_SKIPPED;
        return check_say(self, "it needs a folder that is writable, and none was found");
    }
    place = place ? place : shared;
    return probe_folder(place, cancel, error) &&
           check_say(self, "a file in %s was written, read, renamed and removed", place->url);
}

/* NULL if the path is known to be elsewhere. */
static const Check *filesystem_for(const Plan *self, const char *path)
{
    const bool is_elsewhere = path && path_is_url(path) && g_strcmp0(g_uri_peek_scheme(path), "hdfs") != 0;
    return is_elsewhere ? NULL : self->filesystem;
}

static void plan_job(Plan *self, const Job *job)
{
    if (job->export_dir)
        plan_add(self, job->name,
                 (Check){"export-dir", check_export_folder, "check the path, and that this user may read it",
                         .needs = {filesystem_for(self, job->export_dir)}, .folder = job->export_dir});
    const char *folder = job->target_dir ? job->target_dir : job->warehouse_dir;
    if (!job_is_export(job) && (folder || job->hive_table))
        plan_add(self, job->name,
                 (Check){"target", check_target, ACCESS_HINT, .job = job,
                         .needs = {filesystem_for(self, folder), job->hive_table ? self->hive : NULL}});
    const char *state = job->incremental ? job->incremental->state_dir : NULL;
    if (state)
        plan_add(
            self, job->name,
            (Check){"state-dir", check_folder, ACCESS_HINT, .needs = {filesystem_for(self, state)}, .folder = state});
}

void plan_folders(Plan *self)
{
    const GPtrArray *jobs = self->visit->jobs;
    /* Jobs that need the home folder fail by themselves. */
    plan_add(self, NULL,
             (Check){"home", check_folder, "relative paths start there, so have it made and given to this user",
                     .needs = {self->filesystem}, .folder = ".", .is_optional = jobs->len > 0});
    for (unsigned i = 0; i < jobs->len; i++)
        plan_job(self, jobs->pdata[i]);
    g_auto(ClusterAddress) address = {0};
    if (cluster_address_find(&address, "hdfs", "", self->visit->site, NULL))
        plan_add(self, NULL,
                 (Check){"datanode", check_datanode, "see 'hdfs dfsadmin -report', and the DataNodes' logs",
                         .needs = {self->filesystem}});
}
