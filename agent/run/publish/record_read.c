/* Reads a record, and trusts nothing in it. */
#include "agent/run/publish/record_names.h"

#include "agent/run/publish/steps.h"
#include "formats/json_member.h"

#include <inttypes.h>

static bool damaged(GError **error, const char *part)
{
    return fail(error, ERROR_FATAL,
                "it is damaged (%s)\nhint: restore it, or delete the target's .agent folder to keep the data files "
                "and forget their history",
                part);
}

/* One step down from a folder. */
static bool is_child_name(const char *name)
{
    static const char *const reserved[] = {"", ".", "..", ".agent", NULL};
    return name && !strchr(name, '/') && !g_strv_contains(reserved, name);
}

/* A child of the target, or of a partition folder in it. */
static bool is_path_in_target(const char *path)
{
    g_auto(GStrv) parts = g_strsplit(path ? path : "", "/", -1);
    for (char **part = parts; *part; part++)
        if (!is_child_name(*part) || (part[1] && !strchr(*part, '=')))
            return false;
    return *parts != NULL;
}

/* An old commit, or its attachment. */
static bool is_path_in_history(const char *path)
{
    return path && g_regex_match_simple("^\\.agent/[1-9][0-9]{0,17}(/[0-9a-f]{16}[-0-9]*)?\\z", path, G_REGEX_RAW, 0);
}

static bool read_count(const json_t *object, const char *key, uint64_t *out)
{
    const json_t *number = json_object_get(object, key);
    *out = (uint64_t)json_integer_value(number);
    return json_is_integer(number) && json_integer_value(number) >= 0;
}

static bool read_checksum(const json_t *object, uint64_t *out)
{
    const char *digits = member_text(object, "checksum");
    if (!is_run_id(digits)) /* Both are 64 bits in hex. */
        return false;
    *out = g_ascii_strtoull(digits, NULL, 16);
    return true;
}

static bool read_flag(const json_t *object, const char *key, bool *out)
{
    *out = json_is_true(json_object_get(object, key));
    return json_is_boolean(json_object_get(object, key));
}

static bool read_character(const json_t *object, const char *key, char *out)
{
    const char *text = member_text(object, key);
    if (text)
        *out = *text;
    return text && strlen(text) <= 1;
}

static bool read_marker(const json_t *object, const char *key, char *out)
{
    const char *text = member_text(object, key);
    return text && g_strlcpy(out, text, TEXT_MARKER_SIZE) < TEXT_MARKER_SIZE;
}

static bool read_quoting(const json_t *object, Quoting *out)
{
    for (*out = 0; *out < G_N_ELEMENTS(quoting_names); (*out)++)
        if (g_strcmp0(member_text(object, "quoting"), quoting_names[*out]) == 0)
            return true;
    return false;
}

static bool read_style(const json_t *text, TextStyle *style)
{
    /* Older records lack these. */
    read_flag(text, "spares-delimiters", &style->spares_delimiters);
    read_flag(text, "as-sqoop", &style->as_sqoop);
    read_flag(text, "bare-null-string", &style->bare_null_string);
    read_flag(text, "bare-null-non-string", &style->bare_null_non_string);
    return read_character(text, "field-delimiter", &style->field_delimiter) &&
           read_character(text, "line-delimiter", &style->line_delimiter) &&
           read_character(text, "enclose", &style->enclose) && read_character(text, "escape", &style->escape) &&
           read_quoting(text, &style->quoting) && read_marker(text, "null-string", style->null_string) &&
           read_marker(text, "null-non-string", style->null_non_string) &&
           read_flag(text, "replace-delimiters", &style->replace_delimiters) &&
           read_marker(text, "replacement", style->replacement) && read_flag(text, "header", &style->header) &&
           read_flag(text, "for-hive", &style->for_hive);
}

bool record_layout_from_json(const json_t *object, FileLayout *layout)
{
    const char *format = member_text(object, "format");
    const char *codec = member_text(object, "compression");
    layout->format = format ? format_from_name(format) : FORMAT_UNSET;
    layout->codec = codec ? codec_from_name(codec) : CODEC_UNSET;
    read_flag(object, "avro-micros", &layout->avro_micros);
    const char *record_class = member_text(object, "record-class");
    if (record_class && (layout->format != FORMAT_SEQUENCE ||
                         g_strlcpy(layout->record_class, record_class, RECORD_CLASS_SIZE) >= RECORD_CLASS_SIZE))
        return false;
    return layout->format != FORMAT_UNSET && layout->codec != CODEC_UNSET &&
           format_check_codec(layout->format, layout->codec, NULL) &&
           read_flag(object, "int96-timestamps", &layout->int96_timestamps) &&
           read_style(json_object_get(object, "text"), &layout->text);
}

static bool read_field(const json_t *column, Schema *schema)
{
    const char *name = member_text(column, "name");
    const char *source_name = member_text(column, "source-name");
    const char *type_name = member_text(column, "type");
    const char *source_type = member_text(column, "source-type");
    Type type;
    if (!name || !source_name || !type_name || !source_type || !type_from_string(type_name, &type, NULL))
        return false;
    Field *field = schema_add(schema, source_name, type, source_type);
    g_free(field->name);
    field->name = g_strdup(name);
    field->max_characters = (unsigned)json_integer_value(json_object_get(column, "max-characters"));
    field->is_padded = json_is_true(json_object_get(column, "padded"));
    field->is_java_time = json_is_true(json_object_get(column, "java-time"));
    const char *exact = member_text(column, "converted-from");
    return !exact || type_from_string(exact, &field->source_type, NULL);
}

bool record_shape_from_json(const json_t *object, Schema *schema, FileLayout *layout)
{
    const json_t *columns = json_object_get(object, "columns");
    for (size_t i = 0; i < json_array_size(columns); i++)
        if (!read_field(json_array_get(columns, i), schema))
            return false;
    return record_layout_from_json(json_object_get(object, "layout"), layout);
}

static bool read_column(const json_t *column, Record *self)
{
    return read_field(column, self->schema);
}

static bool read_partition_column(const json_t *column, Record *self)
{
    return read_field(column, self->partitions);
}

static bool read_staged(const json_t *object, StagedFile *file)
{
    file->staged_name = g_strdup(member_text(object, "staged"));
    return is_child_name(file->staged_name) && read_count(object, "rows", &file->rows) &&
           read_count(object, "length", &file->length) && read_checksum(object, &file->checksum);
}

static bool read_file(const json_t *object, Record *self)
{
    StagedFile *file = g_new0(StagedFile, 1);
    g_ptr_array_add(self->files, file);
    file->final_name = g_strdup(member_text(object, "name"));
    return read_staged(object, file) && g_str_has_prefix(file->staged_name, self->id) &&
           is_path_in_target(file->final_name) && file->final_name[0] != '.';
}

static bool read_kind(const json_t *root, CommitKind *out)
{
    for (*out = 0; *out < G_N_ELEMENTS(kind_names); (*out)++)
        if (g_strcmp0(member_text(root, "kind"), kind_names[*out]) == 0)
            return true;
    return false;
}

static bool read_state(const char *job, const json_t *entry, Record *self)
{
    json_t *values = json_object_get(entry, "state");
    const json_t *attachment = json_object_get(entry, "attachment");
    if (!values)
        return true;
    JobState *state = job_state_new(json_incref(values), attachment ? g_new0(StagedFile, 1) : NULL);
    state->is_unsettled = json_is_true(json_object_get(entry, "unsettled"));
    g_hash_table_insert(self->states, g_strdup(job), state);
    return json_is_object(values) && (!attachment || read_staged(attachment, state->attachment));
}

static bool read_retired(const json_t *text, Record *self)
{
    const char *path = json_string_value(text);
    g_ptr_array_add(self->retire, g_strdup(path));
    return is_path_in_target(path) || is_path_in_history(path);
}

static bool read_each(const json_t *root, const char *key, bool (*read)(const json_t *, Record *), Record *self,
                      GError **error)
{
    const json_t *items = json_object_get(root, key);
    for (size_t i = 0; i < json_array_size(items); i++)
        if (!read(json_array_get(items, i), self))
            return damaged(error, key);
    return json_is_array(items) || damaged(error, key);
}

static bool read_totals(const json_t *object, Totals *totals)
{
    totals->all_ours = json_object_get(object, "rows") != NULL;
    return read_count(object, "files", &totals->files) && read_count(object, "bytes", &totals->bytes) &&
           read_count(object, "folders", &totals->folders) &&
           (!totals->all_ours ||
            (read_count(object, "rows", &totals->rows) && read_checksum(object, &totals->checksum)));
}

static bool read_jobs(json_t *jobs, Record *self)
{
    for (void *at = json_object_iter(jobs); at; at = json_object_iter_next(jobs, at)) {
        uint64_t number = 0;
        if (!read_count(json_object_iter_value(at), "last-commit", &number) ||
            !read_state(json_object_iter_key(at), json_object_iter_value(at), self))
            return false;
        g_hash_table_insert(self->last_commits, g_strdup(json_object_iter_key(at)), GSIZE_TO_POINTER(number));
    }
    return json_is_object(jobs);
}

static bool read_record(const json_t *root, Record *self, GError **error)
{
    uint64_t version = 0;
    if (!read_count(root, "version", &version) || version == 0)
        return damaged(error, "version");
    if (version > RECORD_VERSION)
        return fail(error, ERROR_FATAL,
                    "it has version %" PRIu64
                    ", and this program knows only %d\nhint: use a newer agent for this target",
                    version, RECORD_VERSION);
    const char *time = member_text(root, "time");
    self->id = g_strdup(member_text(root, "id"));
    self->job = g_strdup(member_text(root, "job"));
    self->watermark = g_strdup(member_text(root, "watermark"));
    self->hive_table = g_strdup(member_text(root, "hive-table"));
    self->hive_table_is_ours = json_is_true(json_object_get(root, "hive-table-is-ours"));
    self->time = time ? g_date_time_new_from_iso8601(time, NULL) : NULL;
    return (is_run_id(self->id) || damaged(error, "id")) && (self->job || damaged(error, "job")) &&
           (self->time || damaged(error, "time")) && (read_kind(root, &self->kind) || damaged(error, "kind")) &&
           read_each(root, "partition-columns", read_partition_column, self, error) &&
           (read_count(root, "rows", &self->rows) || damaged(error, "rows")) &&
           (record_layout_from_json(json_object_get(root, "layout"), &self->layout) || damaged(error, "layout")) &&
           read_each(root, "columns", read_column, self, error) && read_each(root, "add", read_file, self, error) &&
           read_each(root, "retire", read_retired, self, error) &&
           (read_totals(json_object_get(root, "totals"), &self->totals) || damaged(error, "totals")) &&
           (read_jobs(json_object_get(root, "jobs"), self) || damaged(error, "jobs"));
}

Record *record_from_json(GBytes *json, GError **error)
{
    json_error_t syntax;
    json_auto_t *root =
        json_loadb(g_bytes_get_data(json, NULL), g_bytes_get_size(json), JSON_REJECT_DUPLICATES, &syntax);
    if (!root) {
        g_autofree char *where = json_error_code(&syntax) == json_error_stack_overflow
                                     ? g_strdup_printf("JSON nested more than %d deep", JSON_PARSER_MAX_DEPTH)
                                     : g_strdup_printf("no JSON at line %d", MAX(syntax.line, 1));
        damaged(error, where);
        return NULL;
    }
    g_autoptr(Schema) schema = schema_new();
    g_autoptr(Record) self = record_new(NULL, schema, &(FileLayout){0});
    return read_record(root, self, error) ? g_steal_pointer(&self) : NULL;
}
