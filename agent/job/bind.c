#include "agent/job/bind.h"

#include "agent/job/text_settings.h"

#include <cyaml/cyaml.h>

#define POINTER (CYAML_FLAG_OPTIONAL | CYAML_FLAG_POINTER)

static const cyaml_schema_value_t list_item = {CYAML_VALUE_STRING(CYAML_FLAG_POINTER, char, 0, CYAML_UNLIMITED)};
static const cyaml_schema_field_t pair_fields[] = {
    CYAML_FIELD_STRING_PTR("name", CYAML_FLAG_POINTER, Pair, name, 0, CYAML_UNLIMITED),
    CYAML_FIELD_STRING_PTR("value", CYAML_FLAG_POINTER, Pair, value, 0, CYAML_UNLIMITED),
    CYAML_FIELD_END,
};
static const cyaml_schema_value_t pair_item = {CYAML_VALUE_MAPPING(CYAML_FLAG_DEFAULT, Pair, pair_fields)};

#define BIND_TEXT CYAML_VALUE_STRING(POINTER, char, 0, CYAML_UNLIMITED)
#define BIND_SQL BIND_TEXT
#define BIND_COMMAND BIND_TEXT
#define BIND_VARIABLE_NAME BIND_TEXT
#define BIND_CLASS_NAME BIND_TEXT
#define BIND_INPUT_PATH BIND_TEXT
#define BIND_DATABASE_URL BIND_TEXT
#define BIND_CALENDAR BIND_TEXT
#define BIND_TIME_ZONE BIND_TEXT
#define BIND_CHARACTER BIND_TEXT
#define BIND_CHARACTER_OR_NONE BIND_TEXT
#define BIND_NULL_MARKER BIND_TEXT
#define BIND_REPLACEMENT BIND_TEXT
#define BIND_NUMBER(...) CYAML_VALUE_UINT(CYAML_FLAG_OPTIONAL, unsigned)
#define BIND_CHOICE BIND_NUMBER
#define BIND_FORMAT BIND_NUMBER()
#define BIND_DURATION CYAML_VALUE_UINT(CYAML_FLAG_OPTIONAL, uint64_t)
#define BIND_OPTIONAL_DURATION CYAML_VALUE_UINT(POINTER, uint64_t)
#define BIND_SIZE BIND_DURATION
#define BIND_BOOLEAN CYAML_VALUE_BOOL(CYAML_FLAG_OPTIONAL, bool)
#define BIND_OPTIONAL_BOOLEAN CYAML_VALUE_BOOL(POINTER, bool)
#define BIND_LIST CYAML_VALUE_SEQUENCE(POINTER, char *, &list_item, 0, CYAML_UNLIMITED)
#define BIND_SQL_LIST BIND_LIST
#define BIND_PAIRS(kind) CYAML_VALUE_SEQUENCE(POINTER, Pair, &pair_item, 0, CYAML_UNLIMITED)
#define BIND_MAPPING(name, Struct) CYAML_VALUE_MAPPING(POINTER, Struct, name##_fields)
#define BIND_SOURCE BIND_MAPPING(source, SourceSettings)
#define BIND_DEFAULTS(name) .type = CYAML_IGNORE, .flags = CYAML_FLAG_OPTIONAL
#define BIND_NAMED BIND_DEFAULTS

// clang-format off
#define SECTION(name) static const cyaml_schema_field_t name##_fields[] = {
#define OPTION(Struct, member, name, flags, type, fallback, help) \
    {.key = (name), .data_offset = offsetof(Struct, member), .value = {BIND_##type}, \
     .count_offset = offsetof(Struct, member) + sizeof(char **), .count_size = sizeof(unsigned)},
#define AT_MOST_ONE(...)
#define AT_LEAST_ONE(...)
#define END_SECTION(name) CYAML_FIELD_END};
#include "agent/job/options.def"
// clang-format on

static const cyaml_schema_value_t job_schema = {CYAML_VALUE_MAPPING(CYAML_FLAG_POINTER, Job, job_fields)};
static const cyaml_schema_value_t site_schema = {CYAML_VALUE_MAPPING(CYAML_FLAG_POINTER, Site, site_fields)};
static const cyaml_config_t config = {.mem_fn = cyaml_mem, .log_level = CYAML_LOG_ERROR};

static void write_string(GString *yaml, const char *text)
{
    g_string_append_c(yaml, '"');
    for (const char *c = text; *c; c = g_utf8_next_char(c)) {
        if (g_ascii_isalnum(*c))
            g_string_append_c(yaml, *c);
        else
            g_string_append_printf(yaml, "\\U%08x", g_utf8_get_char(c));
    }
    g_string_append_c(yaml, '"');
}

static bool write_value(GString *yaml, const Node *node);

/* libcyaml has no mapping with free keys, so it gets a list. */
static bool write_pairs(GString *yaml, const Node *node)
{
    g_string_append_c(yaml, '[');
    for (unsigned i = 0; i < node->children->len; i++) {
        write_string(g_string_append(yaml, "{name: "), node_child(node, i)->key);
        if (!write_value(g_string_append(yaml, ", value: "), node_child(node, i)))
            return false;
        g_string_append(yaml, "},\n");
    }
    g_string_append_c(yaml, ']');
    return true;
}

static bool write_value(GString *yaml, const Node *node)
{
    if (node->kind == NODE_SCALAR) {
        const ScalarKind kind = node->option->kind;
        if (kind == SCALAR_NUMBER || kind == SCALAR_DURATION || kind == SCALAR_SIZE || kind == SCALAR_BOOLEAN ||
            kind == SCALAR_CHOICE)
            g_string_append_printf(yaml, "%" G_GUINT64_FORMAT, node->number);
        else if (g_utf8_validate(node->text, -1, NULL))
            write_string(yaml, node->text);
        else
            return false;
        return true;
    }
    if (node->option && node->option->shape == SHAPE_PAIRS)
        return write_pairs(yaml, node);
    g_string_append_c(yaml, node->kind == NODE_LIST ? '[' : '{');
    for (unsigned i = 0; i < node->children->len; i++) {
        const Node *child = node_child(node, i);
        if (child->option->shape == SHAPE_NAMED || child->option->shape == SHAPE_DEFAULTS)
            continue;
        if (child->key)
            g_string_append_printf(yaml, "%s: ", child->key);
        if (!write_value(yaml, child))
            return false;
        g_string_append(yaml, ",\n");
    }
    g_string_append_c(yaml, node->kind == NODE_LIST ? ']' : '}');
    return true;
}

static void *bind_document(const Node *document, const cyaml_schema_value_t *schema)
{
    g_autoptr(GString) yaml = g_string_new(NULL);
    cyaml_data_t *data = NULL;
    if (write_value(yaml, document))
        cyaml_load_data((const uint8_t *)yaml->str, yaml->len, &config, schema, &data, NULL);
    return data;
}

Job *bind_job(const Node *document)
{
    Job *job = bind_document(document, &job_schema);
    if (job)
        job->settings = node_copy(document);
    return job;
}

Site *bind_site(const Node *document)
{
    Site *site = bind_document(document, &site_schema);
    if (site)
        site->settings = node_copy(document);
    return site;
}

static void *pack_document(Pack *pack, void *data, const cyaml_schema_value_t *schema)
{
    char *yaml = NULL;
    size_t size = 0;
    if (!pack_is_read(pack))
        cyaml_save_data(&yaml, &size, &config, schema, data, 0);
    g_autoptr(GBytes) bytes = pack_is_read(pack) ? NULL : g_bytes_new_with_free_func(yaml, size, free, yaml);
    pack_bytes(pack, &bytes);
    if (pack_is_read(pack) && g_bytes_get_size(bytes) > 0)
        cyaml_load_data(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), &config, schema, &data, NULL);
    return data;
}

void bind_pack_job(Pack *pack, Job **job)
{
    *job = pack_document(pack, *job, &job_schema);
    if (*job && pack_is_read(pack))
        (*job)->settings = node_new(NODE_MAPPING, &(Node){.file = "the job"});
}

void bind_pack_site(Pack *pack, Site **site)
{
    *site = pack_document(pack, *site, &site_schema);
    if (*site && pack_is_read(pack))
        (*site)->settings = node_new(NODE_MAPPING, &(Node){.file = "the site"});
}

void job_free(Job *self)
{
    if (self)
        node_free(self->settings);
    cyaml_free(&config, &job_schema, self, 0);
}

void site_free(Site *self)
{
    if (!self)
        return;
    node_free(self->settings);
    site_stop(self);
    cyaml_free(&config, &site_schema, self, 0);
}
