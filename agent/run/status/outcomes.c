/* A folder for each job holds up to two files for each name: its last success and its last failure. A file is only ever
 * replaced whole, so runs need no lock. */
#include "agent/run/status/outcomes.h"

#include "agent/net/redact.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <jansson.h>
#include <stdlib.h>

#define SUCCESS_SUFFIX "-success.json"
#define FAILURE_SUFFIX "-failure.json"

struct Outcomes {
    const Job *job;
    char *folder;
    GHashTable *successes, *failures; /* From a name's digest to its newest Outcome. */
    bool tables_were_listed;
};

static void outcome_free(void *data)
{
    Outcome *self = data;
    g_date_time_unref(self->time);
    g_free(self->error);
    g_free(self->target);
    g_free(self);
}

static char *digest(const char *text, size_t size)
{
    g_autofree char *whole = g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)text, size);
    return g_strndup(whole, 32);
}

static void add_part(GString *key, const char *text)
{
    g_string_append_len(key, text, (gssize)strlen(text) + 1);
}

static void add_file(GString *key, const char *path)
{
    g_autofree char *real = path ? realpath(path, NULL) : NULL;
    add_part(key, real ? real : "");
}

static char *job_key(const Job *job, const char *site_file, GHashTable *variables)
{
    g_autoptr(GString) key = g_string_new(NULL);
    add_file(key, job_file(job));
    add_file(key, site_file);
    add_part(key, job->name);
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(variables), (GCompareFunc)strcmp);
    for (const GList *name = names; name; name = name->next) {
        add_part(key, name->data);
        add_part(key, g_hash_table_lookup(variables, name->data));
    }
    return digest(key->str, key->len);
}

static void load_file(Outcomes *self, const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    json_auto_t *json = json_load_file(path, 0, NULL);
    const char *time_text = NULL;
    const char *error = NULL;
    const char *target = NULL;
    int published = false;
    if (json_unpack(json, "{ss s?s s?s sb}", "time", &time_text, "error", &error, "target", &target, "published",
                    &published) != 0)
        return;
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(time_text, NULL);
    g_autofree char *key = g_strndup(name, strcspn(name, "-"));
    GHashTable *table = error ? self->failures : self->successes;
    const Outcome *known = g_hash_table_lookup(table, key);
    if (!time || (known && g_date_time_compare(known->time, time) > 0))
        return;
    Outcome *outcome = g_new(Outcome, 1);
    *outcome = (Outcome){g_steal_pointer(&time), g_strdup(error), g_strdup(target), published};
    g_hash_table_replace(table, g_steal_pointer(&key), outcome);
}

static void load_folder(Outcomes *self, const char *folder)
{
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name; files && (name = g_dir_read_name(files));)
        if (g_str_has_suffix(name, ".json"))
            load_file(self, folder, name);
}

static void load_services(Outcomes *self, const char *key)
{
    g_autoptr(GDir) users = g_dir_open("/var/lib/" SERVICE_STATE_FOLDER, 0, NULL);
    for (const char *user; users && (user = g_dir_read_name(users));) {
        g_autofree char *folder = g_build_filename("/var/lib", SERVICE_STATE_FOLDER, user, key, NULL);
        load_folder(self, folder);
    }
}

static gboolean is_superseded(void *key, void *failure, void *successes)
{
    const Outcome *success = g_hash_table_lookup(successes, key);
    return success && g_date_time_compare(success->time, ((const Outcome *)failure)->time) > 0;
}

Outcomes *outcomes_load(const Job *job, const char *site_file, GHashTable *variables)
{
    g_autofree char *key = job_key(job, site_file, variables);
    const char *given = g_getenv("STATE_DIRECTORY");
    Outcomes *self = g_new(Outcomes, 1);
    *self = (Outcomes){
        .job = job,
        .folder = given && *given ? g_build_filename(given, key, NULL)
                                  : g_build_filename(g_get_user_state_dir(), "agent", key, NULL),
        .successes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, outcome_free),
        .failures = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, outcome_free),
    };
    load_folder(self, self->folder);
    if (!given || !*given)
        load_services(self, key);
    g_hash_table_foreach_remove(self->failures, is_superseded, self->successes);
    return self;
}

static const Outcome *look_up(GHashTable *table, const char *name)
{
    g_autofree char *key = digest(name, strlen(name));
    return g_hash_table_lookup(table, key);
}

const Outcome *outcomes_last_success(const Outcomes *self, const char *name)
{
    return look_up(self->successes, name);
}

const Outcome *outcomes_failure(const Outcomes *self, const char *name)
{
    return look_up(self->failures, name);
}

bool outcomes_have_failure(const Outcomes *self)
{
    return g_hash_table_size(self->failures) > 0;
}

static json_t *any_string(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_string(valid) : NULL;
}

static bool save(const Outcomes *self, const Report *report, GError **error)
{
    g_autofree char *key = digest(report->job, strlen(report->job));
    g_autofree char *success = g_strconcat(self->folder, "/", key, SUCCESS_SUFFIX, NULL);
    g_autofree char *failure = g_strconcat(self->folder, "/", key, FAILURE_SUFFIX, NULL);
    if (!report->error)
        g_unlink(failure);
    if (g_mkdir_with_parents(self->folder, 0700) != 0)
        return fail(error, ERROR_FATAL, "cannot make '%s': %s", self->folder, g_strerror(errno));

    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format_iso8601(now);
    g_autofree char *message = report->error ? redact(report->error->message) : NULL;
    json_auto_t *json =
        json_pack("{so ss so* so* sb}", "job", any_string(report->job), "time", time, "error", any_string(message),
                  "target", any_string(report->target), "published", report->published);
    g_autofree char *text = json_dumps(json, 0);
    return g_file_set_contents_full(report->error ? failure : success, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600,
                                    error);
}

bool outcomes_save(Outcomes *self, const Report *report, GError **error)
{
    /* A `tables` job fails under its own name when it cannot list them. */
    if (!self->tables_were_listed && !g_str_equal(report->job, self->job->name)) {
        g_autoptr(Report) listing = report_new(self->job->name);
        self->tables_were_listed = true;
        save(self, listing, NULL);
    }
    return error_is(report->error, ERROR_LOCKED) || save(self, report, report->error ? error : NULL) || !report->error;
}

void outcomes_free(Outcomes *self)
{
    g_free(self->folder);
    g_hash_table_unref(self->successes);
    g_hash_table_unref(self->failures);
    g_free(self);
}
