/* Reads a command line by the rules of Hadoop's GenericOptionsParser and of Commons CLI 1.2. */
#include "agent/cli/sqoop/tool.h"
#include "agent/net/redact.h"
#include "formats/suggest.h"

#define PASTED_HINT "hint: it was probably pasted from a web page; type "

typedef struct {
    Flags *flags;
    GPtrArray *specs;
    char **next;
    bool after_password;
} Parser;

static const FlagSpec *find_spec(const Parser *self, const char *name, size_t length)
{
    static const char *const short_names[] = {"mnum-mappers", "equery", "zcompress"};
    for (size_t i = 0; length == 1 && i < G_N_ELEMENTS(short_names); i++)
        if (*name == *short_names[i])
            return find_spec(self, short_names[i] + 1, strlen(short_names[i] + 1));
    for (unsigned i = 0; i < self->specs->len; i++) {
        const FlagSpec *spec = self->specs->pdata[i];
        if (strlen(spec->name) == length && strncmp(spec->name, name, length) == 0)
            return spec;
    }
    return NULL;
}

static const char *skip_dashes(const char *word)
{
    return word + MIN(strspn(word, "-"), 2);
}

/* `*out_value` is NULL unless the word holds its value too. */
static const FlagSpec *recognise(const Parser *self, const char *word, const char **out_value)
{
    *out_value = NULL;
    const char *name = skip_dashes(word);
    if (name == word)
        return NULL;
    const char *end = strchrnul(name, '=');
    const FlagSpec *spec = find_spec(self, name, (size_t)(end - name));
    if (spec) {
        *out_value = *end ? end + 1 : NULL;
        return spec;
    }
    /* Sqoop takes -mappers for "-m appers", which only makes a worse message. */
    const bool is_attached = (*name == 'm' && g_ascii_isdigit(name[1])) || (*name == 'e' && strchr(name, ' '));
    *out_value = name + 1;
    return is_attached && name == word + 1 ? find_spec(self, name, 1) : NULL;
}

static bool is_typographic_quote(const char *text)
{
    const gunichar first = g_utf8_get_char_validated(text, -1);
    return first >= 0x2018 && first <= 0x201f;
}

static bool has_typographic_dash(const char *word)
{
    const size_t end = strcspn(word, "=");
    for (size_t i = 0; i < end; i++) {
        const gunichar character = g_utf8_get_char_validated(word + i, -1);
        if ((character >= 0x2010 && character <= 0x2015) || character == 0x2212)
            return true;
    }
    return false;
}

/* In SQL they may stand within straight quotes, or in a comment. */
static bool has_typographic_quotes(const FlagSpec *spec, const char *value)
{
    if (!g_str_equal(spec->value, "SQL"))
        return is_typographic_quote(value);
    return g_regex_match_simple("(?:'(?:[^'\\\\]|\\\\.)*+'|\"[^\"]*+\"|`[^`]*+`|--\\N*+|/\\*.*?\\*/)(*SKIP)(*F)|"
                                "[\\x{2018}-\\x{201f}]",
                                value, G_REGEX_DOTALL, 0);
}

static bool is_generic(const char *name)
{
    static const char *const names[] = {"D",        "conf",           "fs", "jt", "files", "libjars",
                                        "archives", "tokenCacheFile", NULL};
    return *name == 'D' || g_strv_contains(names, name);
}

static bool refuse_word(const Parser *self, const char *word, GError **error)
{
    /* What follows a password or an equals sign may be secret. */
    g_autofree char *shown = g_utf8_make_valid(word, (gssize)strcspn(word, "="));
    const char *name = skip_dashes(shown);
    if (has_typographic_dash(shown) && !g_ascii_isalnum(*shown))
        return fail(error, ERROR_FATAL,
                    "Unrecognized argument: %s has a typographic dash\n" PASTED_HINT "plain ones: --", shown);
    if (self->after_password && name == shown)
        return fail(error, ERROR_FATAL, "Unrecognized argument after the password\nhint: put the password in quotes");
    if (is_typographic_quote(shown) || strstr(shown, "\xc2\xa0"))
        return fail(error, ERROR_FATAL,
                    "Unrecognized argument: %s has a typographic quote or space\n" PASTED_HINT "it again", shown);
    if (name == shown)
        return fail(error, ERROR_FATAL, "Unrecognized argument: %s\nhint: put quotes around a value that has spaces",
                    shown);
    if (is_generic(name))
        return fail(error, ERROR_FATAL, "Unrecognized argument: %s\nhint: put it straight after '%s'", shown,
                    self->flags->tool->name);

    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, NULL, true);
    const char *longer = NULL;
    for (unsigned i = 0; i < self->specs->len; i++) {
        const FlagSpec *spec = self->specs->pdata[i];
        g_ptr_array_add(names, (char *)spec->name);
        longer = !longer && strlen(name) > 2 && strstr(spec->name, name) ? spec->name : longer;
    }
    const char *meant = longer ? longer : suggest_name(name, (const char *const *)names->pdata);
    if (meant)
        return fail(error, ERROR_FATAL, "Unrecognized argument: %s\nhint: did you mean --%s?", shown, meant);
    return fail(error, ERROR_FATAL, "Unrecognized argument: %s\nhint: see 'help %s'", shown, self->flags->tool->name);
}

/* Commons CLI drops a pair of double quotes. It also breaks "a"="b" that way, which we leave whole. */
static char *unquote(const char *value)
{
    const bool quoted = g_regex_match_simple("^\"(\\\\\"|[^\"])*\"\\z", value, G_REGEX_RAW, 0);
    return quoted ? g_strndup(value + 1, strlen(value) - 2) : g_strdup(value);
}

static bool take_value(Parser *self, const FlagSpec *spec, const char *value, GError **error)
{
    const char *attached = NULL;
    if (!value && *self->next && !recognise(self, *self->next, &attached))
        value = *self->next++;
    if (!value)
        return fail(error, ERROR_FATAL, "Missing argument for option: %s\nhint: write --%s %s", spec->name, spec->name,
                    spec->value);
    self->after_password = g_str_equal(spec->name, "password");
    if (!self->after_password && !g_utf8_validate(value, -1, NULL))
        return fail(error, ERROR_FATAL, "--%s is not UTF-8 text\nhint: save the script as UTF-8", spec->name);
    if (!self->after_password && has_typographic_quotes(spec, value))
        return fail(error, ERROR_FATAL, "--%s has typographic quotes\n" PASTED_HINT "straight ones: ' or \"",
                    spec->name);
    if (!flags_get(self->flags, spec->name))
        g_hash_table_insert(self->flags->values, (char *)spec->name, *value == '"' ? unquote(value) : g_strdup(value));
    return true;
}

static bool take_word(Parser *self, GError **error)
{
    const char *word = *self->next++;
    /* A widely copied tutorial has this slip. */
    if (g_str_equal(skip_dashes(word), "last") && *word == '-' && g_strcmp0(*self->next, "value") == 0) {
        word = "--last-value";
        self->next++;
    }
    const char *value = NULL;
    const FlagSpec *spec = recognise(self, word, &value);
    if (!spec && (!*word || (self->flags->tool->takes_operands && *word != '-'))) {
        if (*word)
            g_ptr_array_add(self->flags->operands, g_strdup(word));
        return true;
    }
    if (!spec)
        return refuse_word(self, word, error);
    if (spec->refusal)
        return fail(error, ERROR_FATAL, "--%s is not supported\nhint: %s", spec->name, spec->refusal);
    if (spec->value)
        return take_value(self, spec, value, error);
    self->after_password = false;
    g_hash_table_insert(self->flags->values, (char *)spec->name, g_strdup(""));
    return !value || fail(error, ERROR_FATAL, "--%s takes no value\nhint: give it alone, or leave it out", spec->name);
}

static bool take_generic(Parser *self, GError **error)
{
    const char *name = skip_dashes(*self->next++);
    const char *value = *name == 'D' && name[1] ? name + 1 : *self->next ? *self->next++ : NULL;
    if (!value)
        return fail(error, ERROR_FATAL, "Missing argument for option: %s\nhint: give it a value", name);
    if (!g_utf8_validate(value, -1, NULL))
        return fail(error, ERROR_FATAL, "a generic argument is not UTF-8 text\nhint: save the script as UTF-8");
    const char *equals = strchr(value, '=');
    GHashTable *properties = self->flags->properties;
    if (*name == 'D' && has_typographic_dash(value))
        return fail(error, ERROR_FATAL, "a -D property has a typographic dash\n" PASTED_HINT "a plain one: -");
    if (*name == 'D' && equals && is_typographic_quote(equals + 1))
        return fail(error, ERROR_FATAL, "a -D property has typographic quotes\n" PASTED_HINT "straight ones: ' or \"");
    if (*name == 'D' && equals)
        g_hash_table_insert(properties, g_strndup(value, (size_t)(equals - value)), g_strdup(equals + 1));
    else if (g_str_equal(name, "conf"))
        g_ptr_array_add(self->flags->conf_files, g_strdup(value));
    else if (*name != 'D') /* The rest are judged along with the properties. */
        g_hash_table_insert(properties,
                            g_str_equal(name, "fs") ? g_strdup("fs.defaultFS") : g_strconcat("-", name, NULL),
                            g_strdup(value));
    return true;
}

static bool take_all(Parser *self, GError **error)
{
    while (*self->next && **self->next == '-' && is_generic(skip_dashes(*self->next)))
        if (!take_generic(self, error))
            return false;
    while (*self->next && !g_str_equal(*self->next, "--"))
        if (!take_word(self, error))
            return false;
    redact_add(flags_get(self->flags, "password"));
    if (!*self->next)
        return true;
    self->flags->extra = g_strdupv(self->next + 1);
    return self->flags->tool->takes_extra || !*self->flags->extra ||
           fail(error, ERROR_FATAL, "Unrecognized argument: --\nhint: '%s' takes nothing after it",
                self->flags->tool->name);
}

static bool refuse_tool(const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = tools_names();
    const char *meant = suggest_name(name, (const char *const *)names->pdata);
    g_autofree char *hint = meant ? g_strdup_printf("did you mean '%s'?", meant) : g_strdup("'help' lists the tools");
    return fail(error, ERROR_FATAL, "No such sqoop tool: %s\nhint: %s", name, hint);
}

Flags *flags_parse(char **words, GError **error)
{
    const Tool *tool = *words ? tool_find(*words) : NULL;
    if (!tool) {
        refuse_tool(*words ? *words : "", error);
        return NULL;
    }
    g_autoptr(Flags) flags = g_new(Flags, 1);
    *flags = (Flags){
        .tool = tool,
        .values = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
        .properties = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .conf_files = g_ptr_array_new_null_terminated(1, g_free, true),
        .operands = g_ptr_array_new_with_free_func(g_free),
    };
    g_autoptr(GPtrArray) specs = flags_of_tool(tool);
    return take_all(&(Parser){flags, specs, words + 1, false}, error) && flags_add_file_properties(flags, error)
               ? g_steal_pointer(&flags)
               : NULL;
}
