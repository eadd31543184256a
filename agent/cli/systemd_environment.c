#include "agent/cli/systemd_environment.h"
#include "agent/cli/systemd_text.h"
#include "agent/job/credentials.h"
#include "agent/net/url.h"

/* No secrets, and they change what a job does. */
static const char *const carried_variables[] = {"HADOOP_CONF_DIR",
                                                "HADOOP_PROXY_USER",
                                                "HADOOP_USER_NAME",
                                                "HIVE_CONF_DIR",
                                                "KRB5_CONFIG",
                                                "SSL_CERT_FILE",
                                                "ODBCINI",
                                                "ODBCSYSINI",
                                                "TNS_ADMIN",
                                                "TZ",
                                                NULL};
/* systemd sets these, or the shell does. */
static const char *const supplied_variables[] = {"HOME", "USER", "LOGNAME", "SHELL", "PATH", "PWD", NULL};

static void carry(GString *unit, const char *const *names)
{
    for (; *names; names++)
        if (g_getenv(*names))
            unit_add_variable(unit, *names, g_getenv(*names));
}

static void add_credential(GString *unit, const char *name, const char *path)
{
    g_autofree char *value = g_strconcat(name, ":", path, NULL);
    unit_add_setting(unit, "LoadCredential", value);
}

static void add_variable(Units *self, GString *unit, const UnitContext *context, const char *variable)
{
    g_autofree char *path = g_build_filename(context->credentials_folder, self->name, variable, NULL);
    if (g_ptr_array_find_with_equal_func(self->credential_files, path, g_str_equal, NULL))
        return;
    g_autofree char *name = g_strconcat(VARIABLE_CREDENTIAL, variable, NULL);
    add_credential(unit, name, path);
    g_ptr_array_add(self->credential_files, g_steal_pointer(&path));
}

static void add_login(Units *self, GString *unit, const UnitContext *context, const Login *login)
{
    if (login->password_env)
        add_variable(self, unit, context, login->password_env);
    if (login->password_alias && g_getenv("HADOOP_CREDSTORE_PASSWORD"))
        add_variable(self, unit, context, "HADOOP_CREDSTORE_PASSWORD");
    /* A file that a unit cannot name is read where it is, as in a run by hand. */
    const char *file = login->password_file;
    if (file && !path_is_url(file) && unit_can_hold(file)) {
        g_autofree char *name = credential_name_of_file(file);
        add_credential(unit, name, file);
    }
}

/* A service has none of our environment, and any variable that a file or its password-command names may be a secret. */
static bool add_variables_of(Units *self, GString *unit, const UnitContext *context, const char *file, GError **error)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(file, &text, NULL, error))
        return false;
    g_autoptr(GRegex) reference = g_regex_new("\\$\\{?([A-Za-z_][A-Za-z0-9_]*)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(reference, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        if (g_getenv(name) && !g_hash_table_contains(context->arguments->variables, name) &&
            !g_strv_contains(supplied_variables, name) && !g_strv_contains(carried_variables, name))
            add_variable(self, unit, context, name);
    }
    return true;
}

/* Without them, the service would look for its bucket in another store, or as someone else. */
static void add_s3_variables(Units *self, GString *unit, const UnitContext *context)
{
    static const char *const plain[] = {"AWS_CONFIG_FILE",
                                        "AWS_DEFAULT_REGION",
                                        "AWS_ENDPOINT_URL",
                                        "AWS_ENDPOINT_URL_S3",
                                        "AWS_PROFILE",
                                        "AWS_REGION",
                                        "AWS_SHARED_CREDENTIALS_FILE",
                                        NULL};
    static const char *const secret[] = {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", NULL};
    carry(unit, plain);
    for (const char *const *name = secret; *name; name++)
        if (g_getenv(*name))
            add_variable(self, unit, context, *name);
}

static bool names_s3(const Job *job, const Site *site)
{
    const char *const places[] = {job->target_dir,
                                  job->warehouse_dir,
                                  job->export_dir,
                                  job->incremental ? job->incremental->state_dir : NULL,
                                  job->source->login.password_file,
                                  site->filesystem ? site->filesystem->urls[0] : NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
        if (places[i] && g_regex_match_simple("^s3a://", places[i], G_REGEX_CASELESS | G_REGEX_RAW, 0))
            return true;
    return false;
}

bool units_add_environment(Units *self, GString *unit, const Job *job, const UnitContext *context, GError **error)
{
    carry(unit, carried_variables);
    if (names_s3(job, context->site))
        add_s3_variables(self, unit, context);
    if (!context->run_as) /* Where a run by hand looks. */
        unit_add_variable(unit, "XDG_STATE_HOME", g_get_user_state_dir());
    add_login(self, unit, context, &job->source->login);
    if (context->site->filesystem)
        add_login(self, unit, context, &context->site->filesystem->login);
    if (context->site->kerberos)
        add_login(self, unit, context, &(Login){.password_file = context->site->kerberos->keytab});
    if (job->hive_table || job->export_hive_table)
        add_login(self, unit, context, &context->site->hive->login);
    return add_variables_of(self, unit, context, job_file(job), error) &&
           (!context->site_file || add_variables_of(self, unit, context, context->site_file, error));
}
