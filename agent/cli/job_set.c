#include "agent/cli/job_set.h"

#include "agent/cli/output.h"
#include "agent/job/load.h"
#include "agent/job/problems.h"
#include "agent/run/check.h"

#include <sys/stat.h>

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

static bool is_same_file(const char *path, const char *other)
{
    struct stat first, second;
    return other && stat(path, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static int by_path(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* The operand itself, or a folder's job files in the order of their names. */
static GPtrArray *list_files(const char *operand, const char *site_file, GPtrArray *problems)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) folder = g_dir_open(operand, 0, NULL);
    if (!folder)
        g_ptr_array_add(paths, g_strdup(operand));
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(operand, name, NULL);
        if (g_regex_match_simple("^[^.].*\\.ya?ml\\z", name, G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_DOTALL, 0) &&
            !g_str_equal(name, "agent.yaml") && !is_same_file(path, site_file))
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    g_ptr_array_sort(paths, by_path);
    if (paths->len == 0)
        g_ptr_array_add(problems, g_error_new(AGENT_ERROR, ERROR_NOT_FOUND,
                                              "%s: it is a folder with no job file\nhint: their names end in .yaml or "
                                              ".yml, and subfolders are not searched",
                                              operand));
    return paths;
}

static gboolean has_name(const void *job, const void *name)
{
    return g_str_equal(((const Job *)job)->name, name);
}

static void keep_only(JobSet *self, GPtrArray *names, GPtrArray *problems)
{
    for (unsigned i = self->jobs->len; i-- > 0;)
        if (!g_ptr_array_find_with_equal_func(names, ((const Job *)self->jobs->pdata[i])->name, g_str_equal, NULL))
            g_ptr_array_remove_index(self->jobs, i);
    const bool all_are_known = problems->len == 0;
    for (unsigned i = 0; all_are_known && i < names->len; i++)
        if (!g_ptr_array_find_with_equal_func(self->jobs, names->pdata[i], has_name, NULL))
            g_ptr_array_add(problems, g_error_new(AGENT_ERROR, ERROR_NOT_FOUND,
                                                  "--only: no job is named '%s'\nhint: 'agent check' lists the jobs",
                                                  (const char *)names->pdata[i]));
}

bool job_set_load(JobSet *self, const Arguments *arguments)
{
    g_autoptr(GPtrArray) problems = errors_new();
    self->jobs = g_ptr_array_new_with_free_func((GDestroyNotify)job_free);
    self->site = site_load(arguments->config, arguments->variables, problems);

    /* Overlapping globs name a file twice, and an append must not run twice for that. */
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const char *site_file = site_find_file(arguments->config);
    for (char **operand = arguments->operands; self->site && *operand; operand++) {
        /* As *.yaml names it too. */
        if (is_same_file(*operand, site_file)) {
            if (!arguments->operands[1])
                g_ptr_array_add(problems, g_error_new(AGENT_ERROR, ERROR_FATAL,
                                                      "%s: it is the site file, and holds no job\n"
                                                      "hint: name job files, or a folder of them",
                                                      *operand));
            continue;
        }
        g_autoptr(GPtrArray) paths = list_files(*operand, site_file, problems);
        for (unsigned i = 0; i < paths->len; i++)
            if (g_hash_table_add(seen, g_canonicalize_filename(paths->pdata[i], NULL)))
                load_file(self, paths->pdata[i], arguments->variables, problems);
    }
    if (arguments->only->len > 0)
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

Site *load_site(const Arguments *arguments)
{
    g_autoptr(GPtrArray) problems = errors_new();
    Site *site = site_load(arguments->config, arguments->variables, problems);
    output_problems(problems);
    return site;
}

Job *load_draft(const Draft *draft, const Site *site)
{
    g_autoptr(GPtrArray) problems = errors_new();
    g_autoptr(Job) job = draft_load(draft, site, problems);
    if (job)
        check_job(job, site, problems);
    return output_problems(problems) ? g_steal_pointer(&job) : NULL;
}
