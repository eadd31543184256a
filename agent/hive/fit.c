#include "agent/hive/fit.h"

#include "agent/hive/folder.h"

#define OTHER_TABLE_HINT "\nhint: import to a new 'hive-table', then copy the rows over with INSERT ... SELECT"

const char *hive_table_special_kind(const HiveTable *table)
{
    if (!g_str_has_suffix(table->kind, "_TABLE"))
        return "a view";
    return hive_table_property(table, "storage_handler") ? "kept by a storage handler" : NULL;
}

bool hive_table_is_transactional(const HiveTable *table)
{
    return hive_table_says(table, "transactional", "true");
}

bool hive_table_needs_insert(const HiveTable *table)
{
    return hive_table_is_transactional(table) || table->bucketed || table->stored_in_subfolders ||
           hive_table_is_orc(table);
}

static FormatId table_format(const HiveTable *table)
{
    for (FormatId id = FORMAT_TEXT; id < FORMAT_COUNT; id++) {
        const Format *format = format_get(id);
        if (g_str_equal(table->serde, format->hive.serde) &&
            g_str_equal(table->input_format, format->hive.input_format))
            return id;
    }
    return FORMAT_UNSET;
}

/* Properties that change what a reader makes of a file, each with the values that do not. */
static const struct {
    FormatId format;
    const char *key;
    const char *harmless[2];
} reader_properties[] = {
    {FORMAT_TEXT, "skip.header.line.count", {"0", "1"}},
    {FORMAT_TEXT, "skip.footer.line.count", {"0"}},
    {FORMAT_TEXT, "serialization.encoding", {"UTF-8", "UTF8"}},
    {FORMAT_TEXT, "hive.serialization.decode.binary.as.base64", {"true"}},
    {FORMAT_TEXT, "textinputformat.record.delimiter", {"\n"}},
    {FORMAT_TEXT, "timestamp.formats", {NULL}},
    {FORMAT_SEQUENCE, "skip.header.line.count", {"0"}},
    {FORMAT_AVRO, "avro.schema.literal", {"none"}},
    {FORMAT_AVRO, "avro.schema.url", {"none"}},
};

static bool check_properties(const HiveTable *table, FormatId format, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(reader_properties); i++) {
        const char *key = reader_properties[i].key;
        const char *const *harmless = reader_properties[i].harmless;
        const FormatId concerned = reader_properties[i].format;
        if (!(concerned == format || (concerned == FORMAT_TEXT && format == FORMAT_SEQUENCE)) ||
            !hive_table_property(table, key) || (harmless[0] && hive_table_says(table, key, harmless[0])) ||
            (harmless[1] && hive_table_says(table, key, harmless[1])))
            continue;
        return fail(error, ERROR_FATAL, "its property '%s' changes how files are read" OTHER_TABLE_HINT, key);
    }
    return true;
}

/* As LazySimpleSerDe takes it: a number is a byte's value, and of other text only the first character counts. */
static bool read_delimiter(const char *value, const char *what, char *out_delimiter, GError **error)
{
    int64_t byte = 0;
    if (!g_ascii_string_to_signed(value, 10, INT8_MIN, INT8_MAX, &byte, NULL))
        byte = (unsigned char)value[0];
    *out_delimiter = (char)byte;
    return (byte > 0 && byte <= INT8_MAX) ||
           fail(error, ERROR_FATAL, "its %s is not an ASCII character that we can write" OTHER_TABLE_HINT, what);
}

static bool read_text_style(const HiveTable *table, TextStyle *style, GError **error)
{
    const char *delimiter = hive_table_property(table, "field.delim");
    if (!delimiter)
        delimiter = hive_table_property(table, "serialization.format");
    const char *escape = hive_table_property(table, "escape.delim");
    const char *marker = hive_table_property(table, "serialization.null.format");

    *style = text_style_default(true);
    style->escape = '\0';
    style->header = hive_table_says(table, "skip.header.line.count", "1");
    if (marker && g_strlcpy(style->null_string, marker, TEXT_MARKER_SIZE) >= TEXT_MARKER_SIZE)
        return fail(error, ERROR_FATAL, "its NULL marker is over %d bytes" OTHER_TABLE_HINT, TEXT_MARKER_SIZE - 1);
    memcpy(style->null_non_string, style->null_string, TEXT_MARKER_SIZE);
    return (!delimiter || read_delimiter(delimiter, "field delimiter", &style->field_delimiter, error)) &&
           (!escape || read_delimiter(escape, "escape", &style->escape, error));
}

bool hive_table_layout(const HiveTable *table, bool by_insert, FileLayout *layout, GError **error)
{
    const char *kind = hive_table_special_kind(table);
    if (kind)
        return fail(error, ERROR_FATAL, "it is %s" OTHER_TABLE_HINT, kind);
    layout->format = hive_table_is_orc(table) ? FORMAT_PARQUET : table_format(table);
    if (!layout->format)
        return fail(error, ERROR_FATAL,
                    "it is read by %s and %s, not as text, SequenceFile, Avro, Parquet or ORC" OTHER_TABLE_HINT,
                    table->input_format, table->serde);
    if (!check_properties(table, layout->format, error) ||
        (format_has_text_style(layout->format) && !read_text_style(table, &layout->text, error)))
        return false;
    if (!by_insert || !format_has_text_style(layout->format))
        return true;
    /* Hive would write a line break as it is, splitting the row. Without an escape, our writer refuses one. */
    layout->text.escape = '\0';
    return !layout->text.header ||
           fail(error, ERROR_FATAL, "it skips a header line, which INSERT does not write" OTHER_TABLE_HINT);
}

static bool check_same_text(const char *key, const char *in_table, const char *in_job, GError **error)
{
    if (g_str_equal(in_table, in_job))
        return true;
    g_autofree char *theirs = g_strescape(in_table, "\\");
    g_autofree char *ours = g_strescape(in_job, "\\");
    return fail(error, ERROR_FATAL,
                "its %s is '%s', and the job's is '%s'\nhint: take '%s' out of 'text' to follow the table", key, theirs,
                ours, key);
}

static bool check_same_style(const TextStyle *table, const TextStyle *job, GError **error)
{
    return check_same_text("field-delimiter", (char[]){table->field_delimiter, '\0'},
                           (char[]){job->field_delimiter, '\0'}, error) &&
           check_same_text("escape", (char[]){table->escape, '\0'}, (char[]){job->escape, '\0'}, error) &&
           (text_style_shows_marker(job) ||
            check_same_text("null-string", table->null_string, job->null_string, error)) &&
           check_same_text("header", table->header ? "true" : "false", job->header ? "true" : "false", error);
}

bool hive_check_table_fits(const HiveTable *table, bool by_insert, const HiveFiles *files, GError **error)
{
    FileLayout layout = {0};
    if (!hive_table_layout(table, by_insert, &layout, error))
        return false;
    if (!by_insert && !hive_folder_equal(table->location, files->folder))
        return fail(error, ERROR_FATAL,
                    "its folder is %s, and the job writes to %s\n"
                    "hint: leave out 'target-dir' and 'warehouse-dir' to follow the table, or name a new 'hive-table'",
                    table->location, files->folder);
    if (layout.format != files->layout->format)
        return fail(error, ERROR_FATAL,
                    "it %s %s, and the job writes %s\n"
                    "hint: leave out 'format' and 'text' to follow the table, or name a new 'hive-table'",
                    by_insert ? "is filled from" : "holds", format_get(layout.format)->name,
                    format_get(files->layout->format)->name);
    return !layout_is_delimited(&layout) || check_same_style(&layout.text, &files->layout->text, error);
}
