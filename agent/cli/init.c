#include "agent/cli/command.h"
#include "agent/cli/job_set.h"
#include "agent/cli/output.h"
#include "agent/cli/url_password.h"
#include "agent/database/table_patterns.h"
#include "agent/job/load.h"
#include "agent/net/redact.h"
#include "agent/run/init/job_text.h"
#include "agent/run/init/stems.h"
#include "agent/run/inquiry.h"
#include "agent/run/table_jobs.h"

#include <errno.h>
#include <unistd.h>

#define ORIGIN "agent init"
#define DEFAULT_FOLDER "jobs"
#define DEFAULT_VARIABLE "DB_PASSWORD"

typedef struct {
    const Arguments *arguments;
    const char *folder;
    Site *site;
    Draft *source;
    Job *job; /* Of all the tables. */
    char *warehouse_dir;
    const char *variable; /* That stands for a password which the URL held. */
    Inquiry inquiry;
} Init;

static void init_clear(Init *self)
{
    inquiry_clear(&self->inquiry);
    g_free(self->warehouse_dir);
    g_clear_pointer(&self->job, job_free);
    g_clear_pointer(&self->source, node_free);
    g_clear_pointer(&self->site, site_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Init, init_clear)

static Draft *draft_source(const Init *self, const char *url, const char *password_file)
{
    const Arguments *arguments = self->arguments;
    const char *variable = self->variable ? self->variable : arguments->password_env;
    Draft *draft = draft_new(ORIGIN);
    draft_set(draft, arguments->username || variable || password_file ? "source.url" : "source", url, ORIGIN);
    draft_set(draft, "source.username", arguments->username, "--username");
    draft_set(draft, "source.password-env", variable, "--password-env");
    draft_set(draft, "source.password-file", password_file, "--password-file");
    return draft;
}

static bool take_password(Init *self, const char *url, const char *password, GError **error)
{
    if (redact_find(url))
        return fail(error, ERROR_FATAL,
                    "the URL holds a secret besides the password, and a job file must not\n"
                    "hint: make it a source in the site file, with ${NAME} for the secret, and give init its name");
    if (!password)
        return true;
    if (self->arguments->password_file)
        return fail(error, ERROR_FATAL, "the URL holds a password, and so does --password-file\nhint: give one");
    self->variable = self->arguments->password_env ? self->arguments->password_env : DEFAULT_VARIABLE;
    return setenv(self->variable, password, true) == 0 ||
           fail(error, ERROR_FATAL, "--password-env needs the name of a variable");
}

/* Two databases often have a table of one name. */
static char *default_warehouse(const char *url)
{
    g_autoptr(Address) address = address_parse(url, NULL);
    g_autofree char *file = address && address->sqlite_path ? g_path_get_basename(address->sqlite_path) : NULL;
    if (file && strrchr(file + 1, '.'))
        *strrchr(file, '.') = '\0';
    const char *name = file ? file : address && address->database && *address->database ? address->database : NULL;
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, url, -1);
    g_autofree char *stem = name ? stem_of(name) : g_strdup_printf("source_%.8s", digest);
    return g_strconcat("landing/", stem, NULL);
}

/* Checks the arguments as the keys of one job for all the tables. */
static bool load(Init *self, GError **error)
{
    const Arguments *arguments = self->arguments;
    g_autofree char *password = NULL;
    g_autofree char *url = url_take_password(arguments->operands[0], &password);
    if (!take_password(self, url, password, error))
        return false;
    self->site = load_site(arguments);
    if (!self->site)
        return false;

    g_autoptr(Draft) draft = draft_source(self, url, arguments->password_file);
    if (!arguments->operands[1])
        draft_add_item(draft, "tables", "*", ORIGIN);
    for (char **pattern = arguments->operands + 1; *pattern; pattern++)
        draft_add_item(draft, "tables", *pattern, ORIGIN);
    g_autofree char *hive_table = arguments->hive_database ? g_strconcat(arguments->hive_database, ".*", NULL) : NULL;
    draft_set(draft, "hive-table", hive_table, "--hive-database");
    draft_set(draft, "warehouse-dir", arguments->warehouse_dir ? arguments->warehouse_dir : "landing",
              "--warehouse-dir");
    draft_set(draft, "format", "parquet", ORIGIN);
    draft_set(draft, "delete-target", "true", ORIGIN);
    self->job = load_draft(draft, self->site);
    if (!self->job)
        return false;

    /* Loading has made local paths absolute. A name of the site's stays one. */
    const SourceSettings *source = self->job->source;
    self->source = draft_source(self, strchr(url, ':') ? source->url : url,
                                arguments->password_file ? source->login.password_file : NULL);
    self->warehouse_dir =
        arguments->warehouse_dir || hive_table ? g_strdup(arguments->warehouse_dir) : default_warehouse(source->url);
    return true;
}

static bool create_file(const char *path, const char *text, GError **error)
{
    FILE *file = fopen(path, "wxe");
    const bool is_written = file && fputs(text, file) >= 0;
    if (file && fclose(file) == 0 && is_written)
        return true;
    const int cause = errno;
    if (file)
        unlink(path);
    return fail(error, cause == EEXIST ? ERROR_EXISTS : ERROR_FATAL, "cannot write '%s': %s", path, g_strerror(cause));
}

static bool write_job(const Init *self, const Table *table, const char *stem, const char *path, GError **error)
{
    g_autofree char *name = table_job_spell(table);
    const char *database = self->arguments->hive_database;
    g_autofree char *hive_table = database ? g_strjoin(".", database, stem, NULL) : NULL;
    g_autofree char *target_dir = self->warehouse_dir ? g_build_path("/", self->warehouse_dir, stem, NULL) : NULL;
    const JobOutline outline = {self->source, name, names_of(table->primary_key), target_dir, hive_table};
    g_autoptr(Job) job = job_outline_load(&outline, self->site, error);
    g_auto(Advice) advice = {0};
    if (!job || !advice_find(&advice, job, table, self->inquiry.connection, error))
        return false;
    g_autofree char *text = job_text(&outline, &advice);
    return create_file(path, text, error);
}

/* Returns whether the table has a file now. */
static bool serve_table(const Init *self, const Table *table, const char *stem)
{
    g_autofree char *name = g_strconcat(stem, ".yaml", NULL);
    g_autofree char *path = g_build_filename(self->folder, name, NULL);
    g_autoptr(GError) error = NULL;
    const bool is_written = write_job(self, table, stem, path, &error);
    const bool exists = error_is(error, ERROR_EXISTS);
    if (!is_written && !exists)
        output_job_message(stem, "failed", error->message);
    if (self->arguments->given & FLAG_JSON)
        output_json(json_pack("{so so ss so*}", "job", output_json_name(stem), "file", output_json_name(path), "status",
                              is_written ? "written"
                              : exists   ? "kept"
                                         : "failed",
                              "error", output_json_string(is_written || exists ? NULL : error->message)));
    else if (is_written || exists)
        output_result("%s: %s", path, is_written ? "written" : "exists, and is left as it is");
    return is_written || exists;
}

static bool serve_tables(Init *self, GError **error)
{
    g_autoptr(GPtrArray) tables = tables_match(self->job, (Crew){&self->inquiry.connection, 1}, error);
    if (!tables)
        return false;
    if (g_mkdir_with_parents(self->folder, 0777) != 0)
        return fail(error, ERROR_FATAL, "cannot make '%s': %s", self->folder, g_strerror(errno));
    bool names_schema = false;
    for (unsigned i = 0; i < self->job->tables_count; i++)
        names_schema |= strchr(self->job->tables[i], '.') != NULL;
    g_autoptr(GPtrArray) stems = stems_choose(tables, names_schema);
    bool all_served = true;
    for (unsigned i = 0; i < tables->len; i++)
        all_served &= serve_table(self, tables->pdata[i], stems->pdata[i]);
    if (self->variable)
        output_message("note: the password is in no file: export it as %s before a run", self->variable);
    return all_served;
}

static ExitStatus init(const Arguments *arguments)
{
    if (!arguments_check_no_dry_run(arguments))
        return EXIT_USAGE;
    g_autoptr(Cancel) never = cancel_new(NULL);
    g_auto(Init) self = {.arguments = arguments, .folder = arguments->output ? arguments->output : DEFAULT_FOLDER};
    g_autoptr(GError) error = NULL;
    const bool is_loaded = load(&self, &error);
    if (is_loaded && inquiry_open(&self.inquiry, self.job->source, self.site, never, &error) &&
        serve_tables(&self, &error))
        return EXIT_DONE;
    if (error)
        output_message(ORIGIN ": %s", error->message);
    return is_loaded ? EXIT_JOB_FAILED : EXIT_USAGE;
}

const Command init_command = {
    .name = "init",
    .operands = "URL [TABLE...]",
    .summary = "Write a job file for each table of a database",
    .flags = FLAGS_OF_JOB_FILES | FLAG_OUTPUT | FLAG_USERNAME | FLAG_PASSWORD_ENV | FLAG_PASSWORD_FILE |
             FLAG_HIVE_DATABASE | FLAG_WAREHOUSE_DIR,
    .run = init,
};
