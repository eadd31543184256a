#include "agent/cli/sqoop/launch.h"

#include "agent/cli/job_set.h"
#include "agent/cli/output.h"
#include "agent/cli/sqoop/setup.h"
#include "agent/cli/sqoop/tool.h"
#include "agent/cli/sqoop/translate.h"
#include "agent/cli/url_password.h"
#include "agent/job/load.h"
#include "agent/job/problems.h"
#include "agent/net/redact.h"
#include "agent/net/url.h"
#include "agent/storage/storage.h"

#include <unistd.h>

#define OWN_PROPERTY "agent."

Site *launch_load_site(const Flags *flags)
{
    g_autoptr(GPtrArray) problems = errors_new();
    g_autoptr(GPtrArray) properties = g_ptr_array_new_null_terminated(1, g_free, true);
    GHashTableIter next;
    g_hash_table_iter_init(&next, flags->properties);
    for (void *name, *value; g_hash_table_iter_next(&next, &name, &value);)
        g_ptr_array_add(properties, g_strconcat(name, "=", value, NULL));
    const HadoopOptions generic = {(char **)flags->conf_files->pdata, (char **)properties->pdata};
    Site *site = site_load_with(flags_get(flags, "config"), NULL, &generic, problems);
    output_problems(problems);
    return site;
}

/* Makes a path on the site's file system a URL. */
static bool qualify(Draft *draft, const char *key, const Site *site, GError **error)
{
    const Node *node = draft_find(draft, key);
    if (!node || node->kind != NODE_SCALAR || !*node->text || path_is_url(node->text))
        return true;
    g_autoptr(GString) path = g_string_new(node->text);
    g_string_replace(path, "$${", "${", 0);
    g_autoptr(Location) location = location_open(path->str, site, error);
    if (!location)
        return false;
    g_autofree char *url =
        *location->url == '/' ? g_strconcat("file://", location->url, NULL) : g_strdup(location->url);
    draft_set(draft, key, url, node->file);
    return true;
}

/* A job file is run without these. */
static bool names_own_cluster(const Flags *flags)
{
    return flags->conf_files->len > 0 || g_hash_table_contains(flags->properties, "fs.defaultFS") ||
           g_hash_table_contains(flags->properties, "fs.default.name");
}

bool launch_settle(const Flags *flags, Draft *draft, const Site *site, GError **error)
{
    if (flags_get(flags, "password-file") && !qualify(draft, "source.password-file", site, error))
        return false;
    static const char *const folders[] = {"target-dir", "warehouse-dir", "export-dir", "replace-if-in"};
    for (size_t i = 0; i < G_N_ELEMENTS(folders) && names_own_cluster(flags); i++)
        if (!qualify(draft, folders[i], site, error))
            return false;
    draft_yield_to_site(draft, site);

    GHashTableIter next;
    g_hash_table_iter_init(&next, flags->properties);
    for (void *name, *value; g_hash_table_iter_next(&next, &name, &value);) {
        g_autofree char *origin = g_strconcat("-D ", name, NULL);
        if (g_str_has_prefix(name, OWN_PROPERTY))
            draft_set(draft, (char *)name + strlen(OWN_PROPERTY), value, origin);
    }
    return true;
}

bool launch_supply_password(const Flags *flags, GError **error)
{
    g_autofree char *in_url = NULL;
    if (flags_get(flags, "connect")) {
        g_autofree char *url = connection_url(flags, error);
        if (!url)
            return false;
        g_free(url_take_password(url, &in_url));
    }
    /* getpass reads the terminal, or standard input if there is none. */
    const char *password = flags_get(flags, "P") ? getpass("Enter password: ") : flags_get(flags, "password");
    if (!password && flags_get(flags, "P"))
        return fail(error, ERROR_FATAL, "-P cannot read a password\nhint: use --password-file");
    if (password || in_url)
        g_setenv(PASSWORD_VARIABLE, password ? password : in_url, true);
    return true;
}

static bool print_job(const Flags *flags, const Draft *draft, const Job *job, GError **error)
{
    if (redact_find(job->source->url) && draft_find(draft, "source.url"))
        return fail(error, ERROR_FATAL,
                    "--connect holds a secret besides the password, and a job file must not\n"
                    "hint: take it out, then put it in the job's URL as ${NAME}");
    if (g_strcmp0(job->source->login.password_env, PASSWORD_VARIABLE) == 0)
        puts("# The password is not in this file: export " PASSWORD_VARIABLE ", or use password-file.");
    g_autofree char *of_site = properties_of_site(flags);
    if (of_site)
        printf("# Put these in the site file, or in Hadoop's configuration: %s.\n", of_site);
    g_autofree char *yaml = draft_to_yaml(draft);
    fputs(yaml, stdout);
    return check_output(error);
}

bool launch_tool(const Flags *flags, GError **error)
{
    g_autoptr(Draft) draft = draft_new(flags->tool->name);
    if (!flags->tool->translate(flags, draft, error))
        return false;
    g_autoptr(Site) site = launch_load_site(flags);
    return site && launch_settle(flags, draft, site, error) && launch_draft(flags, draft, site, error);
}

bool launch_draft(const Flags *flags, const Draft *draft, const Site *site, GError **error)
{
    /* A script may be converted on a machine that knows no Hive. */
    HiveSettings any_hive = {.url = "jdbc:hive2://localhost"};
    Site for_checking = *site;
    if (flags_get(flags, "print-job") && !site->hive)
        for_checking.hive = &any_hive;
    g_autoptr(Job) job = load_draft(draft, &for_checking);
    if (!job)
        return false;
    if (flags_get(flags, "print-job"))
        return print_job(flags, draft, job, error);
    return launch_supply_password(flags, error) && launch_run(flags, job, site);
}
