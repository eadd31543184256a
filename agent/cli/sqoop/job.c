/* Sqoop's saved jobs, and the folder that stands in for its metastore. */
#include "agent/cli/job_set.h"
#include "agent/cli/sqoop/launch.h"
#include "agent/cli/sqoop/log.h"
#include "agent/cli/sqoop/saved_job.h"
#include "agent/cli/sqoop/setup.h"
#include "agent/cli/sqoop/show.h"
#include "agent/cli/sqoop/tool.h"
#include "agent/run/hbase/load.h"
#include "agent/run/incremental/state_dir.h"
#include "agent/run/job_store.h"

#define LOGGER "tool.JobTool"
#define META_CONNECT                                                                                                   \
    {                                                                                                                  \
        .name = "meta-connect", .value = "URL", .help = "The folder of jobs, or Sqoop's jdbc:hsqldb: URL"              \
    }

typedef struct {
    const Flags *flags;
    const Site *site;
    const Location *store;
    const char *name;
} Request;

static Flags *flags_to_save(const Flags *flags, GError **error)
{
    const bool has_tool = flags->extra && *flags->extra;
    if (has_tool == (flags_get(flags, "from-show") != NULL)) {
        fail(error, ERROR_FATAL, "%s\nhint: write 'job --create NAME -- TOOL ARGS', or give --from-show FILE alone",
             has_tool ? "--from-show cannot go with a tool" : "No tool specified; cannot create a job.");
        return NULL;
    }
    return has_tool ? flags_parse(flags->extra, error) : show_parse(flags_get(flags, "from-show"), error);
}

static bool create(const Request *self, GError **error)
{
    g_autoptr(Flags) flags = flags_to_save(self->flags, error);
    if (!flags)
        return false;
    if (flags->tool == &job_tool)
        return fail(error, ERROR_FATAL, "a job cannot be another 'job'\nhint: give the import or export itself");
    flags_inherit_generic(flags, self->flags);
    g_autofree char *text = saved_job_text(flags, self->name, self->store, self->site, error);
    g_autofree char *url = job_store_url(self->store, self->name);
    if (text && (is_dry_run(self->flags) || is_dry_run(flags)))
        return job_store_check_free(self->store, self->name, error) && log_undone("write %s", url);
    if (!text || !job_store_create(self->store, self->name, text, flags_get(flags, "incremental"), error))
        return false;
    log_line("INFO", LOGGER, "Saved the job as %s", url);
    return true;
}

static bool delete (const Request *self, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (job_store_check_free(self->store, self->name, &cause)) {
        log_warning("there is no job '%s' in %s", self->name, self->store->url);
        return true;
    }
    if (!error_is(cause, ERROR_EXISTS)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    return is_dry_run(self->flags) ? log_undone("delete the job '%s'", self->name)
                                   : job_store_delete(self->store, self->name, error);
}

static Flags *parse_overrides(const Request *self, const Tool *tool, GError **error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_null_terminated(1, NULL, true);
    g_ptr_array_add(words, (char *)tool->name);
    for (char **word = self->flags->extra; word && *word; word++)
        g_ptr_array_add(words, *word);
    Flags *overrides = flags_parse((char **)words->pdata, error);
    if (overrides)
        flags_inherit_generic(overrides, self->flags);
    return overrides;
}

/* The target may hold the state of a job that was deleted, or of a script. The --last-value of a job that has never
 * run outranks those, as an explicit one does. */
static bool start_at_saved_value(Draft *draft, const Site *site, GError **error)
{
    if (!draft_find(draft, "incremental.last-value") || !draft_find(draft, "incremental.state-dir"))
        return true;
    g_autoptr(Job) job = load_draft(draft, site);
    g_autoptr(Record) last = NULL;
    if (!job || !state_dir_last_commit(job, site, &last, error))
        return false;
    if (!last) {
        draft_remove(draft, "incremental.last-value");
        draft_set(draft, "incremental.from", job->incremental->last_value, "--last-value");
    }
    return true;
}

static bool exec(const Request *self, GError **error)
{
    g_auto(SavedJob) saved = {0};
    if (!saved_job_read(&saved, self->store, self->name, error))
        return false;
    g_autoptr(Flags) flags = parse_overrides(self, saved.flags->tool, error);
    if (!flags || !saved_job_override(&saved, flags, self->site, error))
        return false;
    static const char *const handed_down[] = {"config", "dry-run"};
    for (size_t i = 0; i < G_N_ELEMENTS(handed_down); i++)
        if (flags_get(self->flags, handed_down[i]))
            g_hash_table_insert(flags->values, (char *)handed_down[i],
                                g_strdup(flags_get(self->flags, handed_down[i])));
    if (!saved.draft)
        return flags->tool->run(flags, error);
    g_autoptr(Site) site = launch_load_site(flags);
    return site && (flags_get(flags, "print-job") || start_at_saved_value(saved.draft, site, error)) &&
           launch_draft(flags, saved.draft, site, error);
}

static bool list(const Request *self, GError **error)
{
    g_autoptr(GPtrArray) names = job_store_list(self->store, error);
    if (!names)
        return false;
    puts("Available jobs:");
    for (unsigned i = 0; i < names->len; i++)
        printf("  %s\n", (const char *)names->pdata[i]);
    return check_output(error);
}

static bool show(const Request *self, GError **error)
{
    g_auto(SavedJob) saved = {0};
    if (!saved_job_read(&saved, self->store, self->name, error))
        return false;
    g_autoptr(Job) job = saved.draft ? load_draft(saved.draft, self->site) : NULL;
    const IncrementalSettings *increment = job ? job->incremental : NULL;
    g_autoptr(Record) last = NULL;
    if (saved.draft && !job)
        return false;
    if (job && job->hbase) {
        g_auto(TargetStatus) status = {0};
        if (!hbase_read_status(job, self->site, &status, NULL, error))
            return false;
        last = g_steal_pointer(&status.last_commit);
    } else if (increment && increment->state_dir && !state_dir_last_commit(job, self->site, &last, error)) {
        return false;
    }
    const char *start = increment ? increment->last_value : NULL;
    show_print(self->name, saved.flags, last && last->watermark ? last->watermark : start, saved.url);
    return check_output(error);
}

static bool job(const Flags *flags, GError **error)
{
    /* Of several, the first in this list wins. */
    static const struct {
        const char *flag;
        bool (*run)(const Request *self, GError **error);
    } operations[] = {{"create", create}, {"delete", delete}, {"exec", exec}, {"list", list}, {"show", show}};
    if (!flags_require(flags, "create delete exec list show", error))
        return false;
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(operations) && !flags_get(flags, operations[i].flag))
        i++;
    const char *name = flags_get(flags, operations[i].flag), *address = flags_get(flags, "meta-connect");
    if (!*name && operations[i].run != list)
        return fail(error, ERROR_FATAL, "--%s is empty\nhint: give it the job's name", operations[i].flag);
    g_autoptr(Site) site = launch_load_site(flags);
    address = address ? address : flags_property(flags, "sqoop.metastore.client.autoconnect.url");
    g_autoptr(Location) store = site ? job_store_locate(address, site, error) : NULL;
    return store && operations[i].run(&(Request){flags, site, store, name}, error);
}

const Tool job_tool = {
    .name = "job",
    .summary = "Save, run, list, show and delete jobs",
    .own_flags =
        (const FlagSpec[]){
            {.name = "create", .value = "NAME", .help = "Save the tool and flags that follow --"},
            {.name = "from-show", .value = "FILE", .help = "With --create: save what Sqoop's job --show printed"},
            {.name = "exec", .value = "NAME", .help = "Run it; flags after -- override its own for this run"},
            {.name = "list", .help = "List the saved jobs"},
            {.name = "show", .value = "NAME", .help = "Show its flags and its last value"},
            {.name = "delete", .value = "NAME", .help = "Delete it, and its state"},
            META_CONNECT,
            {0},
        },
    .takes_extra = true,
    .run = job,
};

static bool metastore(const Flags *flags, GError **error)
{
    if (flags_get(flags, "shutdown")) {
        log_line("INFO", "tool.MetastoreTool", "There is no server to stop: the metastore is a folder.");
        return true;
    }
    const char *port = flags_property(flags, "sqoop.metastore.server.port"),
               *address = flags_get(flags, "meta-connect");
    g_autofree char *server = g_strconcat("jdbc:hsqldb:hsql://any", port ? ":" : NULL, port, NULL);
    g_autoptr(Site) site = launch_load_site(flags);
    g_autoptr(Location) store = site ? job_store_locate(address ? address : server, site, error) : NULL;
    if (store && is_dry_run(flags))
        return log_undone("make %s", store->url);
    if (!store || !job_store_set_up(store, error))
        return false;
    log_line("INFO", "tool.MetastoreTool", "The metastore is the folder %s. It needs no server.", store->url);
    return true;
}

const Tool metastore_tool = {
    .name = "metastore",
    .summary = "Make the folder in which a team shares saved jobs",
    .own_flags = (const FlagSpec[]){META_CONNECT, {.name = "shutdown", .help = "Does nothing"}, {0}},
    .run = metastore,
};
