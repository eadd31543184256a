#include "agent/job/check.h"

#include "agent/job/rules.h"
#include "agent/job/scalar.h"
#include "agent/job/unknown_key.h"
#include "formats/suggest.h"

static bool check_value(Checker *self, Node *node);

static bool report(Checker *self, const Node *node, const GError *error)
{
    problems_add(&self->problems, node, "%s", error->message);
    return false;
}

static bool check_scalar(Checker *self, Node *node)
{
    if (node->kind != NODE_SCALAR) {
        problems_add(&self->problems, node,
                     "'%s' takes a single value, not a %s\n"
                     "hint: check the indentation, and put quotes around a value that starts with '[' or '{'",
                     node->option->key, node->kind == NODE_LIST ? "list" : "mapping");
        return false;
    }
    g_autoptr(GError) error = NULL;
    return scalar_check(node, &self->variables, &error) || report(self, node, error);
}

/* Variables are expanded first, so that one of them can hold the whole list. */
static bool split_list(Checker *self, Node *node)
{
    const Option whole = {.key = node->option->key, .kind = SCALAR_SQL}; /* It may take several lines. */
    g_autoptr(Node) expanded = node_copy(node);
    expanded->option = &whole;
    if (!check_scalar(self, expanded))
        return false;
    node->kind = NODE_LIST;
    for (char *rest = expanded->text; rest;) {
        /* Each item is checked like any other, which must not expand it again. */
        g_autoptr(GString) item = g_string_new(g_strstrip(strsep(&rest, ",")));
        g_string_replace(item, "${", "$${", 0);
        node_add(node, NULL, node_new_scalar(item->str, node));
    }
    return true;
}

static bool check_list(Checker *self, Node *node)
{
    const char *key = node->option->key;
    const bool is_sql = node->option->kind == SCALAR_SQL;
    if (node->kind == NODE_SCALAR && is_sql) {
        node_add(node, NULL, node_copy(node));
        node->kind = NODE_LIST;
    } else if (node->kind == NODE_SCALAR && !split_list(self, node)) {
        return false;
    }
    if (node->kind != NODE_LIST || node->children->len == 0) {
        problems_add(&self->problems, node, "'%s' must list at least one value\nhint: write '%s: [a, b]'", key, key);
        return false;
    }
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < node->children->len; i++) {
        Node *item = node_child(node, i);
        item->option = node->option;
        if (item->kind == NODE_SCALAR && !*item->text)
            problems_add(&self->problems, item, "'%s' has an empty item\nhint: remove the spare comma or dash", key);
        else if (check_scalar(self, item) && !is_sql && !g_hash_table_add(seen, item->text))
            problems_add(&self->problems, item, "'%s' lists '%s' twice\nhint: remove one", key, item->text);
    }
    return true;
}

static void report_duplicate(Checker *self, const Node *entry, const Node *first)
{
    if (!entry->inherited)
        problems_add(&self->problems, entry,
                     "'%s' is given twice, first on line %u\nhint: remove one; a line of '---' goes between two jobs",
                     first->key, first->line);
}

static bool check_pairs(Checker *self, Node *node)
{
    if (node->kind != NODE_MAPPING) {
        problems_add(&self->problems, node, "'%s' must be a mapping\nhint: write '%s: {NAME: VALUE, ...}'", node->key,
                     node->key);
        return false;
    }
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < node->children->len;) {
        Node *entry = node_child(node, i);
        const Node *first = g_hash_table_lookup(seen, entry->key);
        entry->option = node->option;
        if (first) {
            report_duplicate(self, entry, first);
            g_ptr_array_remove_index(node->children, i);
            continue;
        }
        g_hash_table_insert(seen, entry->key, entry);
        /* Between braces, YAML cuts "decimal(9,2)" at its comma; the rest becomes a key with no value. */
        const Node *next = ++i < node->children->len ? node_child(node, i) : NULL;
        if (entry->kind == NODE_SCALAR && next && node_is_null(next) && g_str_has_suffix(next->key, ")")) {
            node_set_text(entry, g_strconcat(entry->text, ",", next->key, NULL));
            g_ptr_array_remove_index(node->children, i);
        }
        entry->invalid = !check_scalar(self, entry);
    }
    return true;
}

static void check_entries(Checker *self, Node *mapping, const Section *section)
{
    g_autoptr(Node) written = node_new(NODE_MAPPING, mapping);
    GPtrArray *entries = mapping->children;
    mapping->children = written->children;
    written->children = entries;

    g_autoptr(GPtrArray) meant = g_ptr_array_new();
    for (unsigned i = 0; i < entries->len; i++) {
        const Node *entry = node_child(written, i);
        const Option *option = section_find(section, entry->key);
        if (!option) {
            g_ptr_array_add(meant, (Option *)unknown_key_report(entry, section, &self->problems));
        } else if (node_get(mapping, option->key)) {
            report_duplicate(self, entry, node_get(mapping, option->key));
        } else {
            Node *kept = node_add(mapping, option->key, g_steal_pointer(&entries->pdata[i]));
            kept->option = option;
            kept->inherited = false;
            kept->invalid = !check_value(self, kept);
        }
    }
    /* A misspelt key is one mistake, not also a missing key. */
    for (unsigned i = 0; i < meant->len; i++) {
        const Option *option = meant->pdata[i];
        if (option && !node_get(mapping, option->key)) {
            Node *stand_in = node_add(mapping, option->key, node_new_scalar("", mapping));
            stand_in->option = option;
            stand_in->invalid = true;
        }
    }
    rules_check_conflicts(mapping, section, &self->problems);
}

static bool check_mapping(Checker *self, Node *node)
{
    const Section *section = node->option->section;
    if (node_is_null(node)) {
        node->kind = NODE_MAPPING;
    } else if (node->kind == NODE_SCALAR && section_find(section, "url")) {
        node_add(node, "url", node_copy(node));
        node->kind = NODE_MAPPING;
    }
    if (node->kind != NODE_MAPPING) {
        problems_add(&self->problems, node,
                     "'%s' must be a mapping\nhint: put its keys on the next lines, indented and with no dash, such as "
                     "'%s: ...'",
                     node->key, section->options[0].key);
        return false;
    }
    check_entries(self, node, section);
    return true;
}

static bool report_unknown_source(Checker *self, const Node *node, const char *name)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (unsigned i = 0; self->sources && i < self->sources->children->len; i++)
        g_ptr_array_add(names, node_child(self->sources, i)->key);
    g_ptr_array_add(names, NULL);
    const char *nearest =
        problems_are_full(&self->problems) ? NULL : suggest_name(name, (const char *const *)names->pdata);
    g_autofree char *hint = nearest ? g_strdup_printf("did you mean '%s'?", nearest)
                                    : g_strdup("add it under the site file's 'sources', or write a URL such as "
                                               "mysql://db.example.com/shop or sqlite:shop.db");
    problems_add(&self->problems, node, "no source is named '%s'\nhint: %s", name, hint);
    return false;
}

/* Anything with a colon is a URL. So is a bare connection string, which may hold a password and must not be shown. */
static bool is_source_name(const char *text)
{
    return *text && !strpbrk(text, ":=@\n");
}

static bool check_source(Checker *self, Node *node)
{
    if (node->kind != NODE_SCALAR || node_is_null(node))
        return check_mapping(self, node);
    g_autoptr(Node) name = node_copy(node);
    if (!check_scalar(self, name))
        return false;
    if (!is_source_name(name->text))
        return check_mapping(self, node);

    const Node *source = node_get(self->sources, name->text);
    if (!source)
        return report_unknown_source(self, node, name->text);
    node->kind = NODE_MAPPING;
    for (unsigned i = 0; i < source->children->len; i++)
        g_ptr_array_add(node->children, node_copy(node_child(source, i)));
    return !source->invalid;
}

static bool check_named(Checker *self, Node *node)
{
    if (node_is_null(node))
        node->kind = NODE_MAPPING;
    if (node->kind != NODE_MAPPING) {
        problems_add(&self->problems, node,
                     "'%s' must be a mapping\nhint: put a 'NAME: ...' for each on the next lines, with no dash",
                     node->key);
        return false;
    }
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < node->children->len; i++) {
        Node *entry = node_child(node, i);
        const Node *first = g_hash_table_lookup(seen, entry->key);
        entry->option = node->option;
        entry->invalid = true;
        if (first) {
            report_duplicate(self, entry, first);
        } else if (!is_source_name(entry->key)) {
            problems_add(&self->problems, entry,
                         "a name under '%s' cannot be empty or hold ':', '=' or '@'\nhint: write 'NAME: URL'",
                         node->key);
        } else {
            g_hash_table_insert(seen, entry->key, entry);
            entry->invalid = !check_mapping(self, entry);
        }
    }
    return true;
}

static bool check_value(Checker *self, Node *node)
{
    switch (node->option->shape) {
    case SHAPE_SCALAR:
        return check_scalar(self, node);
    case SHAPE_LIST:
        return check_list(self, node);
    case SHAPE_PAIRS:
        return check_pairs(self, node);
    case SHAPE_SOURCE:
        return check_source(self, node);
    case SHAPE_NAMED:
        if (node->option->section == &source_section)
            self->sources = node;
        return check_named(self, node);
    case SHAPE_MAPPING:
    case SHAPE_DEFAULTS:
        break;
    }
    return check_mapping(self, node);
}

/* Defaults may name a source that is written further down. */
static int compare_sources_first(const void *a, const void *b)
{
    const Option *sources = section_find(&site_section, "sources");
    return (section_find(&site_section, (*(Node *const *)b)->key) == sources) -
           (section_find(&site_section, (*(Node *const *)a)->key) == sources);
}

bool check_document(Checker *self, Node *document, const Section *section)
{
    if (document->kind != NODE_MAPPING) {
        problems_add(&self->problems, document, "expected the keys of a %s, but found %s\nhint: %s", section->name,
                     document->kind == NODE_LIST ? "a list" : "plain text",
                     document->kind == NODE_LIST
                         ? "drop the dashes; a line of '---' goes between two jobs"
                         : "write a 'key: value' on each line, with a plain space after the colon");
        return false;
    }
    if (section == &site_section)
        g_ptr_array_sort(document->children, compare_sources_first);
    check_entries(self, document, section);
    return true;
}

void report_unbound(const Node *document, Problems *problems)
{
    problems_add(problems, document,
                 "a folder's name or a variable used here is not UTF-8\nhint: rename the folder, or set it in UTF-8");
}
