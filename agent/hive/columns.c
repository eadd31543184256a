#include "agent/hive/columns.h"

#include "formats/widening.h"

#define AVRO_TIMESTAMP_DIGITS 3
#define MAX_CHAR 255
#define MAX_VARCHAR 65535

static bool read_length(const char *name, Field *field)
{
    g_auto(GStrv) parts = g_regex_split_simple("^(var|)char *\\( *(\\d{1,5}) *\\)\\z", name, 0, 0);
    if (g_strv_length(parts) < 3)
        return false;
    field->type = (Type){.id = TYPE_STRING};
    field->is_padded = !*parts[1];
    field->max_characters = (unsigned)g_ascii_strtoull(parts[2], NULL, 10);
    return field->max_characters > 0 && field->max_characters <= (field->is_padded ? MAX_CHAR : MAX_VARCHAR);
}

bool hive_type_read(const char *text, FormatId format, Field *field)
{
    static const char *const synonyms[][2] = {
        {"integer", "int"}, {"double precision", "double"}, {"decimal", "decimal(10,0)"}, {"numeric", "decimal(10,0)"}};
    g_autofree char *lower = g_strstrip(g_ascii_strdown(text, -1));
    const char *name = lower;
    for (size_t i = 0; i < G_N_ELEMENTS(synonyms); i++)
        name = g_str_equal(lower, synonyms[i][0]) ? synonyms[i][1] : name;
    if (read_length(name, field))
        return true;
    field->max_characters = 0;
    field->is_padded = false;
    /* Of our names for times, Hive has only that one. */
    if ((g_str_has_prefix(name, "time") && !g_str_equal(name, "timestamp")) ||
        !type_from_string(name, &field->type, NULL))
        return false;
    if (field->type.id == TYPE_TIMESTAMP && format == FORMAT_AVRO)
        field->type.scale = AVRO_TIMESTAMP_DIGITS;
    return true;
}

Schema *hive_table_schema(const HiveTable *table, FormatId format, GError **error)
{
    g_autoptr(Schema) schema = schema_new();
    for (unsigned i = 0; i < table->column_names->len; i++) {
        const char *name = table->column_names->pdata[i], *type = table->column_types->pdata[i];
        if (!hive_type_read(type, format, schema_add(schema, name, (Type){0}, NULL))) {
            fail(error, ERROR_FATAL,
                 "its column '%s' is %s, which we cannot write\n"
                 "hint: import to a new 'hive-table', then copy the rows over with INSERT ... SELECT",
                 name, type);
            return NULL;
        }
    }
    return g_steal_pointer(&schema);
}

bool hive_table_is_ours(const HiveTable *table)
{
    const char *purge = hive_table_property(table, "external.table.purge");
    return hive_table_property(table, HIVE_MADE_BY_US) && g_str_equal(table->kind, "EXTERNAL_TABLE") &&
           (!purge || g_ascii_strcasecmp(purge, "false") == 0);
}

/* Without CASCADE, old partitions would keep the old columns for good. */
static char *end_alter(GString *sql, const HiveTable *table)
{
    return g_string_free(g_string_append(sql, table->key_names->len > 0 ? " CASCADE" : ""), false);
}

static bool refuse_difference(const HiveTable *table, const HiveFiles *files, size_t index, GError **error)
{
    const Field *field = index < files->schema->count ? &files->schema->fields[index] : NULL;
    g_autofree char *type = field ? hive_type_name(field->type, files->layout->format) : NULL;
    g_autofree char *ours = field ? g_strdup_printf("'%s' %s", field->name, type) : g_strdup("absent");
    return fail(error, ERROR_FATAL,
                "column %zu is '%s' %s in the table, but %s in the job's files\n"
                "hint: make them agree with ALTER TABLE, or name a new 'hive-table'",
                index + 1, (char *)table->column_names->pdata[index], (char *)table->column_types->pdata[index], ours);
}

GPtrArray *hive_columns_alter(const HiveName *name, const HiveTable *table, const HiveFiles *files, GError **error)
{
    const FormatId format = files->layout->format;
    g_autoptr(Schema) columns = hive_table_schema(table, format, error);
    if (!columns)
        return NULL;
    g_autoptr(GPtrArray) statements = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < columns->count; i++) {
        const Field *column = &columns->fields[i];
        const Field *field = i < files->schema->count ? &files->schema->fields[i] : NULL;
        const bool same_name = field && g_ascii_strcasecmp(column->name, field->name) == 0;
        if (same_name && hive_types_equal(column->type, field->type, format))
            continue;
        /* ORC widens a float through its shortest text, which spells another number. */
        const bool is_stuck = column->type.id == TYPE_FLOAT && hive_table_is_orc(table);
        if (!same_name || is_stuck || !type_widens(column->type, field->type, files->layout)) {
            refuse_difference(table, files, i, error);
            return NULL;
        }
        GString *sql = hive_sql_on("ALTER TABLE ", name, " CHANGE COLUMN ");
        hive_append_identifier(sql, field->name);
        hive_append_column(g_string_append_c(sql, ' '), field, format);
        g_ptr_array_add(statements, end_alter(sql, table));
    }
    if (files->schema->count > columns->count) {
        GString *sql = hive_sql_on("ALTER TABLE ", name, " ADD COLUMNS");
        hive_append_columns(sql, files, columns->count);
        g_ptr_array_add(statements, end_alter(sql, table));
    }
    return g_steal_pointer(&statements);
}
