#include "agent/cli/sqoop/show.h"

#include "agent/cli/sqoop/lines.h"
#include "agent/cli/sqoop/tool.h"
#include "agent/cli/sqoop/translate.h"

/* For a flag that has no key of its own. */
#define OWN_FLAG "agent.flag."
#define OTHER_KEYS                                                                                                     \
    "^(codegen\\.(auto\\.compile\\.dir|(in|out)put\\.delimiters\\.(field|record|enclose|escape|enclose\\.required))|"  \
    "db\\.password|tool\\.arguments\\.\\d+|(accumulo|db\\.connect\\.params|map\\.column\\.(hive|java)|agent\\.flag)"   \
    "\\..+)$"
#define LOG_LINE "^(\\d\\d/\\d\\d/\\d\\d|\\d{4}-\\d\\d-\\d\\d) [\\d:,]+ [A-Z]+ "

static const struct {
    const char *key, *flag, *unset;
} keys[] = {
#define KEY(key, flag, unset) {key, flag, unset},
#define IGNORED(key) {key, NULL, NULL},
#include "agent/cli/sqoop/show_keys.def"
};

/* A NULL flag marks the default. */
static const struct {
    const char *key, *choice, *flag, *value;
} choices[] = {
    {"hdfs.file.format", "TextFile", NULL, NULL},
    {"hdfs.file.format", "SequenceFile", "as-sequencefile", ""},
    {"hdfs.file.format", "AvroDataFile", "as-avrodatafile", ""},
    {"hdfs.file.format", "ParquetFile", "as-parquetfile", ""},
    {"incremental.mode", "None", NULL, NULL},
    {"incremental.mode", "AppendRows", "incremental", "append"},
    {"incremental.mode", "DateLastModified", "incremental", "lastmodified"},
    {"export.new.update", "UpdateOnly", NULL, NULL},
    {"export.new.update", "AllowInsert", "update-mode", "allowinsert"},
};

static void print_flag(const FlagSpec *spec, const char *value)
{
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++) {
        if (g_strcmp0(choices[i].flag, spec->name) == 0 && g_str_equal(choices[i].value, value)) {
            printf("%s = %s\n", choices[i].key, choices[i].choice);
            return;
        }
    }
    size_t i = 0;
    while (i < G_N_ELEMENTS(keys) && g_strcmp0(keys[i].flag, spec->name) != 0)
        i++;
    const bool has_key = i < G_N_ELEMENTS(keys);
    printf("%s%s = %s\n", has_key ? keys[i].key : OWN_FLAG, has_key ? "" : spec->name, spec->value ? value : "true");
}

void show_print(const char *name, const Flags *flags, const char *last_value, const char *file)
{
    printf("Job: %s\nTool: %s\nOptions:\n----------------------------\nagent.job.file = %s\n", name, flags->tool->name,
           file);
    if (last_value)
        printf("incremental.last.value = %s\n", last_value);
    g_autoptr(GPtrArray) specs = flags_of_tool(flags->tool);
    for (unsigned i = 0; i < specs->len; i++) {
        const FlagSpec *spec = specs->pdata[i];
        if (flags_get(flags, spec->name) && !g_str_equal(spec->name, "last-value"))
            print_flag(spec, flags_get(flags, spec->name));
    }
    for (size_t i = 0; flags->extra && flags->extra[i]; i++)
        printf("tool.arguments.%zu = %s\n", i, flags->extra[i]);
}

typedef struct {
    const Tool *tool;
    GHashTable *values; /* By key. */
    GPtrArray *words;
} Shown;

static bool is_key(const char *key)
{
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (g_str_equal(key, keys[i].key))
            return true;
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++)
        if (g_str_equal(key, choices[i].key))
            return true;
    return g_regex_match_simple(OTHER_KEYS, key, 0, 0);
}

/* Only SQL spans lines, and a line of it may well look like "a.id = b.id". */
static bool read_lines(Shown *self, const char *path, char **lines, GError **error)
{
    const char *open_key = NULL;
    for (char **line = lines; *line; line++) {
        if (g_str_has_suffix(*line, "\r"))
            (*line)[strlen(*line) - 1] = '\0';
        const char *equals = strstr(*line, " =");
        g_autofree char *key = equals ? g_strndup(*line, (size_t)(equals - *line)) : NULL;
        if (g_str_has_prefix(*line, "Tool: ") && self->tool)
            return fail(error, ERROR_FATAL, "%s:%td: a second job starts here\nhint: give each a file of its own", path,
                        line - lines + 1);
        if (g_str_has_prefix(*line, "Tool: ")) {
            self->tool = tool_find(g_strstrip(*line + strlen("Tool: ")));
        } else if (!self->tool || g_regex_match_simple(LOG_LINE, *line, 0, 0)) {
            continue;
        } else if (key && is_key(key)) {
            open_key = g_regex_match_simple("^db\\.(query|where)|stanza$", key, 0, 0) ? g_intern_string(key) : NULL;
            g_hash_table_replace(self->values, g_steal_pointer(&key), g_strdup(equals + 2 + (equals[2] == ' ')));
        } else if (open_key && **line) {
            const char *start = g_hash_table_lookup(self->values, open_key);
            g_hash_table_replace(self->values, g_strdup(open_key), g_strconcat(start, "\n", *line, NULL));
        } else if (key) {
            return fail(error, ERROR_FATAL,
                        "%s:%td: '%s' is not a key of Sqoop 1.4.7\nhint: delete the line, if it changes no data", path,
                        line - lines + 1, key);
        }
    }
    return (self->tool && g_hash_table_size(self->values) > 0) ||
           fail(error, ERROR_FATAL,
                "%s:1: there is no known 'Tool:' with options after it\nhint: save all that 'sqoop job --show' prints",
                path);
}

static const char *value_of(const Shown *self, const char *key)
{
    return g_hash_table_lookup(self->values, key);
}

static void add_flag(Shown *self, const char *name, const char *value)
{
    g_autoptr(GPtrArray) specs = flags_of_tool(self->tool);
    bool takes_value = true;
    for (unsigned i = 0; i < specs->len; i++)
        if (g_str_equal(((const FlagSpec *)specs->pdata[i])->name, name))
            takes_value = ((const FlagSpec *)specs->pdata[i])->value != NULL;
    g_ptr_array_add(self->words, g_strconcat("--", name, takes_value ? "=" : NULL, value, NULL));
}

static bool add_plain_keys(Shown *self, GError **error)
{
    if (g_strcmp0(value_of(self, "codegen.auto.compile.dir"), "true") == 0)
        g_hash_table_remove(self->values, "codegen.compile.dir");
    if (value_of(self, "db.password"))
        add_flag(self, "password", value_of(self, "db.password"));
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const char *value = value_of(self, keys[i].key);
        if (keys[i].flag && value && g_strcmp0(value, keys[i].unset) != 0)
            add_flag(self, keys[i].flag, value);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++) {
        if (g_strcmp0(value_of(self, choices[i].key), choices[i].choice) != 0)
            continue;
        if (choices[i].flag)
            add_flag(self, choices[i].flag, choices[i].value);
        g_hash_table_remove(self->values, choices[i].key);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++)
        if (value_of(self, choices[i].key))
            return fail(error, ERROR_FATAL, "%s cannot be '%s'\nhint: correct it", choices[i].key,
                        value_of(self, choices[i].key));
    return true;
}

/* `side` is "input" or "output". Characters are given by their codes. */
static void add_delimiters(Shown *self, const char *side, const char *prefix, const char *const *defaults)
{
    g_autofree char *required = g_strdup_printf("codegen.%s.delimiters.enclose.required", side);
    const bool always = g_strcmp0(value_of(self, required), "true") == 0;
    const char *names[][2] = {{"record", "lines-terminated-by"},
                              {"enclose", always ? "enclosed-by" : "optionally-enclosed-by"},
                              {"escape", "escaped-by"},
                              {"field", "fields-terminated-by"}};
    const unsigned before = self->words->len;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *key = g_strdup_printf("codegen.%s.delimiters.%s", side, names[i][0]);
        const char *code = value_of(self, key);
        /* With any of the others, the field delimiter's default is no longer Hive's. */
        const bool follows_others = i + 1 == G_N_ELEMENTS(names) && !*prefix && self->words->len > before;
        if (code && (follows_others || !g_str_equal(code, defaults[i])))
            g_ptr_array_add(self->words, g_strdup_printf("--%s%s=\\0%o", prefix, names[i][1],
                                                         (unsigned)g_ascii_strtoull(code, NULL, 10)));
    }
}

static void add_nested_keys(Shown *self)
{
    g_autoptr(GString) hive = g_string_new(NULL);
    g_autoptr(GString) java = g_string_new(NULL);
    g_autoptr(GString) url = g_string_new(value_of(self, "db.connect.string"));
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(self->values), (GCompareFunc)strcmp);
    for (const GList *link = names; link; link = link->next) {
        const char *key = link->data, *value = value_of(self, key);
        GString *map = g_str_has_prefix(key, "map.column.hive.") ? hive : java;
        if (g_str_has_prefix(key, "map.column."))
            g_string_append_printf(map, "%s%s=%s", map->len > 0 ? "," : "", key + strlen("map.column.hive."), value);
        else if (g_str_has_prefix(key, "db.connect.params."))
            url_add_parameter(url, key + strlen("db.connect.params."), value);
        else if (g_str_has_prefix(key, OWN_FLAG))
            add_flag(self, key + strlen(OWN_FLAG), value);
    }
    if (hive->len > 0)
        add_flag(self, "map-column-hive", hive->str);
    if (java->len > 0)
        add_flag(self, "map-column-java", java->str);
    if (url->len > 0)
        g_hash_table_replace(self->values, g_strdup("db.connect.string"), g_strdup(url->str));
}

static void add_extra(Shown *self)
{
    for (unsigned i = 0;; i++) {
        g_autofree char *key = g_strdup_printf("tool.arguments.%u", i);
        if (!value_of(self, key))
            return;
        if (i == 0)
            g_ptr_array_add(self->words, g_strdup("--"));
        if (!g_str_equal(value_of(self, key), "--"))
            g_ptr_array_add(self->words, g_strdup(value_of(self, key)));
    }
}

Flags *show_parse(const char *path, GError **error)
{
    g_auto(GStrv) lines = lines_read(g_str_equal(path, "-") ? "/dev/stdin" : path, error);
    g_autoptr(GHashTable) values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GPtrArray) words = g_ptr_array_new_null_terminated(1, g_free, true);
    Shown self = {.values = values, .words = words};
    if (!lines || !read_lines(&self, path, lines, error))
        return NULL;
    g_ptr_array_add(words, g_strdup(self.tool->name));
    const bool for_hive = g_strcmp0(value_of(&self, "hive.import"), "true") == 0;
    add_delimiters(&self, "output", "", (const char *[]){"10", "0", "0", for_hive ? "1" : "44"});
    add_delimiters(&self, "input", "input-", (const char *[]){"0", "0", "0", "0"});
    add_nested_keys(&self);
    const bool is_known = add_plain_keys(&self, error);
    add_extra(&self);
    Flags *flags = is_known ? flags_parse((char **)words->pdata, error) : NULL;
    if (!flags)
        g_prefix_error(error, "%s: ", path);
    return flags;
}
