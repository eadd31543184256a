#include "agent/cli/job_set.h"

#include "agent/cli/output.h"
#include "agent/job/load.h"
#include "agent/run/check.h"

static void load_file(JobSet *self, const char *path, GHashTable *variables, GPtrArray *problems)
{
    unsigned next = self->jobs->len;
    jobs_load(path, self->site, variables, self->jobs, problems);
    while (next < self->jobs->len) {
        const unsigned known_problems = problems->len;
        check_job(self->jobs->pdata[next], self->site, problems);
        if (problems->len > known_problems)
            g_ptr_array_remove_index(self->jobs, next);
        else
            next++;
    }
}

static void keep_only(JobSet *self, const char *name, GPtrArray *problems)
{
    for (unsigned i = self->jobs->len; i-- > 0;)
        if (!g_str_equal(((const Job *)self->jobs->pdata[i])->name, name))
            g_ptr_array_remove_index(self->jobs, i);
    if (self->jobs->len == 0 && problems->len == 0)
        g_ptr_array_add(problems,
                        g_error_new(AGENT_ERROR, ERROR_NOT_FOUND,
                                    "--only: no job is named '%s'\nhint: 'agent check' lists the jobs", name));
}

bool job_set_load(JobSet *self, const Arguments *arguments)
{
    g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func((GDestroyNotify)g_error_free);
    self->jobs = g_ptr_array_new_with_free_func((GDestroyNotify)job_free);
    self->site = site_load(arguments->config, arguments->variables, problems);

    /* Overlapping globs name a file twice, and an append must not run twice for that. */
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (char **path = arguments->operands; self->site && *path; path++)
        if (g_hash_table_add(seen, g_canonicalize_filename(*path, NULL)))
            load_file(self, *path, arguments->variables, problems);
    if (arguments->only)
        keep_only(self, arguments->only, problems);

    for (unsigned i = 0; i < problems->len; i++) {
        const GError *problem = problems->pdata[i];
        output_message("%s", problem->message);
        if (arguments->given & FLAG_JSON)
            output_json(json_pack("{ss so}", "status", "invalid", "error", output_json_string(problem->message)));
    }
    return problems->len == 0;
}

void job_set_clear(JobSet *self)
{
    g_clear_pointer(&self->jobs, g_ptr_array_unref);
    g_clear_pointer(&self->site, site_free);
}
