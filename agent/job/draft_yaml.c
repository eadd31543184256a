#include "agent/job/draft.h"

static bool is_printable(const char *text)
{
    for (const char *c = text; *c; c = g_utf8_next_char(c))
        if (!g_unichar_isgraph(g_utf8_get_char(c)) && *c != ' ')
            return false;
    return !strstr(text, "\xe2\x80\xa8") && !strstr(text, "\xe2\x80\xa9"); /* Line breaks, to YAML. */
}

static void write_escaped(GString *yaml, const char *text)
{
    g_string_append_c(yaml, '"');
    for (const char *c = text; *c; c = g_utf8_next_char(c)) {
        const gunichar character = g_utf8_get_char(c);
        const char *named = strchr("\"\\\n\t\r", *c);
        if (named)
            g_string_append_printf(yaml, "\\%c", *c == '\n' ? 'n' : *c == '\t' ? 't' : *c == '\r' ? 'r' : *c);
        else if (g_ascii_isprint(*c) || g_unichar_isalnum(character))
            g_string_append_unichar(yaml, character);
        else
            g_string_append_printf(yaml, character > 0xffff ? "\\U%08x" : "\\u%04x", character);
    }
    g_string_append_c(yaml, '"');
}

/* With no quotes where every reader of YAML takes it for what it is. */
static void write_scalar(GString *yaml, const char *text, const Option *option)
{
    const bool is_typed = option && (option->kind == SCALAR_NUMBER || option->kind == SCALAR_BOOLEAN);
    const char *plain =
        is_typed ? "^\\w+\\z" : "^(?!(null|true|false|yes|no|on|off|y|n)\\z)[a-z_/]([\\w./:-]*[\\w/])?\\z";
    if (g_regex_match_simple(plain, text, G_REGEX_CASELESS | G_REGEX_RAW, 0) && g_str_is_ascii(text)) {
        g_string_append(yaml, text);
    } else if (is_printable(text) && (!strchr(text, '\'') || strpbrk(text, "\"\\"))) {
        g_autoptr(GString) doubled = g_string_new(text);
        g_string_replace(doubled, "'", "''", 0);
        g_string_append_printf(yaml, "'%s'", doubled->str);
    } else {
        write_escaped(yaml, text);
    }
}

static void write_mapping(GString *yaml, const Node *mapping, const Section *section, int indent);

static void write_entry(GString *yaml, const Node *entry, const Option *option, int indent)
{
    g_string_append_printf(yaml, "%*s", indent, "");
    write_scalar(yaml, entry->key, NULL);
    g_string_append(yaml, entry->kind == NODE_MAPPING ? ":\n" : entry->kind == NODE_LIST ? ": [" : ": ");
    if (entry->kind == NODE_MAPPING) {
        write_mapping(yaml, entry, option ? option->section : NULL, indent + 2);
        return;
    }
    if (entry->kind == NODE_SCALAR)
        write_scalar(yaml, entry->text, option);
    for (unsigned i = 0; i < entry->children->len; i++)
        write_scalar(g_string_append(yaml, i > 0 ? ", " : ""), node_child(entry, i)->text, NULL);
    g_string_append(yaml, entry->kind == NODE_LIST ? "]\n" : "\n");
}

/* Keys come in the order of the manual. */
static void write_mapping(GString *yaml, const Node *mapping, const Section *section, int indent)
{
    for (const Option *option = section ? section->options : NULL; option && option->key; option++)
        if (node_get(mapping, option->key))
            write_entry(yaml, node_get(mapping, option->key), option, indent);
    for (unsigned i = 0; !section && i < mapping->children->len; i++)
        write_entry(yaml, node_child(mapping, i), NULL, indent);
}

char *draft_to_yaml(const Draft *self)
{
    GString *yaml = g_string_new(NULL);
    write_mapping(yaml, self, &job_section, 0);
    return g_string_free(yaml, false);
}
