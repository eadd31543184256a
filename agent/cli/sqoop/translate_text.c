#include "agent/cli/sqoop/log.h"
#include "agent/cli/sqoop/translate.h"
#include "agent/job/notation.h"

#define QUOTE_FLAGS "enclosed-by optionally-enclosed-by mysql-delimiters"

char *java_unescape(const char *text)
{
    GString *out = g_string_new(NULL);
    for (const char *at = text; *at; at++) {
        if (*at != '\\' || !at[1]) {
            g_string_append_c(out, *at);
            continue;
        }
        const bool is_unicode = *++at == 'u' && strspn(at + 1, "0123456789abcdefABCDEF") >= 4;
        const size_t digit_count = is_unicode ? 4 : MIN(strspn(at, "01234567"), 3);
        g_autofree char *digits = g_strndup(at + is_unicode, digit_count);
        static const char letters[] = "btnfr";
        const char *letter = strchr(letters, *at);
        if (digit_count > 0)
            g_string_append_unichar(out, (gunichar)g_ascii_strtoull(digits, NULL, is_unicode ? 16 : 8));
        else
            g_string_append_c(out, letter ? "\b\t\n\f\r"[letter - letters] : *at);
        at += digit_count > 0 ? digit_count - 1 + is_unicode : 0;
    }
    return g_string_free(out, false);
}

/* The flag that decides: when text is read, --input-NAME comes before --NAME. NULL if neither was given. */
static const char *deciding(const Flags *flags, bool reading, const char *name)
{
    g_autofree char *input = g_strconcat("input-", name, NULL);
    const char *found = reading ? flags_any(flags, input) : NULL;
    return found || flags_get(flags, "mysql-delimiters") ? found : flags_any(flags, name);
}

/* "\0" is none. */
static bool set_character(const Flags *flags, const char *name, Draft *draft, const char *path, GError **error)
{
    if (!name)
        return true;
    const char *given = flags_get(flags, name);
    const int code = *given != '\\' ? (unsigned char)*given : notation_read_character(given);
    if (!*given || code < 0 || code > 127 || (*given == '\\' && given[1] && !strchr("0bnrt\"'\\", given[1])))
        return fail(error, ERROR_FATAL,
                    "--%s must be one ASCII character, not '%s'\nhint: write it as '|', '\\t', '\\001' or '\\0x7c'",
                    name, given);
    if (*given != '\\' && given[1])
        log_warning("--%s takes one character, so only '%c' is used", name, code);
    g_autofree char *origin = g_strconcat("--", name, NULL);
    g_autofree char *spelled = code == 0               ? g_strdup("none")
                               : code == '\t'          ? g_strdup("\\t")
                               : code == '\n'          ? g_strdup("\\n")
                               : g_ascii_isprint(code) ? g_strdup_printf("%c", code)
                                                       : g_strdup_printf("\\%03o", code);
    draft_set(draft, path, spelled, origin);
    return true;
}

/* Sqoop pastes it into Java source. '\N' does not compile there, and can mean only one thing. */
static void set_marker(const Flags *flags, const char *name, Draft *draft, const char *path)
{
    const char *given = flags_get(flags, name);
    if (!given)
        return;
    g_autofree char *origin = g_strconcat("--", name, NULL);
    g_autofree char *text = g_str_equal(given, "\\N") ? g_strdup(given) : java_unescape(given);
    draft_set(draft, path, text, origin);
}

static bool is_set(const Draft *draft, const char *path)
{
    const Node *node = draft_find(draft, path);
    return node && !g_str_equal(node->text, "none");
}

static bool translate_quotes(const Flags *flags, bool reading, Draft *draft, GError **error)
{
    const char *name = reading ? flags_any(flags, "input-enclosed-by input-optionally-enclosed-by") : NULL;
    if (!name && !flags_get(flags, "mysql-delimiters"))
        name = flags_any(flags, "enclosed-by optionally-enclosed-by");
    if (flags_get(flags, "mysql-delimiters"))
        draft_set(draft, "text.enclose", "'", "--mysql-delimiters");
    if (!set_character(flags, name, draft, "text.enclose", error))
        return false;
    if (name && !strstr(name, "optionally") && is_set(draft, "text.enclose"))
        draft_set(draft, "text.quoting", "all", "--enclosed-by");
    if (is_set(draft, "text.enclose") || is_set(draft, "text.escape"))
        draft_set(draft, "text.spelling", "sqoop", "--enclosed-by");
    if ((reading || is_set(draft, "text.escape")) && !is_set(draft, "text.enclose"))
        draft_set(draft, "text.enclose", "none", "--escaped-by");
    else if (!is_set(draft, "text.enclose"))
        draft_remove(draft, "text.enclose");
    return true;
}

static void translate_for_hive(const Flags *flags, Draft *draft)
{
    if (flags_any(flags, "fields-terminated-by lines-terminated-by escaped-by " QUOTE_FLAGS) &&
        !draft_find(draft, "text.field-delimiter"))
        draft_set(draft, "text.field-delimiter", ",", "--fields-terminated-by");
    if (flags_any(flags, QUOTE_FLAGS))
        log_warning(
            "Hive would read the quotes of --%s as part of the values, so special characters are escaped instead",
            flags_any(flags, QUOTE_FLAGS));
}

bool translate_hive_delimiters(const Flags *flags, Draft *draft, const char *path, GError **error)
{
    if (flags_get(flags, "hive-drop-import-delims"))
        draft_set(draft, path, "", "--hive-drop-import-delims");
    set_marker(flags, "hive-delims-replacement", draft, path);
    return flags_exclude(flags, "hive-drop-import-delims", "hive-delims-replacement", "keep one", error);
}

bool translate_text(const Flags *flags, bool reading, Draft *draft, GError **error)
{
    if (flags_get(flags, "mysql-delimiters"))
        draft_set(draft, "text.escape", "\\", "--mysql-delimiters");
    if (!set_character(flags, deciding(flags, reading, "fields-terminated-by"), draft, "text.field-delimiter", error) ||
        !set_character(flags, deciding(flags, reading, "lines-terminated-by"), draft, "text.line-delimiter", error) ||
        !set_character(flags, deciding(flags, reading, "escaped-by"), draft, "text.escape", error))
        return false;
    set_marker(flags, reading ? "input-null-string" : "null-string", draft, "text.null-string");
    set_marker(flags, reading ? "input-null-non-string" : "null-non-string", draft, "text.null-non-string");
    if (reading)
        return translate_quotes(flags, true, draft, error);

    if (flags_any(flags, "null-string null-non-string"))
        draft_set(draft, "text.null-lookalikes", "bare", "--null-string");
    if (!translate_hive_delimiters(flags, draft, "text.replace-hive-delimiters", error))
        return false;
    if (!flags_get(flags, "hive-import") && !draft_find(draft, "hive-table"))
        return translate_quotes(flags, false, draft, error);
    translate_for_hive(flags, draft);
    return true;
}
