#include "agent/cli/sqoop/saved_job.h"

#include "agent/cli/job_set.h"
#include "agent/cli/output.h"
#include "agent/cli/sqoop/launch.h"
#include "agent/cli/sqoop/log.h"
#include "agent/cli/sqoop/tool.h"
#include "agent/cli/sqoop/translate.h"
#include "agent/cli/url_password.h"
#include "agent/job/document.h"
#include "agent/job/problems.h"
#include "agent/net/redact.h"
#include "agent/run/job_store.h"

#include <jansson.h>

#define FLAGS_COMMENT "# sqoop: "
#define PASSWORD_FLAGS "password P password-file"

static void set_flag(Flags *self, const char *name, const char *value)
{
    g_hash_table_insert(self->values, (char *)name, g_strdup(value));
}

static bool check_no_secret(const char *url, GError **error)
{
    return !redact_find(url) || fail(error, ERROR_FATAL,
                                     "--connect holds a secret besides the password, and a saved job must not\n"
                                     "hint: take it out, then put it in the job file's URL as ${NAME}");
}

/* A password becomes -P, as with Sqoop. */
static bool take_out_password(Flags *flags, GError **error)
{
    g_autofree char *in_url = NULL;
    if (flags_get(flags, "connect")) {
        g_autofree char *given = connection_url(flags, error);
        g_autofree char *url = given ? url_take_password(given, &in_url) : NULL;
        if (!url || !check_no_secret(url, error))
            return false;
        set_flag(flags, "connect", url);
        g_hash_table_remove(flags->values, "connection-param-file");
    }
    const char *password = flags_get(flags, "password") ? flags_get(flags, "password") : in_url;
    if (password && *password && !flags_get(flags, "password-file")) {
        log_warning("the password is not saved: each run takes it from $" PASSWORD_VARIABLE ", or asks for it. "
                    "For unattended runs, use --password-file");
        set_flag(flags, "P", "");
    }
    g_hash_table_remove(flags->values, "password");
    return true;
}

static void add_word(json_t *words, const char *word)
{
    json_array_append_new(words, output_json_name(word));
}

/* A command line that gives these flags. */
static char *spell_flags(const Flags *flags)
{
    json_auto_t *words = json_pack("[s]", flags->tool->name);
    GHashTableIter next;
    g_hash_table_iter_init(&next, flags->properties);
    for (void *name, *value; g_hash_table_iter_next(&next, &name, &value);) {
        g_autofree char *word = g_strconcat("-D", name, "=", value, NULL);
        if (!redact_find(word) && !strstr(name, "sqoop.metastore."))
            add_word(words, word);
    }
    for (unsigned i = 0; i < flags->conf_files->len; i++) {
        g_autofree char *path = g_canonicalize_filename(flags->conf_files->pdata[i], NULL);
        add_word(words, "-conf");
        add_word(words, path);
    }
    g_autoptr(GPtrArray) specs = flags_of_tool(flags->tool);
    for (unsigned i = 0; i < specs->len; i++) {
        const FlagSpec *spec = specs->pdata[i];
        const char *value = flags_get(flags, spec->name);
        g_autofree char *word = g_strconcat("--", spec->name, spec->value ? "=" : NULL, value, NULL);
        if (value && !g_regex_match_simple("^(config|dry-run|print-job)$", spec->name, 0, 0))
            add_word(words, word);
    }
    if (flags->extra)
        add_word(words, "--");
    for (char **word = flags->extra; word && *word; word++)
        add_word(words, *word);
    return json_dumps(words, JSON_ENSURE_ASCII);
}

static Draft *translate(const Flags *flags, const Site *site, GError **error)
{
    g_autoptr(Draft) draft = draft_new(flags->tool->name);
    const bool done = flags->tool->translate(flags, draft, error) && launch_settle(flags, draft, site, error);
    return done ? g_steal_pointer(&draft) : NULL;
}

char *saved_job_text(Flags *flags, const char *name, const Location *store, const Site *site, GError **error)
{
    if (!take_out_password(flags, error))
        return NULL;
    g_autofree char *words = spell_flags(flags);
    if (!flags->tool->translate)
        return g_strconcat("# Only 'job --exec' runs this.\n" FLAGS_COMMENT, words, "\n", NULL);
    g_autoptr(Draft) draft = translate(flags, site, error);
    const Node *url = draft ? draft_find(draft, "source.url") : NULL; /* -D may have replaced it. */
    if (!draft || (url && url->text && !check_no_secret(url->text, error)))
        return NULL;
    draft_set(draft, "name", name, "--create");
    if (draft_find(draft, "incremental")) {
        const Node *from = draft_find(draft, "incremental.from");
        if (from)
            draft_set(draft, "incremental.last-value", from->text, "--last-value");
        draft_remove(draft, "incremental.from");
        draft_set(draft, "incremental.state-dir", store->url, "--meta-connect");
    }
    g_autoptr(Job) job = load_draft(draft, site);
    g_autofree char *yaml = job ? draft_to_yaml(draft) : NULL;
    return yaml ? g_strconcat(yaml, "\n# The flags of 'job --create'. The keys above decide what runs.\n" FLAGS_COMMENT,
                              words, "\n", NULL)
                : NULL;
}

static Flags *parse_comment(const char *comment, GError **error)
{
    json_auto_t *list = json_loads(comment, JSON_DISABLE_EOF_CHECK, NULL);
    g_autoptr(GPtrArray) words = g_ptr_array_new_null_terminated(1, NULL, true);
    for (size_t i = 0; json_is_string(json_array_get(list, i)); i++)
        g_ptr_array_add(words, (char *)json_string_value(json_array_get(list, i)));
    if (words->len > 0 && words->len == json_array_size(list))
        return flags_parse((char **)words->pdata, error);
    fail(error, ERROR_FATAL, "the line '" FLAGS_COMMENT "...' is damaged\nhint: remove it, or create the job again");
    return NULL;
}

static bool read_draft(SavedJob *self, GBytes *content, GError **error)
{
    Problems problems = {0};
    g_autoptr(GPtrArray) errors = errors_new();
    g_autoptr(GPtrArray) documents = documents_parse(content, self->url, &problems);
    problems_hand_over(&problems, errors);
    if (errors->len > 0) {
        g_propagate_error(error, g_ptr_array_steal_index(errors, 0));
        return false;
    }
    if (documents->len != 1 || ((const Node *)documents->pdata[0])->kind != NODE_MAPPING)
        return fail(error, ERROR_FATAL, "%s:1: a saved job's file holds one job\nhint: run it with 'agent run'",
                    self->url);
    self->draft = g_ptr_array_steal_index(documents, 0);
    return true;
}

bool saved_job_read(SavedJob *self, const Location *store, const char *name, GError **error)
{
    *self = (SavedJob){.url = job_store_url(store, name)};
    g_autoptr(GBytes) content = job_store_read(store, name, error);
    if (!content)
        return false;
    g_autofree char *text = g_strndup(g_bytes_get_data(content, NULL), g_bytes_get_size(content));
    const char *comment = text ? g_strrstr(text, "\n" FLAGS_COMMENT) : NULL;
    self->has_flags = comment != NULL;
    self->flags = parse_comment(comment ? comment + strlen("\n" FLAGS_COMMENT) : "[\"import\"]", error);
    if (!self->flags)
        g_prefix_error(error, "%s: ", self->url);
    return self->flags && (!self->flags->tool->translate || read_draft(self, content, error));
}

void saved_job_clear(SavedJob *self)
{
    g_clear_pointer(&self->flags, flags_free);
    g_clear_pointer(&self->draft, node_free);
    g_free(self->url);
}

void flags_inherit_generic(Flags *self, const Flags *other)
{
    GHashTableIter next;
    g_hash_table_iter_init(&next, other->properties);
    for (void *name, *value; g_hash_table_iter_next(&next, &name, &value);)
        if (!g_hash_table_contains(self->properties, name) && !g_str_has_prefix(name, "sqoop.metastore."))
            g_hash_table_insert(self->properties, g_strdup(name), g_strdup(value));
    for (unsigned i = 0; i < other->conf_files->len; i++)
        g_ptr_array_insert(self->conf_files, (int)i, g_strdup(other->conf_files->pdata[i]));
}

static void inherit(Flags *self, const Flags *saved)
{
    const bool has_password = flags_any(self, PASSWORD_FLAGS);
    GHashTableIter next;
    g_hash_table_iter_init(&next, saved->values);
    for (void *name, *value; g_hash_table_iter_next(&next, &name, &value);)
        if (!flags_get(self, name) && !(has_password && (g_str_equal(name, "P") || g_str_equal(name, "password-file"))))
            set_flag(self, name, value);
    if (!self->extra || !*self->extra) {
        g_strfreev(self->extra);
        self->extra = g_strdupv(saved->extra);
    }
    flags_inherit_generic(self, saved);
    if (!has_password && flags_get(self, "P") && g_getenv(PASSWORD_VARIABLE)) {
        g_hash_table_remove(self->values, "P");
        set_flag(self, "password", g_getenv(PASSWORD_VARIABLE));
    }
}

static bool is_mapping_or_absent(const Node *node)
{
    return !node || node->kind == NODE_MAPPING;
}

static void apply_changes(Node *job, const Node *before, const Node *after);

static void apply_change(Node *job, const char *key, const Node *old, const Node *new)
{
    Node *own = node_get(job, key);
    if (old && new &&node_equal(old, new))
        return;
    if (own && own->kind == NODE_MAPPING && is_mapping_or_absent(old) && is_mapping_or_absent(new)) {
        apply_changes(own, old, new);
        if (own->children->len == 0)
            g_ptr_array_remove(job->children, own);
        return;
    }
    g_ptr_array_remove(job->children, own);
    if (new)
        node_add(job, key, node_copy(new));
}

/* So that what was edited in the file stays, unless an override speaks of it. Either may be NULL. */
static void apply_changes(Node *job, const Node *before, const Node *after)
{
    for (unsigned i = 0; before && i < before->children->len; i++)
        if (!node_get(after, node_child(before, i)->key))
            apply_change(job, node_child(before, i)->key, node_child(before, i), NULL);
    for (unsigned i = 0; after && i < after->children->len; i++)
        apply_change(job, node_child(after, i)->key, node_get(before, node_child(after, i)->key), node_child(after, i));
}

bool saved_job_override(SavedJob *self, Flags *overrides, const Site *site, GError **error)
{
    const bool changes_keys = g_hash_table_size(overrides->values) > 0 ||
                              g_hash_table_size(overrides->properties) > 0 || (overrides->extra && *overrides->extra);
    if (changes_keys && !self->has_flags)
        return fail(error, ERROR_FATAL, "%s was not made by 'job --create', so flags cannot change it\nhint: edit it",
                    self->url);
    /* The saved one is only where the first run starts. */
    g_hash_table_remove(self->flags->values, "last-value");
    inherit(overrides, self->flags);
    if (!changes_keys || !self->draft)
        return true;
    g_autoptr(Draft) before = translate(self->flags, site, error);
    g_autoptr(Draft) after = before ? translate(overrides, site, error) : NULL;
    if (!after)
        return false;
    draft_remove(before, "name");
    draft_remove(after, "name");
    apply_changes(self->draft, before, after);
    if (draft_find(after, "incremental.from"))
        draft_remove(self->draft, "incremental.last-value");
    return true;
}
