#include "tests/unit/job/loading.h"

#include "tests/unit/helpers.h"

#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

static char scratch[PATH_MAX];

void enter_scratch_folder(void)
{
    g_autofree char *folder = g_dir_make_tmp("agent-job-XXXXXX", NULL);
    cr_assert(folder && realpath(folder, scratch) && chdir(scratch) == 0);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

void leave_scratch_folder(void)
{
    nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void write_file(const char *path, const char *text)
{
    g_autofree char *folder = g_path_get_dirname(path);
    cr_assert_eq(g_mkdir_with_parents(folder, 0700), 0);
    cr_assert(g_file_set_contents(path, text, -1, NULL));
}

static void assert_no_problems(const GPtrArray *problems)
{
    assert_no_error(problems->len > 0 ? problems->pdata[0] : NULL);
}

static void free_job(void *job)
{
    job_free(job);
}

Site *load_site(const char *path, const char *text)
{
    write_file(path, text);
    g_autoptr(GPtrArray) problems = g_ptr_array_new();
    Site *site = site_load(path, NULL, problems);
    assert_no_problems(problems);
    return site;
}

GPtrArray *load_jobs(const char *path, const char *text, const Site *site, const char *const *variables)
{
    write_file(path, text);
    g_autoptr(GHashTable) given = g_hash_table_new(g_str_hash, g_str_equal);
    for (; variables && *variables; variables += 2)
        g_hash_table_insert(given, (char *)variables[0], (char *)variables[1]);
    g_autoptr(GPtrArray) problems = g_ptr_array_new();
    GPtrArray *jobs = g_ptr_array_new_with_free_func(free_job);
    jobs_load(path, site, given, jobs, problems);
    assert_no_problems(problems);
    return jobs;
}

Job *load_job_at_site(const char *site_text, const char *text)
{
    g_autoptr(Site) site = load_site("agent.yaml", site_text);
    g_autoptr(GPtrArray) jobs = load_jobs("job.yaml", text, site, NULL);
    cr_assert_eq(jobs->len, 1);
    return g_ptr_array_steal_index(jobs, 0);
}

Job *load_job(const char *text)
{
    return load_job_at_site("", text);
}
