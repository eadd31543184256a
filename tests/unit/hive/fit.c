#include "agent/hive/fit.h"
#include "agent/hive/folder.h"
#include "agent/hive/readable.h"
#include "tests/unit/helpers.h"

#include <criterion/criterion.h>

/* A text table. Both arguments are the members of a JSON object. */
static HiveTable *text_table(const char *serde_properties, const char *table_properties)
{
    g_autofree char *json = g_strdup_printf(
        "{'columns': [{'name': 'id', 'type': 'int'}], 'tableInfo': {'tableType': 'MANAGED_TABLE', 'parameters': {%s},"
        " 'sd': {'location': 'hdfs://n/t', 'inputFormat': 'org.apache.hadoop.mapred.TextInputFormat', 'serdeInfo':"
        " {'serializationLib': 'org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe', 'parameters': {%s}}}}}",
        table_properties, serde_properties);
    HiveTable *table = hive_table_from_json(g_strdelimit(json, "'", '"'), NULL);
    cr_assert_not_null(table, "%s", json);
    return table;
}

Test(hive_table_layout, reads_delimiters_as_the_serde_does)
{
    static const struct {
        const char *serde, *table;
        char delimiter, escape;
        const char *marker;
    } cases[] = {
        {"", "", '\001', 0, "\\N"},
        {"'serialization.format': '9'", "", '\t', 0, "\\N"},
        {"'serialization.format': '1', 'field.delim': '||', 'escape.delim': '^'", "", '|', '^', "\\N"},
        {"'field.delim': ','", "'field.delim': ' ', 'serialization.null.format': ''", ' ', 0, ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(HiveTable) table = text_table(cases[i].serde, cases[i].table);
        FileLayout layout = {0};
        cr_assert(hive_table_layout(table, false, &layout, NULL), "case %zu", i);
        cr_expect_eq(layout.text.field_delimiter, cases[i].delimiter, "case %zu", i);
        cr_expect_eq(layout.text.escape, cases[i].escape, "case %zu", i);
        cr_expect_str_eq(layout.text.null_string, cases[i].marker);
        cr_expect_str_eq(layout.text.null_non_string, cases[i].marker);
    }
}

Test(hive_table_layout, refuses_properties_that_change_what_is_read)
{
    static const char *const cases[][2] = {
        {"'storage_handler': 'x'", "storage handler"},
        {"'skip.header.line.count': '2'", "skip.header.line.count"},
        {"'skip.footer.line.count': '1'", "skip.footer.line.count"},
        {"'serialization.encoding': 'GBK'", "serialization.encoding"},
        {"'timestamp.formats': 'millis'", "timestamp.formats"},
        {"'hive.serialization.decode.binary.as.base64': 'false'", "base64"},
        {"'field.delim': '-2'", "field delimiter"},
        {"'field.delim': 'þ'", "field delimiter"},
        {"'field.delim': '\\u0000'", "field delimiter"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(HiveTable) table = text_table("", cases[i][0]);
        g_autoptr(GError) error = NULL;
        cr_assert_not(hive_table_layout(table, false, &(FileLayout){0}, &error), "%s", cases[i][0]);
        expect_error(error, ERROR_FATAL, cases[i][1]);
    }
}

Test(hive_table, refuses_a_description_that_is_none)
{
    static const char *const cases[] = {"", "[]", "{\"tableInfo\": 1}", "{\"tableInfo\": {\"tableType\": null}}"};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        cr_assert_null(hive_table_from_json(cases[i], &error));
        expect_error(error, ERROR_FATAL, "cannot be understood");
    }
}

Test(hive_check_readable, knows_what_each_server_can_decode_and_see)
{
    static const struct {
        HiveServer server;
        const char *folder;
        FormatId format;
        Codec codec;
        const char *refusal;
    } cases[] = {
        {{"h:1", 4, false}, "hdfs://n/t", FORMAT_PARQUET, CODEC_ZSTD, NULL},
        {{"h:1", 3, false}, "hdfs://n/t", FORMAT_AVRO, CODEC_ZSTD, "Hive 3 at h:1 cannot read zstd"},
        {{"h:1", 4, false}, "hdfs://n/t", FORMAT_TEXT, CODEC_ZSTD, "native libraries"},
        {{"h:1", 4, true}, "file:///t", FORMAT_PARQUET, CODEC_NONE, NULL},
        {{"h:1", 4, false}, "file:///t", FORMAT_PARQUET, CODEC_NONE, "runs on another host"},
        {{"h:1", 4, false}, "hdfs://[::1]/_a/b]}", FORMAT_PARQUET, CODEC_NONE, NULL},
        {{"h:1", 4, false}, "hdfs://n/a*/b", FORMAT_PARQUET, CODEC_NONE, "for a pattern"},
        {{"h:1", 4, false}, "hdfs://n/a\\b", FORMAT_PARQUET, CODEC_NONE, "for a pattern"},
        {{"h:1", 4, false}, "hdfs://n/a/.b/", FORMAT_PARQUET, CODEC_NONE, "as hidden"},
        {{"h:1", 4, false}, "hdfs://n/a😀", FORMAT_PARQUET, CODEC_NONE, "emoji"},
    };
    g_autoptr(Schema) schema = schema_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const FileLayout layout = {cases[i].format, cases[i].codec, .text = text_style_default(true)};
        g_autoptr(GError) error = NULL;
        hive_check_readable(&cases[i].server, &(HiveFiles){cases[i].folder, schema, &layout, NULL}, &error);
        if (cases[i].refusal)
            expect_error(error, ERROR_FATAL, cases[i].refusal);
        else
            assert_no_error(error);
    }
}

Test(hive_folder, tells_another_spelling_from_another_folder)
{
    cr_expect(hive_folder_equal("hdfs://NN:8020/a//b/", "hdfs://nn/a/b"));
    cr_expect(hive_folder_equal("file:/a", "file:///a"));
    cr_expect_not(hive_folder_equal("hdfs://nn/a", "hdfs://nn/A"));
    cr_expect_not(hive_folder_equal("hdfs://nn/a", "hdfs://other/a"));
    cr_expect_not(hive_folder_equal("hdfs://nn:9000/a", "hdfs://nn/a"));
    cr_expect_not(hive_folder_equal("hdfs://nn/a%20b", "hdfs://nn/a b"));
    cr_expect_not(hive_folder_equal("file:/a", "hdfs://nn/a"));
}
