#include "agent/hive/table.h"

#include "formats/json_member.h"

#include <jansson.h>
#include <string.h>

#define PADDED_WIDTH 20

static HiveTable *table_new(void)
{
    HiveTable *self = g_new0(HiveTable, 1);
    self->kind = g_strdup("");
    self->location = g_strdup("");
    self->serde = g_strdup("");
    self->input_format = g_strdup("");
    self->column_names = g_ptr_array_new_with_free_func(g_free);
    self->column_types = g_ptr_array_new_with_free_func(g_free);
    self->key_names = g_ptr_array_new_with_free_func(g_free);
    self->key_types = g_ptr_array_new_with_free_func(g_free);
    self->properties = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return self;
}

static void set_text(char **member, const char *text)
{
    g_free(*member);
    *member = g_strdup(text);
}

static void add_column(HiveTable *self, const char *name, const char *type, bool is_key)
{
    char *plain = g_strchomp(g_ascii_strdown(name, -1));
    unsigned index;
    /* Some descriptions list the partition keys among the columns too. */
    if (is_key && g_ptr_array_find_with_equal_func(self->column_names, plain, g_str_equal, &index)) {
        g_ptr_array_remove_index(self->column_names, index);
        g_ptr_array_remove_index(self->column_types, index);
    }
    g_ptr_array_add(is_key ? self->key_names : self->column_names, plain);
    g_ptr_array_add(is_key ? self->key_types : self->column_types, g_strchomp(g_ascii_strdown(type, -1)));
}

static HiveTable *finish(HiveTable *self, GError **error)
{
    if (*self->kind)
        return self;
    hive_table_free(self);
    fail(error, ERROR_FATAL, "Hive's description of the table cannot be understood");
    return NULL;
}

static void add_json_columns(HiveTable *self, const json_t *columns, bool are_keys)
{
    for (size_t i = 0; i < json_array_size(columns); i++) {
        const json_t *column = json_array_get(columns, i);
        add_column(self, member_text_or_empty(column, "name"), member_text_or_empty(column, "type"), are_keys);
    }
}

static void add_json_properties(HiveTable *self, const json_t *owner)
{
    json_t *properties = json_object_get(owner, "parameters");
    for (void *i = json_object_iter(properties); i; i = json_object_iter_next(properties, i)) {
        const char *key = json_object_iter_key(i);
        g_hash_table_insert(self->properties, g_strdup(key), g_strdup(member_text_or_empty(properties, key)));
    }
}

HiveTable *hive_table_from_json(const char *text, GError **error)
{
    json_auto_t *root = json_loads(text, JSON_ALLOW_NUL, NULL);
    const json_t *table = json_object_get(root, "tableInfo");
    const json_t *storage = json_object_get(table, "sd");
    const json_t *serde = json_object_get(storage, "serdeInfo");

    HiveTable *self = table_new();
    set_text(&self->kind, member_text_or_empty(table, "tableType"));
    set_text(&self->location, member_text_or_empty(storage, "location"));
    set_text(&self->input_format, member_text_or_empty(storage, "inputFormat"));
    set_text(&self->serde, member_text_or_empty(serde, "serializationLib"));
    self->bucketed = json_integer_value(json_object_get(storage, "numBuckets")) > 0;
    self->stored_in_subfolders = json_is_true(json_object_get(storage, "storedAsSubDirectories"));
    add_json_columns(self, json_object_get(root, "columns"), false);
    add_json_columns(self, json_object_get(table, "partitionKeys"), true);
    add_json_properties(self, serde);
    add_json_properties(self, table);
    return finish(self, error);
}

static char *unpad(const char *cell)
{
    char *value = g_strdup(cell);
    return g_utf8_strlen(value, -1) > PADDED_WIDTH ? value : g_strchomp(value);
}

/* Java's escapes are JSON's. */
static char *unescape(const char *cell)
{
    g_autofree char *bare = unpad(cell);
    g_autofree char *quoted = g_strconcat("\"", bare, "\"", NULL);
    json_auto_t *value = json_loads(quoted, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    return g_strdup(json_is_string(value) ? json_string_value(value) : bare);
}

static void read_labelled_row(HiveTable *self, const char *label, const char *cell)
{
    g_autofree char *value = unpad(cell);
    if (g_str_has_prefix(label, "Table Type:"))
        set_text(&self->kind, value);
    else if (g_str_has_prefix(label, "Location:"))
        set_text(&self->location, value);
    else if (g_str_has_prefix(label, "SerDe Library:"))
        set_text(&self->serde, value);
    else if (g_str_has_prefix(label, "InputFormat:"))
        set_text(&self->input_format, value);
    else if (g_str_has_prefix(label, "Num Buckets:"))
        self->bucketed = g_ascii_strtoll(value, NULL, 10) > 0;
    else if (g_str_has_prefix(label, "Stored As SubDirectories:"))
        self->stored_in_subfolders = true;
}

/* The table's parameters come before the SerDe's, and win. */
static void read_parameter_row(HiveTable *self, char **cells)
{
    g_autofree char *key = unpad(cells[1]);
    if (*key && !g_hash_table_contains(self->properties, key))
        g_hash_table_insert(self->properties, g_steal_pointer(&key), unescape(cells[2]));
}

HiveTable *hive_partition_from_formatted(const GPtrArray *rows)
{
    HiveTable *self = table_new();
    bool in_keys = false;
    bool in_details = false;
    for (unsigned i = 0; i < rows->len; i++) {
        char **cells = rows->pdata[i];
        if (g_strv_length(cells) < 3)
            continue;
        const bool first_is_blank = !cells[0][strspn(cells[0], " ")];
        if (g_str_has_prefix(cells[0], "# Partition Information"))
            in_keys = true;
        else if (g_str_has_prefix(cells[0], "# Detailed "))
            in_details = true;
        else if (in_details && first_is_blank)
            read_parameter_row(self, cells);
        else if (in_details)
            read_labelled_row(self, cells[0], cells[1]);
        else if (!first_is_blank && cells[0][0] != '#' && *cells[1])
            add_column(self, cells[0], cells[1], in_keys);
    }
    return self;
}

HiveTable *hive_table_from_formatted(const GPtrArray *rows, GError **error)
{
    return finish(hive_partition_from_formatted(rows), error);
}

static const char *const text_properties[] = {"field.delim", "serialization.format", "escape.delim",
                                              "serialization.null.format"};

bool hive_table_may_have_lost_spaces(const HiveTable *self)
{
    for (size_t i = 0; i < G_N_ELEMENTS(text_properties); i++)
        if (g_strcmp0(hive_table_property(self, text_properties[i]), "") == 0)
            return true;
    return false;
}

void hive_table_restore_spaces(HiveTable *self, const char *line)
{
    line += strspn(line, " ");
    for (size_t i = 0; i < G_N_ELEMENTS(text_properties); i++) {
        g_autofree char *start = g_strdup_printf("'%s'='", text_properties[i]);
        const char *value = hive_table_property(self, text_properties[i]);
        if (g_str_has_prefix(line, start) && value && !value[strspn(value, " ")])
            g_hash_table_insert(self->properties, g_strdup(text_properties[i]),
                                g_strnfill(strspn(line + strlen(start), " "), ' '));
    }
}

bool hive_table_is_orc(const HiveTable *self)
{
    return g_str_equal(self->serde, "org.apache.hadoop.hive.ql.io.orc.OrcSerde");
}

const char *hive_table_property(const HiveTable *self, const char *key)
{
    return g_hash_table_lookup(self->properties, key);
}

bool hive_table_says(const HiveTable *self, const char *key, const char *value)
{
    const char *actual = hive_table_property(self, key);
    return actual && g_ascii_strcasecmp(actual, value) == 0;
}

void hive_table_free(HiveTable *self)
{
    g_free(self->kind);
    g_free(self->location);
    g_free(self->serde);
    g_free(self->input_format);
    g_ptr_array_unref(self->column_names);
    g_ptr_array_unref(self->column_types);
    g_ptr_array_unref(self->key_names);
    g_ptr_array_unref(self->key_types);
    g_hash_table_unref(self->properties);
    g_free(self);
}
