#include "agent/cli/command.h"
#include "agent/cli/job_set.h"
#include "agent/cli/output.h"
#include "agent/cli/systemd_text.h"
#include "agent/cli/systemd_units.h"
#include "agent/job/load.h"
#include "agent/net/redact.h"

#include <errno.h>

/* Anyone can read a unit, and a service's command line. */
static bool check_no_secret_is_set(GHashTable *variables, GError **error)
{
    g_autoptr(GList) names = g_hash_table_get_keys(variables);
    for (const GList *name = names; name; name = name->next) {
        const char *value = g_hash_table_lookup(variables, name->data);
        g_autofree char *redacted = redact(value);
        if (!g_str_equal(value, redacted) || name_suggests_secret(name->data))
            return fail(error, ERROR_FATAL,
                        "--set %s looks like a secret, and anyone can read a unit\n"
                        "hint: export it instead, and it is passed as a credential",
                        (const char *)name->data);
    }
    return true;
}

static bool check_context(const UnitContext *context, GError **error)
{
    if (!context->run_as && context->arguments->run_as)
        return fail(error, ERROR_FATAL, "--run-as cannot go with --user\nhint: a user's own services run as that user");
    if (context->run_as && !g_regex_match_simple("^\\w[\\w.@-]*\\z", context->run_as, G_REGEX_RAW, 0))
        return fail(error, ERROR_FATAL, "'%s' is not a user's name\nhint: give one with --run-as", context->run_as);
    if (!unit_can_hold(context->credentials_folder))
        return fail(error, ERROR_FATAL, "a unit cannot name '%s'\nhint: set XDG_CONFIG_HOME to another folder",
                    context->credentials_folder);
    return check_no_secret_is_set(context->arguments->variables, error);
}

static char *unit_path(const char *folder, const char *name, const char *suffix)
{
    return g_strconcat(folder, "/", name, suffix, NULL);
}

/* Two files may each have a job of one name, and the second must not silently take the first one's timer. */
static bool check_name_is_free(const Units *units, const char *folder, GHashTable *names, GError **error)
{
    if (!g_hash_table_add(names, units->name))
        return fail(error, ERROR_FATAL, "two jobs would both be %s.service\nhint: give one another 'name'",
                    units->name);
    g_autofree char *path = unit_path(folder, units->name, ".service");
    g_autofree char *old = NULL;
    return !g_file_get_contents(path, &old, NULL, NULL) || g_str_has_prefix(old, units->header) ||
           fail(error, ERROR_FATAL,
                "'%s' was not written for this job file\nhint: give the job another 'name', or delete that unit", path);
}

static bool make_units(const GPtrArray *jobs, const UnitContext *context, const char *folder, GPtrArray *all,
                       GError **error)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) passed_over = g_string_new(NULL);
    for (unsigned i = 0; i < jobs->len; i++) {
        const Job *job = jobs->pdata[i];
        if (!job->schedule) {
            g_string_append_printf(passed_over, "%s%s", passed_over->len > 0 ? ", " : "", job->name);
            continue;
        }
        Units *units = units_new(job, context, error);
        if (!units)
            return false;
        g_ptr_array_add(all, units);
        if (!check_name_is_free(units, folder, names, error))
            return false;
    }
    if (all->len > 0 && passed_over->len > 0)
        output_job_message(passed_over->str, "note", "no 'schedule', so no timer");
    return all->len > 0 || fail(error, ERROR_FATAL,
                                "no job has a 'schedule'\nhint: add one, such as 'schedule: daily', to a job or to the "
                                "site file's 'defaults'");
}

static bool write_unit(const char *folder, const char *name, const char *suffix, const char *text, GError **error)
{
    g_autofree char *path = unit_path(folder, name, suffix);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0644, error);
}

static bool write_units(const GPtrArray *all, const char *folder, GError **error)
{
    if (g_mkdir_with_parents(folder, 0755) != 0)
        return fail(error, ERROR_FATAL, "cannot make '%s': %s", folder, g_strerror(errno));
    for (unsigned i = 0; i < all->len; i++) {
        const Units *units = all->pdata[i];
        if (!write_unit(folder, units->name, ".service", units->service, error) ||
            !write_unit(folder, units->name, ".timer", units->timer, error))
            return false;
    }
    g_autofree char *hook = unit_path(folder, FAILURE_UNIT, ".service");
    return g_file_test(hook, G_FILE_TEST_EXISTS) ||
           write_unit(folder, FAILURE_UNIT, ".service", failure_unit_text, error);
}

static void print_credential_command(void *path, G_GNUC_UNUSED void *data)
{
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return;
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *quoted = g_shell_quote(folder);
    g_autofree char *variable = g_path_get_basename(path);
    output_result("(umask 077 && mkdir -p %s && printf '%%s\\n' \"${%s?}\" >%s/%s)", quoted, variable, quoted,
                  variable);
}

/* `elsewhere` is the folder, if systemd does not look there. */
static void print_commands(const GPtrArray *all, const char *systemctl, const char *elsewhere)
{
    g_autoptr(GString) timers = g_string_new(NULL);
    g_autoptr(GString) files = g_string_new(NULL);
    g_autofree char *quoted = g_shell_quote(elsewhere ? elsewhere : "");
    for (unsigned i = 0; i < all->len; i++) {
        const Units *units = all->pdata[i];
        g_ptr_array_foreach(units->credential_files, print_credential_command, NULL);
        g_string_append_printf(timers, " %s.timer", units->name);
        g_string_append_printf(files, " %s/%s.service %s/%s.timer", quoted, units->name, quoted, units->name);
    }
    if (elsewhere)
        output_result("%s link %s/" FAILURE_UNIT ".service%s", systemctl, quoted, files->str);
    output_result("%s daemon-reload", systemctl);
    output_result("%s enable --now%s", systemctl, timers->str);
}

static const char *choose_user(const Arguments *arguments)
{
    const char *before_sudo = g_getenv("SUDO_USER");
    return arguments->run_as ? arguments->run_as : before_sudo ? before_sudo : g_get_user_name();
}

static ExitStatus systemd(const Arguments *arguments)
{
    if (!arguments_check_no_dry_run(arguments))
        return EXIT_USAGE;
    g_auto(JobSet) set = {0};
    if (!job_set_load(&set, arguments))
        return EXIT_USAGE;
    const bool for_user = arguments->given & FLAG_USER;
    const char *configuration = for_user ? g_get_user_config_dir() : "/etc";
    g_autofree char *usual = g_build_filename(configuration, "systemd", for_user ? "user" : "system", NULL);
    g_autofree char *folder = absolute_path(arguments->output ? arguments->output : usual);
    g_autofree char *credentials = g_build_filename(configuration, "agent-credentials", NULL);
    const char *site_path = site_find_file(arguments->config);
    g_autofree char *site_file = site_path ? absolute_path(site_path) : NULL;
    g_autofree char *here = g_get_current_dir();
    g_autoptr(GError) error = NULL;
    g_autofree char *program = g_file_read_link("/proc/self/exe", &error);
    const UnitContext context = {
        arguments, set.site, site_file, program, here, for_user ? NULL : choose_user(arguments), credentials,
    };

    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)units_free);
    if (!program || !check_context(&context, &error) || !make_units(set.jobs, &context, folder, all, &error)) {
        output_message("agent systemd: %s", error->message);
        return EXIT_USAGE;
    }
    if (!write_units(all, folder, &error)) {
        output_message("agent systemd: %s\nhint: the system's units need root; see --user and --output",
                       error->message);
        return EXIT_JOB_FAILED;
    }
    output_message("note: wrote %u timer%s to %s; to start, run these commands%s", all->len, all->len == 1 ? "" : "s",
                   folder, for_user ? "" : " as root");
    print_commands(all, for_user ? "systemctl --user" : "systemctl", g_str_equal(folder, usual) ? NULL : folder);
    if (for_user)
        output_result("loginctl enable-linger");
    return EXIT_DONE;
}

const Command systemd_command = {
    .name = "systemd",
    .operands = "FILE...",
    .summary = "Write a service and a timer for each job that has a schedule",
    .flags = FLAG_CONFIG | FLAG_SET | FLAG_ONLY | FLAG_USER | FLAG_RUN_AS | FLAG_OUTPUT | FLAG_METRICS_DIR,
    .run = systemd,
};
