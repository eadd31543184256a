#include "agent/run/hive_target.h"

#include "agent/hive/fit.h"
#include "agent/hive/folder.h"
#include "agent/net/url.h"
#include "agent/run/hive_target/private.h"

/* After a longer import the table may have changed, and a firewall may have silently dropped the connection. */
#define FRESH_MICROS ((int64_t)30 * G_USEC_PER_SEC)
#define LOADS_FOLDER "agent-loads"

static HiveTarget *target_new(const Job *job, const Site *site, GError **error)
{
    if (!site->hive || !site->hive->url) {
        g_set_error(error, AGENT_ERROR, ERROR_FATAL,
                    "'%s' needs a Hive server, and no site file names one\n"
                    "hint: set $HIVE_CONF_DIR, or add  hive: {url: \"jdbc:hive2://HOST:10000\"}  to agent.yaml",
                    job_is_export(job) ? "export-hive-table" : "hive-table");
        return NULL;
    }
    g_autoptr(HiveTarget) self = g_new0(HiveTarget, 1);
    self->job = job;
    self->site = site;
    self->line = g_new0(HiveLine, 1);
    self->line->url = hive_url_parse(site->hive->url, error);
    if (!self->line->url) {
        g_autofree char *place = site_locate(site, "hive.url");
        g_prefix_error(error, "%s: ", place);
        return NULL;
    }
    const char *name = job_is_export(job) ? job->export_hive_table : job->hive_table;
    return hive_name_parse(name, self->line->url->database, &self->name, error) ? g_steal_pointer(&self) : NULL;
}

bool hive_target_check_job(const Job *job, const Site *site, GError **error)
{
    g_autoptr(HiveTarget) target = target_new(job, site, error);
    TextStyle style = text_style_default(true);
    job_apply_text_settings(job, &style);
    return target && text_style_check(&style, error);
}

bool hive_target_failed_to(const HiveTarget *self, const char *action, GError **error)
{
    g_prefix_error(error, "cannot %s Hive table %s.%s: ", action, self->name.database, self->name.table);
    return false;
}

static bool look_up(HiveTarget *self, GError **error)
{
    g_clear_pointer(&self->entry.table, hive_table_free);
    g_clear_pointer(&self->doomed, hive_table_free);
    self->looked_up_at = g_get_monotonic_time();
    if (!hive_catalog_look_up(self->session, &self->name, &self->entry, error))
        return hive_target_failed_to(self, "look up", error);
    /* A view stays in the entry, and so is refused. */
    if (self->job->hive_recreate && self->entry.table && !hive_table_special_kind(self->entry.table))
        self->doomed = g_steal_pointer(&self->entry.table);
    return true;
}

static bool connect_and_look_up(HiveTarget *self, Cancel *cancel, GError **error)
{
    g_clear_pointer(&self->session, hive_session_free);
    self->session = hive_session_open(&self->line->login, cancel, error);
    return self->session && look_up(self, error);
}

/* Whatever goes wrong here is left to a new session. */
static bool look_up_in_spare_session(HiveTarget *self, Cancel *cancel)
{
    HiveLine *spare = hive_line_take(self->site, FRESH_MICROS);
    if (!spare)
        return false;
    self->session = g_steal_pointer(&spare->spare_session);
    hive_session_set_cancel(self->session, cancel);
    const bool works = look_up(self, NULL);
    if (!works)
        g_clear_pointer(&self->session, hive_session_free);
    hive_line_free(works ? self->line : spare);
    self->line = works ? spare : self->line;
    return works;
}

static const char *choose_user(const Site *site, const HiveUrl *url)
{
    const char *const choices[] = {site->hive->login.username, hive_url_option(url, "user")};
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++)
        if (choices[i] && *choices[i])
            return choices[i];
    return site_user(site);
}

HiveTarget *hive_target_open(const Job *job, const Site *site, const char *password, Cancel *cancel, GError **error)
{
    g_autoptr(HiveTarget) self = target_new(job, site, error);
    if (!self)
        return NULL;
    HiveLine *line = self->line;
    line->password = g_strdup(password ? password : hive_url_option(line->url, "password"));
    line->login = (HiveLogin){line->url, choose_user(site, line->url), line->password, site_proxy_user(site),
                              site->kerberos_login};
    if (!look_up_in_spare_session(self, cancel) && !connect_and_look_up(self, cancel, error))
        return NULL;
    if (job_is_export(job))
        return g_steal_pointer(&self);
    self->by_insert =
        self->entry.table ? hive_table_needs_insert(self->entry.table) : job->hive_storage == HIVE_STORAGE_ORC;
    if (self->entry.table && !hive_table_layout(self->entry.table, self->by_insert, &(FileLayout){0}, error)) {
        hive_target_failed_to(self, "write to", error);
        return NULL;
    }
    return g_steal_pointer(&self);
}

char *hive_target_folder(HiveTarget *self, GError **error)
{
    if (self->by_insert)
        return g_strdup_printf(LOADS_FOLDER "/%s.%s", self->name.database, self->name.table);
    if (self->entry.table)
        return g_strdup(self->entry.table->location);
    if (self->doomed && !hive_table_needs_insert(self->doomed))
        return g_strdup(self->doomed->location);
    char *folder = hive_catalog_default_folder(self->session, &self->name, self->entry.database_exists, error);
    if (!folder)
        hive_target_failed_to(self, "place", error);
    return folder;
}

const HiveTable *hive_target_table(const HiveTarget *self)
{
    return self->entry.table;
}

bool hive_target_will_drop(const HiveTarget *self)
{
    return self->doomed != NULL;
}

const HiveName *hive_target_name(const HiveTarget *self)
{
    return &self->name;
}

char *hive_target_full_name(const HiveTarget *self)
{
    return g_strdup_printf("%s.%s", self->name.database, self->name.table);
}

HiveSession *hive_target_session(const HiveTarget *self)
{
    return self->session;
}

const HiveLogin *hive_target_login(const HiveTarget *self)
{
    return &self->line->login;
}

void hive_target_allow_remaking(HiveTarget *self)
{
    self->may_remake = true;
}

bool hive_target_existing_layout(const HiveTarget *self, FileLayout *layout)
{
    return self->entry.table && hive_table_layout(self->entry.table, self->by_insert, layout, NULL);
}

bool hive_target_needs_int96(const HiveTarget *self)
{
    return hive_session_server(self->session)->major_version < 4;
}

void hive_target_follow_partitions(HiveTarget *self, HivePartitions *partitions)
{
    self->partitions = partitions;
}

/* A table may call our cluster by another of its names. */
static void adopt_table_spelling(HiveTarget *self)
{
    const HiveTable *table = self->entry.table;
    if (!table || !path_is_url(table->location) || hive_folder_equal(table->location, self->folder))
        return;
    g_autoptr(Location) location = location_open(table->location, self->site, NULL);
    g_autofree char *as_ours = location ? location_hadoop_url(location, NULL) : NULL;
    if (g_strcmp0(as_ours, self->folder) == 0) {
        g_free(self->folder);
        self->folder = g_strdup(table->location);
    }
}

bool hive_target_set_folder(HiveTarget *self, const Location *target, GError **error)
{
    g_free(self->folder);
    self->folder = location_hadoop_url(target, error);
    if (self->folder)
        adopt_table_spelling(self);
    return self->folder != NULL;
}

static bool is_closed_to_us(const HiveTarget *self)
{
    g_autoptr(Location) location = location_open(self->entry.table->location, self->site, NULL);
    g_autoptr(GError) cause = NULL;
    return location && !storage_check_writable(location->storage, location->path, &cause) &&
           error_is(cause, ERROR_FATAL);
}

bool hive_target_place(HiveTarget *self, const Location *target, GError **error)
{
    if (!self->entry.table)
        return true;
    if (!hive_target_set_folder(self, target, error))
        return false;
    if (!hive_folder_equal(self->entry.table->location, self->folder))
        self->by_insert = self->by_insert || is_closed_to_us(self);
    else if (self->by_insert)
        return fail(error, ERROR_FATAL,
                    "only Hive can write the files of table %s.%s, and the job's folder is the table's\n"
                    "hint: leave out 'target-dir' and 'warehouse-dir', or name another folder to fill it from",
                    self->name.database, self->name.table);
    return hive_table_layout(self->entry.table, self->by_insert, &(FileLayout){0}, error) ||
           hive_target_failed_to(self, "write to", error);
}

bool hive_target_explain_refusal(const HiveTarget *self, GError **error)
{
    if (self->job->target_dir || self->job->warehouse_dir || !error || !strstr((*error)->message, "Permission denied"))
        return false;
    g_autoptr(GError) cause = g_steal_pointer(error);
    const char *use =
        self->by_insert || self->entry.table ? "Hive then fills the table from there" : "the table is made over it";
    return fail(
        error, cause->code,
        "%.*s\nhint: have the folder opened to this user, or set 'target-dir' to one that the job may write: %s",
        (int)strcspn(cause->message, "\n"), cause->message, use);
}

bool hive_target_takes_inserts(const HiveTarget *self)
{
    return self->by_insert;
}

bool hive_target_look_again(HiveTarget *self, GError **error)
{
    return connect_and_look_up(self, NULL, error);
}

bool hive_target_is_fresh(const HiveTarget *self)
{
    return g_get_monotonic_time() - self->looked_up_at < FRESH_MICROS;
}

bool hive_target_execute(HiveTarget *self, char *sql, const char *action, GError **error)
{
    if (self->unsent) {
        g_ptr_array_add(self->unsent, sql);
        return true;
    }
    g_autofree char *owned = sql;
    return hive_session_execute(self->session, owned, error) || hive_target_failed_to(self, action, error);
}

void hive_target_free(HiveTarget *self)
{
    g_free(self->insert);
    /* A failed INSERT may still be running, until its session is closed. */
    if (self->is_declared && !self->by_insert && self->session)
        hive_line_park(g_steal_pointer(&self->line), g_steal_pointer(&self->session), self->site);
    g_clear_pointer(&self->session, hive_session_free);
    g_clear_pointer(&self->entry.table, hive_table_free);
    g_clear_pointer(&self->doomed, hive_table_free);
    g_clear_pointer(&self->schema, schema_unref);
    g_clear_pointer(&self->line, hive_line_free);
    hive_name_release(&self->name);
    g_free(self->folder);
    g_free(self);
}
