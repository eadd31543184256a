#include "agent/hive/ddl.h"

#include "formats/widening.h"

char *hive_type_name(Type type, FormatId format)
{
    const Type stored = type_in_format(type, format);
    if (stored.id == TYPE_TIME)
        return g_strdup("string");
    return type_is_timestamp(stored) ? g_strdup("timestamp") : type_to_string(stored);
}

bool hive_types_equal(Type a, Type b, FormatId format)
{
    g_autofree char *first = hive_type_name(a, format);
    g_autofree char *second = hive_type_name(b, format);
    return g_str_equal(first, second);
}

char *hive_ddl_create_database(const HiveName *name)
{
    GString *sql = g_string_new("CREATE DATABASE IF NOT EXISTS ");
    hive_append_identifier(sql, name->database);
    return g_string_free(sql, false);
}

void hive_append_column(GString *sql, const Field *field, FormatId format)
{
    g_autofree char *type = hive_type_name(field->type, format);
    hive_append_identifier(sql, field->name);
    if (field->max_characters > 0)
        g_string_append_printf(sql, " %s(%u)", field->is_padded ? "char" : "varchar", field->max_characters);
    else
        g_string_append_printf(sql, " %s", type);
}

void hive_append_columns(GString *sql, const HiveFiles *files, size_t first)
{
    for (size_t i = first; i < files->schema->count; i++)
        hive_append_column(g_string_append(sql, i > first ? ", " : " ("), &files->schema->fields[i],
                           files->layout->format);
    g_string_append_c(sql, ')');
}

static void append_delimiter(GString *sql, const char *clause, char delimiter)
{
    g_string_append(sql, clause);
    /* Hive takes a delimiter that looks like a number for a byte's value. */
    if (g_ascii_isdigit(delimiter))
        g_string_append_printf(sql, "'%d'", delimiter);
    else
        hive_append_string(sql, (char[]){delimiter, '\0'});
}

static void append_text_format(GString *sql, const TextStyle *style)
{
    append_delimiter(sql, " ROW FORMAT DELIMITED FIELDS TERMINATED BY ", style->field_delimiter);
    if (style->escape)
        append_delimiter(sql, " ESCAPED BY ", style->escape);
    g_string_append(sql, " NULL DEFINED AS ");
    hive_append_string(sql, text_style_shows_marker(style) ? "\\N" : style->null_string);
}

static GString *start_table(const char *command, const HiveName *name, const HiveFiles *files)
{
    GString *sql = hive_sql_on(command, name, "");
    hive_append_columns(sql, files, 0);
    if (files->keys && files->keys->count > 0) {
        const HiveFiles folders = {.schema = files->keys, .layout = &(FileLayout){.format = FORMAT_TEXT}};
        hive_append_columns(g_string_append(sql, " PARTITIONED BY"), &folders, 0);
    }
    return sql;
}

static char *end_table(GString *sql, const char *const *properties)
{
    for (; properties && *properties; properties += 2) {
        hive_append_string(g_string_append(sql, ", "), properties[0]);
        hive_append_string(g_string_append_c(sql, '='), properties[1]);
    }
    return g_string_free(g_string_append_c(sql, ')'), false);
}

#define START_PROPERTIES " TBLPROPERTIES ('" HIVE_MADE_BY_US "'='true'"

static GString *start_table_over_files(const char *command, const HiveName *name, const HiveFiles *files)
{
    const FileLayout *layout = files->layout;
    GString *sql = start_table(command, name, files);
    if (layout_is_delimited(layout))
        append_text_format(sql, &layout->text);
    g_string_append_printf(sql, " STORED AS %s", format_get(layout->format)->hive.stored_as);
    if (files->folder)
        hive_append_string(g_string_append(sql, " LOCATION "), files->folder);
    g_string_append(sql, START_PROPERTIES);
    if (layout->format == FORMAT_TEXT && layout->text.header)
        g_string_append(sql, ", 'skip.header.line.count'='1'");
    return sql;
}

char *hive_ddl_create_table(const HiveName *name, const HiveFiles *files, const char *const *properties)
{
    return end_table(start_table_over_files("CREATE EXTERNAL TABLE ", name, files), properties);
}

char *hive_ddl_create_orc_table(const HiveName *name, const HiveFiles *files, const char *const *properties)
{
    return end_table(g_string_append(start_table("CREATE TABLE ", name, files), " STORED AS ORC" START_PROPERTIES),
                     properties);
}

char *hive_ddl_create_temporary_table(const HiveName *name, const HiveFiles *files)
{
    return end_table(start_table_over_files("CREATE TEMPORARY EXTERNAL TABLE ", name, files), NULL);
}

char *hive_ddl_insert(const HiveName *into, const char *partition, const HiveName *from, bool overwrite)
{
    GString *sql = hive_sql_on(overwrite ? "INSERT OVERWRITE TABLE " : "INSERT INTO TABLE ", into, partition);
    hive_append_name(g_string_append(sql, " SELECT * FROM "), from);
    return g_string_free(sql, false);
}

char *hive_ddl_disown_files(const HiveName *name)
{
    return g_string_free(
        hive_sql_on("ALTER TABLE ", name, " SET TBLPROPERTIES ('EXTERNAL'='TRUE', 'external.table.purge'='false')"),
        false);
}

char *hive_ddl_drop_table(const HiveName *name)
{
    return g_string_free(hive_sql_on("DROP TABLE IF EXISTS ", name, ""), false);
}

char *hive_ddl_reset_statistics(const HiveName *name)
{
    return g_string_free(hive_sql_on("ALTER TABLE ", name, " UPDATE STATISTICS SET ('numRows'='-1')"), false);
}
