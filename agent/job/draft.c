#include "agent/job/draft.h"

Draft *draft_new(const char *origin)
{
    return node_new(NODE_MAPPING, &(Node){.file = origin});
}

/* The mapping that holds the last key of `*path`, which is left pointing at that key. Made if there is an `origin`. */
static Node *find_parent(Node *node, const char **path, const char *origin)
{
    for (const char *dot; node && (dot = strchr(*path, '.')); *path = dot + 1) {
        g_autofree char *key = g_strndup(*path, (size_t)(dot - *path));
        Node *child = node_get(node, key);
        node = child || !origin ? child : node_add(node, key, draft_new(origin));
    }
    return node;
}

Node *draft_find(const Draft *self, const char *path)
{
    const Node *parent = find_parent((Node *)self, &path, NULL);
    return node_get(parent, path);
}

void draft_remove(Draft *self, const char *path)
{
    Node *parent = find_parent(self, &path, NULL);
    if (parent)
        g_ptr_array_remove(parent->children, node_get(parent, path));
}

static Node *literal(const char *value, const char *origin)
{
    g_autoptr(GString) text = g_string_new(value);
    g_string_replace(text, "${", "$${", 0);
    return node_new_scalar(text->str, &(Node){.file = origin});
}

void draft_set(Draft *self, const char *path, const char *value, const char *origin)
{
    if (!value)
        return;
    Node *node = literal(value, origin);
    draft_remove(self, path);
    Node *parent = find_parent(self, &path, origin);
    node_add(parent, path, node);
}

void draft_set_fallback(Draft *self, const char *key, const char *value)
{
    node_add(self, key, literal(value, self->file))->inherited = true;
}

static Node *collection(Draft *self, const char *path, NodeKind kind, const char *origin)
{
    Node *parent = find_parent(self, &path, origin);
    Node *found = node_get(parent, path);
    return found ? found : node_add(parent, path, node_new(kind, &(Node){.file = origin}));
}

void draft_add_item(Draft *self, const char *path, const char *value, const char *origin)
{
    if (value)
        node_add(collection(self, path, NODE_LIST, origin), NULL, literal(value, origin));
}

void draft_add_pair(Draft *self, const char *path, const char *name, const char *value, const char *origin)
{
    if (value)
        node_add(collection(self, path, NODE_MAPPING, origin), name, literal(value, origin));
}

void draft_yield_to_site(Draft *self, const Site *site)
{
    const Node *defaults = node_get(site->settings, "defaults");
    for (unsigned i = self->children->len; i-- > 0;)
        if (node_child(self, i)->inherited && node_get(defaults, node_child(self, i)->key))
            g_ptr_array_remove_index(self->children, i);
}
