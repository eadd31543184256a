#include "agent/cli/sqoop/translate.h"

#include "agent/cli/sqoop/log.h"
#include "agent/database/dialects/standard.h"

void translate_copy(const Flags *flags, const char *name, Draft *draft, const char *path)
{
    const char *value = flags_get(flags, name);
    if (!value)
        return;
    g_autofree char *origin = g_strconcat("--", name, NULL);
    const Option *option = section_find(&job_section, path);
    draft_set(draft, path, option && option->kind == SCALAR_BOOLEAN ? "true" : value, origin);
}

void translate_list(const Flags *flags, const char *name, Draft *draft, const char *path)
{
    const char *value = flags_get(flags, name);
    g_autofree char *origin = g_strconcat("--", name, NULL);
    g_auto(GStrv) items = g_strsplit(value ? value : "", ",", -1);
    for (char **item = items; *item; item++)
        if (*g_strstrip(*item))
            draft_add_item(draft, path, *item, origin);
    if (value && !draft_find(draft, path))
        draft_set(draft, path, "", origin); /* To be refused. */
}

bool translate_pairs(const Flags *flags, const char *name, char *(*convert)(const char *value, GError **error),
                     Draft *draft, const char *path, GError **error)
{
    if (!flags_get(flags, name))
        return true;
    g_autofree char *origin = g_strconcat("--", name, NULL);
    /* Not at the comma of DECIMAL(10,2). */
    g_auto(GStrv) entries = g_regex_split_simple(",(?![^(]*\\))", flags_get(flags, name), 0, 0);
    for (char **entry = entries; *entry; entry++) {
        g_autofree char *decoded = g_uri_unescape_string(*entry, NULL);
        char *column = decoded && g_utf8_validate(decoded, -1, NULL) ? decoded : *entry;
        char *equals = strrchr(column, '=');
        if (!equals)
            return fail(error, ERROR_FATAL, "%s: '%s' gives no type\nhint: write COLUMN=TYPE", origin, column);
        *equals = '\0';
        const char *typed = g_strstrip(equals + 1);
        g_autoptr(GError) cause = NULL;
        g_autofree char *value = convert ? convert(typed, &cause) : g_strdup(typed);
        if (cause)
            return fail(error, ERROR_FATAL, "%s: %s", origin, cause->message);
        draft_add_pair(draft, path, g_strstrip(column), value, origin);
    }
    return true;
}

const char *translate_extra(const Flags *flags, const char *name)
{
    for (char **word = flags->extra; word && *word; word++) {
        const char *rest = *word + strspn(*word, "-");
        if (rest == *word || !g_str_has_prefix(rest, name))
            continue;
        rest += strlen(name);
        if (*rest == '=' || !*rest)
            return *rest ? rest + 1 : word[1] ? word[1] : "";
    }
    return NULL;
}

/* The connectors' own arguments. Those of mysqldump could select other rows, so an unknown one is refused. */
static bool translate_extras(const Flags *flags, Draft *draft, GError **error)
{
    draft_set(draft, "table-hints", translate_extra(flags, "table-hints"), "--table-hints");
    for (char **word = flags->extra; word && *word; word++) {
        if (g_regex_match_simple("^--?(schema|table-hints)$", *word, 0, 0) && word[1])
            word++;
        else if (g_regex_match_simple("^--?(non-resilient|resilient|(skip-)?lock-tables|quick|"
                                      "single-transaction|compress|default-character-set=utf8\\w*)$",
                                      *word, 0, 0))
            log_warning("%s has no effect here", *word);
        else if (!g_regex_match_simple("^(--|--?identity-insert|--?(schema|table-hints)=.+|)$", *word, 0, 0))
            return fail(error, ERROR_FATAL,
                        "'%.*s' after -- is not supported\nhint: remove it; --schema NAME and --table-hints HINTS are",
                        (int)strcspn(*word, "="), *word);
    }
    return true;
}

static void append_name(GString *text, const char *name)
{
    if (name[strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_")] && !strchr("\"`[", *name))
        standard_append_identifier(text, name);
    else
        g_string_append(text, name);
}

void translate_table(const Flags *flags, const char *name, Draft *draft, const char *path)
{
    const char *schema = translate_extra(flags, "schema"), *table = flags_get(flags, name);
    if (!table || !schema) {
        translate_copy(flags, name, draft, path);
        return;
    }
    g_autofree char *origin = g_strconcat("--", name, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    append_name(text, schema);
    append_name(g_string_append_c(text, '.'), table);
    draft_set(draft, path, text->str, origin);
}

void translate_all_tables(const Flags *flags, Draft *draft)
{
    const char *schema = translate_extra(flags, "schema");
    g_autoptr(GString) pattern = g_string_new(NULL);
    if (schema)
        append_name(pattern, schema);
    draft_add_item(draft, "tables", g_string_append(pattern, schema ? ".*" : "*")->str, "import-all-tables");
}

bool translate_selection(const Flags *flags, Draft *draft, GError **error)
{
    translate_table(flags, "table", draft, "table");
    translate_copy(flags, "query", draft, "query");
    translate_list(flags, "columns", draft, "columns");
    const char *where = flags_get(flags, "where");
    if (where && where[strspn(where, " ")])
        translate_copy(flags, "where", draft, "where");
    return translate_extras(flags, draft, error);
}

/* NULL with no error for a class that keeps the column's own type. */
static char *type_of_java_class(const char *name, GError **error)
{
    static const char *const types[][2] = {
        {"String", "string"},
        {"Integer", "int"},
        {"Long", "bigint"},
        {"Float", "float"},
        {"Double", "double"},
        {"Boolean", "boolean"},
        {"Date", "date"},
        {"Time", "time"},
        {"BigDecimal", NULL},
        {"Timestamp", "timestamp"},
        {"BytesWritable", "binary"},
    };
    const bool is_standard = g_str_has_prefix(name, "java.") || g_str_has_prefix(name, "org.apache.hadoop.io.");
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (g_str_equal(is_standard ? strrchr(name, '.') + 1 : name, types[i][0]))
            return g_strdup(types[i][1]);
    fail(error, ERROR_FATAL,
         "a column cannot be read as '%s'\nhint: use String, Integer, Long, Float, Double, Boolean, "
         "java.math.BigDecimal, java.sql.Date, java.sql.Time or java.sql.Timestamp",
         name);
    return NULL;
}

bool translate_types(const Flags *flags, Draft *draft, GError **error)
{
    draft_set_fallback(draft, "types", "compatible");
    if (flags_any(flags, "as-avrodatafile as-parquetfile map-column-java hive-import"))
        draft_set_fallback(draft, "java-times", "true");
    return translate_pairs(flags, "map-column-java", type_of_java_class, draft, "column-types", error);
}
