#include "agent/cli/systemd_units.h"

#include "agent/cli/systemd_environment.h"
#include "agent/cli/systemd_text.h"
#include "agent/job/calendar.h"
#include "agent/net/url.h"
#include "agent/run/status/outcomes.h"

#define DEFAULT_LIMIT_SECONDS ((guint64)12 * 3600)
/* The job's own `timeout` comes first, since it gives the better message. */
#define GRACE_SECONDS 300

const char failure_unit_text[] =
    "# Started when a job's service fails; %i is that service's name. Make it alert you: agent never overwrites it.\n"
    "[Unit]\nDescription=Report that %i failed\n\n"
    "[Service]\nType=oneshot\nSyslogIdentifier=agent\nSyslogLevel=err\n"
    "ExecStart=/bin/echo \"%i.service failed; see its journal, or agent status\"\n"
    "#ExecStart=/bin/sh -c 'journalctl -n 30 -u %i.service | mail -s \"%i failed on %H\" root'\n";

static const char hardening[] =
    "NoNewPrivileges=yes\nLockPersonality=yes\nRestrictNamespaces=yes\nRestrictRealtime=yes\n"
    "RestrictAddressFamilies=AF_UNIX AF_INET AF_INET6 AF_NETLINK\n"
    "SystemCallArchitectures=native\nSystemCallFilter=@system-service\n"
    "SystemCallErrorNumber=EPERM\nLimitCORE=0\n";
/* A user's service manager lacks the privileges for these. */
static const char system_hardening[] = "PrivateDevices=yes\nProtectClock=yes\nProtectControlGroups=yes\n"
                                       "ProtectKernelLogs=yes\nProtectKernelModules=yes\nProtectKernelTunables=yes\n";

char *absolute_path(const char *path)
{
    g_autofree char *here = g_get_current_dir();
    return g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(here, path, NULL);
}

static void add_command(const Units *self, GString *unit, const Job *job, const UnitContext *context)
{
    const bool is_direct = unit_can_hold(context->working_folder) && !strstr(context->working_folder, "..") &&
                           unit_can_hold(context->program) && !strpbrk(context->program, "\"'\\$");
    if (is_direct)
        unit_add_setting(unit, "WorkingDirectory", context->working_folder);
    g_string_append(unit, "ExecStart=");
    const size_t first_space = unit->len;
    /* systemd takes any character in an argument, but not in the program's path or in a setting. */
    const char *const detour[] = {"/bin/sh", "-c", "cd \"$0\" && exec \"$@\"", context->working_folder};
    for (size_t i = 0; !is_direct && i < G_N_ELEMENTS(detour); i++)
        unit_add_word(unit, detour[i]);
    unit_add_word(unit, context->program);
    g_string_erase(unit, (gssize)first_space, 1);

    /* Else one of two jobs with the same target and schedule would be passed over, and nothing would say so. */
    g_string_append(unit, " run --wait 1h --only");
    unit_add_word(unit, job->name);
    if (context->site_file)
        unit_add_word(g_string_append(unit, " --config"), context->site_file);
    if (context->arguments->metrics_dir) {
        g_autofree char *folder = absolute_path(context->arguments->metrics_dir);
        g_autofree char *metrics_file = g_strconcat(folder, "/", self->name, ".prom", NULL);
        unit_add_word(g_string_append(unit, " --metrics-file"), metrics_file);
    }
    GHashTable *variables = context->arguments->variables;
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(variables), (GCompareFunc)strcmp);
    for (const GList *name = names; name; name = name->next) {
        g_autofree char *assignment = g_strjoin("=", name->data, g_hash_table_lookup(variables, name->data), NULL);
        unit_add_word(g_string_append(unit, " --set"), assignment);
    }
    g_autofree char *file = absolute_path(job_file(job));
    unit_add_word(unit, file);
    g_string_append_c(unit, '\n');
}

static bool any_matches(const char *pattern, const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (texts[i] && g_regex_match_simple(pattern, texts[i], G_REGEX_RAW, 0))
            return true;
    return false;
}

/* A path or URL that the folder, which may be NULL, lies in. `root` is the site's file system, if it has one. */
static const char *starts_from(const char *folder, const char *root, const UnitContext *context)
{
    const bool is_relative = folder && !g_path_is_absolute(folder) && !path_is_url(folder);
    return is_relative && (!root || g_str_has_prefix(root, "file:")) ? context->working_folder : folder;
}

static void add_confinement(GString *unit, const Job *job, const UnitContext *context)
{
    g_string_append(unit, hardening);
    if (!context->run_as)
        return;
    g_string_append(unit, system_hardening);
    if (!g_str_equal(context->run_as, "root"))
        g_string_append(unit, "CapabilityBoundingSet=\n");

    const Login *login = &job->source->login;
    const char *state_dir = job->incremental ? job->incremental->state_dir : NULL;
    const FilesystemSettings *filesystem = context->site->filesystem;
    const char *root = filesystem ? filesystem->urls[0] : NULL;
    const char *const used[] = {job->target_dir,    job->warehouse_dir,   job->export_dir,         state_dir,
                                job->source->url,   login->password_file, login->password_command, job_file(job),
                                context->site_file, context->program,     context->working_folder};
    if (!any_matches("(/|%2[Ff])tmp\\b", used, G_N_ELEMENTS(used)))
        g_string_append(unit, "PrivateTmp=yes\n");

    const char *folder = job->target_dir ? job->target_dir : job->warehouse_dir;
    const char *const written[] = {starts_from(folder, root, context), starts_from(state_dir, root, context),
                                   job->source->url};
    if (!any_matches("^((jdbc:)?sqlite:|file:)?/+(usr|etc|boot)\\b", written, G_N_ELEMENTS(written)))
        g_string_append(unit, "ProtectSystem=full\n");
}

static GString *start_unit(const Units *self, const Job *job)
{
    GString *unit = g_string_new(self->header);
    g_autofree char *name = g_utf8_make_valid(job->name, -1);
    g_autofree char *description = g_strdup_printf("agent job '%s'", name);
    unit_add_setting(g_string_append(unit, "[Unit]\n"), "Description",
                     unit_can_hold(description) ? description : self->name);
    return unit;
}

static char *service_text(Units *self, const Job *job, const UnitContext *context, GError **error)
{
    g_autoptr(GString) unit = start_unit(self, job);
    if (context->run_as)
        g_string_append(unit, "Wants=network-online.target\nAfter=network-online.target\n");
    g_string_append(unit, "OnFailure=" FAILURE_UNIT "%N.service\n\n[Service]\nType=oneshot\n");
    if (context->run_as)
        g_string_append_printf(unit, "User=%s\nStateDirectory=" SERVICE_STATE_FOLDER "/%s\n", context->run_as,
                               context->run_as);
    add_command(self, unit, job, context);
    if (!units_add_environment(self, unit, job, context, error))
        return NULL;

    /* Each of `tables` has the whole `timeout` to itself. */
    const guint64 own_limit = job->timeout_seconds ? job->timeout_seconds + GRACE_SECONDS : DEFAULT_LIMIT_SECONDS;
    const guint64 limit = job->tables_count > 0 ? MAX(own_limit, DEFAULT_LIMIT_SECONDS) : own_limit;
    g_string_append_printf(unit,
                           "TimeoutStartSec=%" G_GUINT64_FORMAT "\n"
                           "# Another run holds the target's lock.\nSuccessExitStatus=75\nSyslogIdentifier=agent\n\n",
                           limit);
    add_confinement(unit, job, context);
    return g_string_free(g_steal_pointer(&unit), false);
}

static char *timer_text(const Units *self, const Job *job, const Site *site)
{
    GString *unit = start_unit(self, job);
    g_autofree char *event = calendar_in_zone(job->schedule, site->time_zone);
    g_string_append_printf(
        unit, "\n[Timer]\nOnCalendar=%s\nAccuracySec=1s\nPersistent=true\n\n[Install]\nWantedBy=timers.target\n",
        event);
    return g_string_free(unit, false);
}

Units *units_new(const Job *job, const UnitContext *context, GError **error)
{
    Units *self = g_new0(Units, 1);
    g_autofree char *name = unit_name_part(job->name);
    self->name = g_strconcat("agent-", name, NULL);
    g_autofree char *file = absolute_path(job_file(job));
    g_autofree char *canonical = g_canonicalize_filename(file, NULL);
    GString *header = g_string_new("# Written by 'agent systemd'; change it with 'systemctl edit'. The job is in");
    unit_add_word(header, canonical);
    self->header = g_string_free(g_string_append_c(header, '\n'), false);
    self->credential_files = g_ptr_array_new_with_free_func(g_free);
    self->timer = timer_text(self, job, context->site);
    self->service = service_text(self, job, context, error);
    if (!self->service)
        g_clear_pointer(&self, units_free);
    return self;
}

void units_free(Units *self)
{
    g_free(self->name);
    g_free(self->header);
    g_free(self->service);
    g_free(self->timer);
    g_ptr_array_unref(self->credential_files);
    g_free(self);
}
