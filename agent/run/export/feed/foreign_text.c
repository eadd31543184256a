#include "agent/run/export/feed/foreign_text.h"

#include "agent/job/text_settings.h"
#include "agent/run/export/feed/match.h"
#include "agent/run/read/data_file.h"
#include "formats/excerpt.h"
#include "formats/input.h"
#include "formats/text/reader.h"

#define HIVE_DELIMITER '\001'
#define MOST_SHOWN 60

static const char *base_name(const DataFile *file)
{
    return strrchr(file->path, '/') + 1;
}

/* As every other MapReduce job, too. */
static bool is_named_by_sqoop(const DataFile *file)
{
    return g_str_has_prefix(base_name(file), "part-m-") || g_str_has_prefix(base_name(file), "part-r-");
}

static bool is_named_by_hive(const DataFile *file)
{
    return g_regex_match_simple("^[0-9]{6}_[0-9]+(_copy_[0-9]+)?(\\.(gz|deflate|bz2|snappy|lz4|zst))?$",
                                base_name(file), G_REGEX_RAW, 0);
}

void foreign_text_style(const Job *job, const DataFile *file, ReaderOptions *options)
{
    const TextSettings given = job->text ? *job->text : (TextSettings){0};
    const bool by_sqoop = is_named_by_sqoop(file);
    const bool has_hive_delimiter = given.field_delimiter && *given.field_delimiter == HIVE_DELIMITER;
    const bool names_quoting = given.quoting || given.enclose;

    TextStyle style = text_style_default(false);
    if (has_hive_delimiter && !names_quoting)
        style.quoting = QUOTING_NONE;
    job_apply_text_settings(job, &style);

    TextStyle hive = text_style_default(true);
    hive.field_delimiter = style.field_delimiter;
    hive.escape = '\0';
    job_apply_text_settings(job, &hive);
    hive.as_sqoop = false;
    g_strlcpy(hive.null_non_string, hive.null_string, sizeof hive.null_non_string);
    const bool is_told_hives = has_hive_delimiter && g_strcmp0(given.null_string, "\\N") == 0;
    const bool by_hive = (is_named_by_hive(file) || (is_told_hives && !by_sqoop)) && !hive.enclose &&
                         text_style_check(&hive, NULL) &&
                         (!given.null_non_string || g_str_equal(given.null_non_string, hive.null_string));

    options->text = by_hive ? hive : style;
    options->text_codec = codec_of_text_file(file->name);
    options->may_be_escaped = by_hive && !given.escape;
    options->foreign = (ForeignText){
        .is_foreign = true,
        .keeps_blank_lines = by_sqoop || by_hive,
        .escapes_markers = by_sqoop,
        .may_be_unquoted = by_sqoop && !names_quoting,
        .doubts_markers = !given.null_string,
        .doubts_empty_rows = !given.null_string && !by_sqoop && !by_hive,
    };
}

Schema *columns_without_keys(const Schema *wanted, const Folder *folder)
{
    g_autofree int *places = match_names(folder->keys, wanted);
    Schema *columns = schema_new();
    for (size_t i = 0; i < wanted->count; i++)
        if (places[i] < 0)
            schema_add_copy(columns, &wanted->fields[i]);
    return columns;
}

static Schema *take_as_names(GStrv fields)
{
    Schema *names = schema_new();
    for (char **field = fields; *field; field++) {
        g_autofree char *name = g_utf8_make_valid(*field, -1);
        schema_add(names, g_strstrip(name), (Type){.id = TYPE_STRING}, NULL);
    }
    return names;
}

static const char *find_other_delimiter(const char *line, char delimiter)
{
    static const char *const names[] = {"\001'\\001'", "\t'\\t'", ";';'", "|'|'", ",','"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (*names[i] != delimiter && strchr(line, *names[i]))
            return names[i] + 1;
    return NULL;
}

static bool refuse_count(GStrv fields, size_t wanted, const TextStyle *style, GError **error)
{
    const size_t count = g_strv_length(fields);
    g_autofree char *line = g_strjoinv("", fields);
    const char *other = count < wanted ? find_other_delimiter(line, style->field_delimiter) : NULL;
    g_autofree char *hint =
        g_str_has_prefix(line, "sep=") ? g_strdup("remove that line, and set text.field-delimiter")
        : other      ? g_strdup_printf("set text.field-delimiter to %s if that parts the fields", other)
        : count == 1 ? g_strdup("if the line is a title, remove it; else set text.field-delimiter")
        : count == wanted + 1 && !*fields[wanted]
            ? g_strdup("the line ends with a delimiter; remove it from each line")
            : g_strdup("list the file's columns in 'columns', or add a header; and check the job's 'text'");
    return fail(error, ERROR_FATAL, "line 1 has %zu field%s, but %zu column%s to be filled\nhint: %s", count,
                count == 1 ? "" : "s", wanted, wanted == 1 ? " is" : "s are", hint);
}

static const char *first_unmatched(const Schema *names, const int *places, size_t count)
{
    for (size_t field = 0; field < names->count; field++) {
        size_t i = 0;
        while (i < count && places[i] != (int)field)
            i++;
        if (i == count)
            return names->fields[field].name;
    }
    return NULL;
}

/* Where the job does not say. A line that may be a header or a row is neither dropped nor loaded. `names` has the
 * table's types where it is `matched`. */
static bool detect_header(const Schema *names, size_t matched, const char *stranger, const DataFile *file,
                          bool *out_header, GError **error)
{
    bool has_number = false, names_no_string = false;
    for (const Field *field = names->fields; field < names->fields + names->count; field++) {
        has_number |= g_ascii_isdigit(field->name[field->name[0] == '-']);
        names_no_string |= field->type.id != TYPE_STRING;
    }
    *out_header = matched == names->count && names_no_string;
    const bool is_row = matched < names->count &&
                        (has_number || 2 * matched < names->count || is_named_by_sqoop(file) || is_named_by_hive(file));
    if (*out_header || is_row)
        return true;
    if (matched == names->count - 1 && !*names->fields[matched].name)
        return fail(error, ERROR_FATAL,
                    "line 1 ends with a delimiter\nhint: remove it from each line; or, if the line is a row, set "
                    "text.header to false");
    g_autofree char *shown = stranger ? excerpt(stranger, MOST_SHOWN, "...") : NULL;
    g_autofree char *but = shown ? g_strdup_printf(", but not '%s'", shown) : g_strdup("");
    return fail(error, ERROR_FATAL,
                "line 1 may be a header or a row: %zu of its %zu fields name a column%s\n"
                "hint: set text.header to true if it is a header, else to false",
                matched, names->count, but);
}

/* The job's `columns` stand in for a header's own names, unless those put a column elsewhere. */
static bool renames_header(const Job *job, const Schema *names, const Schema *by_position)
{
    g_autofree int *places = match_names(names, by_position);
    return job->columns_count > 0 && names->count == by_position->count &&
           match_keeps_order(places, by_position->count);
}

Schema *foreign_text_columns(const Job *job, const Folder *folder, const DataFile *file, const Schema *wanted,
                             ReaderOptions *options, GError **error)
{
    Source *source = data_file_source(folder->listing, file);
    g_auto(GStrv) fields = text_first_record(source, &options->text, options->text_codec, error);
    if (!fields)
        return NULL;
    g_autoptr(Schema) names = take_as_names(fields);
    g_autoptr(Schema) by_position = columns_without_keys(wanted, folder);
    if (names->count == 0)
        return schema_ref(options->text.header ? names : by_position);

    g_autofree int *places = match_names(names, wanted);
    size_t matched = 0;
    for (size_t i = 0; i < wanted->count; i++) {
        if (places[i] >= 0) {
            schema_replace(names, (size_t)places[i], &wanted->fields[i]);
            matched++;
        }
    }
    const bool is_told = job->text && job->text->header;
    if (!is_told && !detect_header(names, matched, first_unmatched(names, places, wanted->count), file,
                                   &options->text.header, error))
        return NULL;
    const bool is_one_long_name = matched == 0 && names->count == 1;
    if (options->text.header && !renames_header(job, names, by_position) &&
        !(is_one_long_name && by_position->count > 1))
        return g_steal_pointer(&names);
    if (names->count == by_position->count)
        return g_steal_pointer(&by_position);
    if (names->count == wanted->count)
        return schema_ref((Schema *)wanted);
    refuse_count(fields, by_position->count, &options->text, error);
    return NULL;
}
