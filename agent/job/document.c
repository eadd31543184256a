#include "agent/job/document.h"

#include "agent/job/small_file.h"
#include "agent/job/syntax_error.h"

#define MAX_DEPTH 16
#define MAX_VALUES 100000
#define MAX_TEXT_MB 16

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_event_t, yaml_event_delete)

typedef struct {
    yaml_parser_t yaml;
    const char *file;
    GBytes *content;
    Problems *problems;
    GHashTable *anchors; /* Of the current document. */
    size_t values, text_bytes;
} Parser;

static Node *read_value(Parser *self, const yaml_event_t *event, unsigned depth);

static bool next_event(Parser *self, yaml_event_t *event)
{
    if (yaml_parser_parse(&self->yaml, event))
        return true;
    syntax_error_report(&self->yaml, self->file, self->content, self->problems);
    return false;
}

/* Counts a value against the limits before it is kept or copied. */
static bool charge(Parser *self, const Node *node, unsigned depth, const Node *place)
{
    self->values++;
    self->text_bytes += (node->text ? strlen(node->text) : 0) + (node->key ? strlen(node->key) : 0);
    if (depth > MAX_DEPTH) {
        problems_add(self->problems, place, "values are nested more than %d deep\nhint: check the brackets", MAX_DEPTH);
        return false;
    }
    if (self->values > MAX_VALUES || self->text_bytes > MAX_TEXT_MB << 20) {
        problems_add(self->problems, place,
                     "the file expands to more than %d values or %d MB\nhint: use fewer aliases, or split the file",
                     MAX_VALUES, MAX_TEXT_MB);
        return false;
    }
    for (unsigned i = 0; i < node->children->len; i++) {
        if (!charge(self, node_child(node, i), depth + 1, place))
            return false;
    }
    return true;
}

static Node *read_alias(Parser *self, const yaml_event_t *event, unsigned depth, const Node *place)
{
    const Node *anchored = g_hash_table_lookup(self->anchors, event->data.alias.anchor);
    if (!anchored) {
        problems_add(
            self->problems, place,
            "this alias has no anchor before it in the same document\n"
            "hint: put quotes around a value that starts with '*'; jobs share keys through the site's defaults");
        return NULL;
    }
    if (!charge(self, anchored, depth, place))
        return NULL;
    Node *copy = node_copy(anchored);
    copy->line = place->line;
    return copy;
}

static Node *read_scalar(const yaml_event_t *event, const Node *place)
{
    Node *node = node_new(NODE_SCALAR, place);
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < event->data.scalar.length; i++) {
        const char c = (char)event->data.scalar.value[i];
        if (c)
            g_string_append_c(text, c);
        else
            g_string_append(text, "\\0");
    }
    node->had_nul = text->len != event->data.scalar.length;
    node->text = g_string_free(text, false);

    const yaml_scalar_style_t style = event->data.scalar.style;
    const bool is_block = style == YAML_LITERAL_SCALAR_STYLE || style == YAML_FOLDED_SCALAR_STYLE;
    /* "escape: |" is an empty block, but was not meant as ''. */
    node->plain = (style == YAML_PLAIN_SCALAR_STYLE && !event->data.scalar.tag) || (is_block && !*node->text);
    node->folded = (style == YAML_PLAIN_SCALAR_STYLE || style == YAML_FOLDED_SCALAR_STYLE) &&
                   event->end_mark.line > event->start_mark.line;
    return node;
}

/* Copies in the entries that "<<" names. Checking lets the first of each key win. */
static bool merge(Parser *self, Node *mapping, const Node *from, bool may_be_list)
{
    if (from->kind == NODE_SCALAR || (from->kind == NODE_LIST && !may_be_list)) {
        problems_add(self->problems, from, "'<<' takes a mapping or a list of them\nhint: write '<<: *anchor'");
        return false;
    }
    for (unsigned i = 0; i < from->children->len; i++) {
        const Node *child = node_child(from, i);
        if (from->kind == NODE_MAPPING)
            node_add(mapping, child->key, node_copy(child))->inherited = true;
        else if (!merge(self, mapping, child, false))
            return false;
    }
    return true;
}

/* Reads one value; at the end of the list or mapping, succeeds with NULL. */
static bool read_child(Parser *self, unsigned depth, Node **out_child)
{
    g_auto(yaml_event_t) event = {0};
    if (!next_event(self, &event))
        return false;
    if (event.type == YAML_SEQUENCE_END_EVENT || event.type == YAML_MAPPING_END_EVENT)
        return true;
    *out_child = read_value(self, &event, depth);
    return *out_child != NULL;
}

static bool read_items(Parser *self, Node *list, unsigned depth)
{
    for (;;) {
        Node *item = NULL;
        if (!read_child(self, depth, &item))
            return false;
        if (!item)
            return true;
        node_add(list, NULL, item);
    }
}

static bool read_entries(Parser *self, Node *mapping, unsigned depth)
{
    g_autoptr(Node) merged = node_new(NODE_MAPPING, mapping);
    for (;;) {
        g_autoptr(Node) key = NULL;
        g_autoptr(Node) value = NULL;
        if (!read_child(self, depth, &key))
            return false;
        if (!key)
            break;
        if (key->kind != NODE_SCALAR) {
            problems_add(self->problems, key,
                         "a key must be a word, not a list or mapping\nhint: write a variable as ${NAME}, and put "
                         "quotes around a value that starts with '{' or '['");
            return false;
        }
        if (!read_child(self, depth, &value) || !value)
            return false;
        value->line = key->line;
        if (!key->plain || !g_str_equal(key->text, "<<"))
            node_add(mapping, key->text, g_steal_pointer(&value));
        else if (!merge(self, merged, value, true))
            return false;
    }
    g_ptr_array_extend_and_steal(mapping->children, g_steal_pointer(&merged->children));
    merged->children = g_ptr_array_new();
    return true;
}

static Node *read_value(Parser *self, const yaml_event_t *event, unsigned depth)
{
    const Node place = {.file = self->file, .line = event->start_mark.line + 1};
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(self, event, depth, &place);

    g_autoptr(Node) node = NULL;
    const yaml_char_t *anchor = NULL;
    if (event->type == YAML_SCALAR_EVENT) {
        node = read_scalar(event, &place);
        anchor = event->data.scalar.anchor;
        /* Ignoring a tag would turn "where: ! deleted" into its opposite. */
        if (event->data.scalar.tag && !g_str_equal(event->data.scalar.tag, YAML_STR_TAG)) {
            problems_add(self->problems, node,
                         "YAML tags are not supported\nhint: put quotes around a value that starts with '!'");
            return NULL;
        }
    } else if (event->type == YAML_SEQUENCE_START_EVENT) {
        node = node_new(NODE_LIST, &place);
        anchor = event->data.sequence_start.anchor;
    } else {
        node = node_new(NODE_MAPPING, &place);
        anchor = event->data.mapping_start.anchor;
    }

    if (!charge(self, node, depth, &place) || (node->kind == NODE_LIST && !read_items(self, node, depth + 1)) ||
        (node->kind == NODE_MAPPING && !read_entries(self, node, depth + 1)))
        return NULL;
    if (anchor) {
        if (!charge(self, node, depth, &place))
            return NULL;
        g_hash_table_insert(self->anchors, g_strdup((const char *)anchor), node_copy(node));
    }
    return g_steal_pointer(&node);
}

static void read_stream(Parser *self, GPtrArray *documents)
{
    for (;;) {
        g_auto(yaml_event_t) event = {0};
        if (!next_event(self, &event) || event.type == YAML_STREAM_END_EVENT)
            return;
        if (event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        g_hash_table_remove_all(self->anchors);
        g_autoptr(Node) root = NULL;
        g_auto(yaml_event_t) end = {0};
        if (!read_child(self, 1, &root) || !root || !next_event(self, &end))
            return;
        if (!node_is_null(root))
            g_ptr_array_add(documents, g_steal_pointer(&root));
    }
}

GPtrArray *documents_read(const char *path, Problems *problems)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) content = small_file_read(path, &error);
    if (content)
        return documents_parse(content, path, problems);
    problems_add(problems, &(Node){.file = path}, "cannot read the file: %s", error->message);
    return g_ptr_array_new();
}

GPtrArray *documents_parse(GBytes *content, const char *path, Problems *problems)
{
    GPtrArray *documents = g_ptr_array_new_with_free_func((GDestroyNotify)node_free);
    if (g_bytes_get_size(content) == 0)
        return documents;

    g_autoptr(GHashTable) anchors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)node_free);
    Parser parser = {.file = path, .content = content, .problems = problems, .anchors = anchors};
    yaml_parser_initialize(&parser.yaml);
    yaml_parser_set_input_string(&parser.yaml, g_bytes_get_data(content, NULL), g_bytes_get_size(content));
    read_stream(&parser, documents);
    yaml_parser_delete(&parser.yaml);
    return documents;
}
