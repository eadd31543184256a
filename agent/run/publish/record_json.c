/* A record as schemas/record.schema.json describes it. */
#include "agent/run/publish/record.h"

#include <inttypes.h>
#include <jansson.h>

static const char *const quoting_names[] = {
    [QUOTING_UNSET] = "", [QUOTING_MINIMAL] = "minimal", [QUOTING_ALL] = "all", [QUOTING_NONE] = "none"};

/* A job is named after its file, and a file's name may be any bytes. */
static json_t *text_to_json(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    return json_string(valid);
}

/* As text, since many readers of JSON round a number of 64 bits. */
static json_t *checksum_to_json(uint64_t checksum)
{
    return json_sprintf("%016" PRIx64, checksum);
}

static json_t *character_to_json(char character)
{
    return json_stringn(&character, character ? 1 : 0);
}

static json_t *layout_to_json(const FileLayout *layout)
{
    const TextStyle *style = &layout->text;
    json_t *text =
        json_pack("{so so so so ss so so sb so sb sb}", "field-delimiter", character_to_json(style->field_delimiter),
                  "line-delimiter", character_to_json(style->line_delimiter), "enclose",
                  character_to_json(style->enclose), "escape", character_to_json(style->escape), "quoting",
                  quoting_names[style->quoting], "null-string", text_to_json(style->null_string), "null-non-string",
                  text_to_json(style->null_non_string), "replace-delimiters", style->replace_delimiters, "replacement",
                  text_to_json(style->replacement), "header", style->header, "for-hive", style->for_hive);
    return json_pack("{ss ss sb so}", "format", format_get(layout->format)->name, "compression",
                     codec_name(layout->codec), "int96-timestamps", layout->int96_timestamps, "text", text);
}

static json_t *columns_to_json(const Schema *schema)
{
    json_t *columns = json_array();
    for (size_t i = 0; i < schema->count; i++) {
        const Field *field = &schema->fields[i];
        g_autofree char *type = type_to_string(field->type);
        json_array_append_new(columns, json_pack("{so so ss so}", "name", text_to_json(field->name), "source-name",
                                                 text_to_json(field->source_name), "type", type, "source-type",
                                                 text_to_json(field->source_type_name)));
    }
    return columns;
}

static json_t *files_to_json(const GPtrArray *files)
{
    json_t *add = json_array();
    for (unsigned i = 0; i < files->len; i++) {
        const StagedFile *file = files->pdata[i];
        json_array_append_new(add, json_pack("{ss ss sI sI so}", "staged", file->staged_name, "name", file->final_name,
                                             "rows", (json_int_t)file->rows, "length", (json_int_t)file->length,
                                             "checksum", checksum_to_json(file->checksum)));
    }
    return add;
}

static json_t *totals_to_json(const Totals *totals)
{
    return json_pack("{sI sI so* so*}", "files", (json_int_t)totals->files, "bytes", (json_int_t)totals->bytes, "rows",
                     totals->all_ours ? json_integer((json_int_t)totals->rows) : NULL, "checksum",
                     totals->all_ours ? checksum_to_json(totals->checksum) : NULL);
}

static void add_job(void *name, void *number, void *jobs)
{
    g_autofree char *key = g_utf8_make_valid(name, -1);
    json_object_set_new(jobs, key, json_pack("{sI}", "last-commit", (json_int_t)GPOINTER_TO_SIZE(number)));
}

char *record_to_json(const Record *self)
{
    json_t *retire = json_array();
    for (unsigned i = 0; i < self->retire->len; i++)
        json_array_append_new(retire, text_to_json(self->retire->pdata[i]));
    json_t *jobs = json_object();
    g_hash_table_foreach(self->last_commits, add_job, jobs);
    g_autofree char *time = g_date_time_format_iso8601(self->time);
    json_auto_t *root =
        json_pack("{si ss so ss sI so so so so so so}", "version", RECORD_VERSION, "id", self->id, "job",
                  text_to_json(self->job), "time", time, "rows", (json_int_t)self->rows, "columns",
                  columns_to_json(self->schema), "layout", layout_to_json(&self->layout), "add",
                  files_to_json(self->files), "retire", retire, "totals", totals_to_json(&self->totals), "jobs", jobs);
    return json_dumps(root, JSON_INDENT(1));
}

static bool damaged(GError **error, const char *part)
{
    return fail(error, ERROR_FATAL,
                "it is damaged (%s)\nhint: restore it, or delete the target's .agent folder to keep the data files "
                "and forget their history",
                part);
}

static bool is_hexadecimal_64(const char *text)
{
    return text && strlen(text) == 16 && strspn(text, "0123456789abcdef") == 16;
}

/* One step down from a folder. */
static bool is_child_name(const char *name)
{
    static const char *const reserved[] = {"", ".", "..", ".agent", NULL};
    return name && !strchr(name, '/') && !g_strv_contains(reserved, name);
}

static bool is_commit_folder(const char *path)
{
    return path && g_str_has_prefix(path, ".agent/") &&
           g_ascii_string_to_unsigned(path + strlen(".agent/"), 10, 1, G_MAXINT64, NULL, NULL);
}

static bool read_count(const json_t *object, const char *key, uint64_t *out)
{
    const json_t *number = json_object_get(object, key);
    *out = (uint64_t)json_integer_value(number);
    return json_is_integer(number) && json_integer_value(number) >= 0;
}

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static bool read_checksum(const json_t *object, uint64_t *out)
{
    const char *digits = text_of(object, "checksum");
    if (!is_hexadecimal_64(digits))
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
    const char *text = text_of(object, key);
    if (text)
        *out = *text;
    return text && strlen(text) <= 1;
}

static bool read_marker(const json_t *object, const char *key, char *out)
{
    const char *text = text_of(object, key);
    return text && g_strlcpy(out, text, TEXT_MARKER_SIZE) < TEXT_MARKER_SIZE;
}

static bool read_quoting(const json_t *object, Quoting *out)
{
    for (*out = 0; *out < G_N_ELEMENTS(quoting_names); (*out)++)
        if (g_strcmp0(text_of(object, "quoting"), quoting_names[*out]) == 0)
            return true;
    return false;
}

static bool read_style(const json_t *text, TextStyle *style)
{
    return read_character(text, "field-delimiter", &style->field_delimiter) &&
           read_character(text, "line-delimiter", &style->line_delimiter) &&
           read_character(text, "enclose", &style->enclose) && read_character(text, "escape", &style->escape) &&
           read_quoting(text, &style->quoting) && read_marker(text, "null-string", style->null_string) &&
           read_marker(text, "null-non-string", style->null_non_string) &&
           read_flag(text, "replace-delimiters", &style->replace_delimiters) &&
           read_marker(text, "replacement", style->replacement) && read_flag(text, "header", &style->header) &&
           read_flag(text, "for-hive", &style->for_hive);
}

static bool read_layout(const json_t *object, FileLayout *layout)
{
    const char *format = text_of(object, "format");
    const char *codec = text_of(object, "compression");
    layout->format = format ? format_from_name(format) : FORMAT_UNSET;
    layout->codec = codec ? codec_from_name(codec) : CODEC_UNSET;
    return layout->format != FORMAT_UNSET && layout->codec != CODEC_UNSET &&
           format_check_codec(layout->format, layout->codec, NULL) &&
           read_flag(object, "int96-timestamps", &layout->int96_timestamps) &&
           read_style(json_object_get(object, "text"), &layout->text);
}

static bool read_column(const json_t *column, Record *self)
{
    const char *name = text_of(column, "name");
    const char *source_name = text_of(column, "source-name");
    const char *type_name = text_of(column, "type");
    const char *source_type = text_of(column, "source-type");
    Type type;
    if (!name || !source_name || !type_name || !source_type || !type_from_string(type_name, &type, NULL))
        return false;
    Field *field = schema_add(self->schema, source_name, type, source_type);
    g_free(field->name);
    field->name = g_strdup(name);
    return true;
}

static bool read_file(const json_t *object, Record *self)
{
    StagedFile *file = g_new0(StagedFile, 1);
    g_ptr_array_add(self->files, file);
    file->staged_name = g_strdup(text_of(object, "staged"));
    file->final_name = g_strdup(text_of(object, "name"));
    return is_child_name(file->staged_name) && g_str_has_prefix(file->staged_name, self->id) &&
           is_child_name(file->final_name) && file->final_name[0] != '.' && read_count(object, "rows", &file->rows) &&
           read_count(object, "length", &file->length) && read_checksum(object, &file->checksum);
}

static bool read_retired(const json_t *text, Record *self)
{
    const char *path = json_string_value(text);
    g_ptr_array_add(self->retire, g_strdup(path));
    return is_child_name(path) || is_commit_folder(path);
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
           (!totals->all_ours ||
            (read_count(object, "rows", &totals->rows) && read_checksum(object, &totals->checksum)));
}

static bool read_jobs(json_t *jobs, Record *self)
{
    for (void *at = json_object_iter(jobs); at; at = json_object_iter_next(jobs, at)) {
        uint64_t number = 0;
        if (!read_count(json_object_iter_value(at), "last-commit", &number))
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
    const char *time = text_of(root, "time");
    self->id = g_strdup(text_of(root, "id"));
    self->job = g_strdup(text_of(root, "job"));
    self->time = time ? g_date_time_new_from_iso8601(time, NULL) : NULL;
    return (is_hexadecimal_64(self->id) || damaged(error, "id")) && (self->job || damaged(error, "job")) &&
           (self->time || damaged(error, "time")) &&
           (read_count(root, "rows", &self->rows) || damaged(error, "rows")) &&
           (read_layout(json_object_get(root, "layout"), &self->layout) || damaged(error, "layout")) &&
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
        g_autofree char *where = g_strdup_printf("no JSON at line %d", MAX(syntax.line, 1));
        damaged(error, where);
        return NULL;
    }
    g_autoptr(Schema) schema = schema_new();
    g_autoptr(Record) self = record_new(NULL, schema, &(FileLayout){0});
    return read_record(root, self, error) ? g_steal_pointer(&self) : NULL;
}
