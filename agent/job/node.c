#include "agent/job/node.h"

Node *node_new(NodeKind kind, const Node *place)
{
    Node *self = g_new(Node, 1);
    *self = (Node){.kind = kind, .file = g_ref_string_new_intern(place->file), .line = place->line};
    self->children = g_ptr_array_new_with_free_func((GDestroyNotify)node_free);
    return self;
}

Node *node_new_scalar(const char *text, const Node *place)
{
    Node *self = node_new(NODE_SCALAR, place);
    self->text = g_strdup(text);
    return self;
}

Node *node_copy(const Node *self)
{
    Node *copy = g_memdup2(self, sizeof *self);
    g_ref_string_acquire((char *)copy->file);
    copy->key = g_strdup(self->key);
    copy->text = g_strdup(self->text);
    copy->children = g_ptr_array_new_with_free_func((GDestroyNotify)node_free);
    for (unsigned i = 0; i < self->children->len; i++)
        g_ptr_array_add(copy->children, node_copy(node_child(self, i)));
    return copy;
}

void node_free(Node *self)
{
    if (!self)
        return;
    g_ref_string_release((char *)self->file);
    g_free(self->key);
    g_free(self->text);
    g_ptr_array_unref(self->children);
    g_free(self);
}

Node *node_add(Node *self, const char *key, Node *child)
{
    char *copy = g_strdup(key);
    g_free(child->key);
    child->key = copy;
    g_ptr_array_add(self->children, child);
    return child;
}

void node_set_text(Node *self, char *text)
{
    g_free(self->text);
    self->text = text;
}

Node *node_get(const Node *self, const char *key)
{
    for (unsigned i = 0; self && i < self->children->len; i++) {
        if (g_strcmp0(node_child(self, i)->key, key) == 0)
            return node_child(self, i);
    }
    return NULL;
}

bool node_equal(const Node *self, const Node *other)
{
    if (self->kind != other->kind || g_strcmp0(self->key, other->key) != 0)
        return false;
    if (self->kind == NODE_SCALAR)
        return g_str_equal(self->text, other->text);
    bool equal = self->children->len == other->children->len;
    for (unsigned i = 0; equal && i < self->children->len; i++)
        equal = node_equal(node_child(self, i), node_child(other, i));
    return equal;
}

bool node_is_null(const Node *self)
{
    static const char *const spellings[] = {"", "~", "null", "Null", "NULL", NULL};
    return self->kind == NODE_SCALAR && self->plain && g_strv_contains(spellings, self->text);
}

char *node_locate(const Node *self, const char *path)
{
    g_auto(GStrv) keys = g_strsplit(path ? path : "", ".", -1);
    const Node *found = self;
    for (char **key = keys; found && *key; key++)
        found = node_get(found, *key);
    const Node *place = found ? found : self;
    return place->line ? g_strdup_printf("%s:%u", place->file, place->line) : g_strdup(place->file);
}

char *node_mention_place(const Node *self)
{
    return self->line ? g_strdup_printf("on line %u", self->line) : g_strconcat("from ", self->file, NULL);
}
