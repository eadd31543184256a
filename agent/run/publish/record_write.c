/* A record as schemas/record.schema.json describes it. */
#include "agent/run/publish/record_names.h"

#include <inttypes.h>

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

json_t *record_layout_to_json(const FileLayout *layout)
{
    const TextStyle *style = &layout->text;
    json_t *text =
        json_pack("{so so so so ss so so sb so sb sb}", "field-delimiter", character_to_json(style->field_delimiter),
                  "line-delimiter", character_to_json(style->line_delimiter), "enclose",
                  character_to_json(style->enclose), "escape", character_to_json(style->escape), "quoting",
                  quoting_names[style->quoting], "null-string", text_to_json(style->null_string), "null-non-string",
                  text_to_json(style->null_non_string), "replace-delimiters", style->replace_delimiters, "replacement",
                  text_to_json(style->replacement), "header", style->header, "for-hive", style->for_hive);
    json_object_update_new(text, json_pack("{sb sb sb sb}", "spares-delimiters", style->spares_delimiters, "as-sqoop",
                                           style->as_sqoop, "bare-null-string", style->bare_null_string,
                                           "bare-null-non-string", style->bare_null_non_string));
    return json_pack("{ss ss sb sb so ss*}", "format", format_get(layout->format)->name, "compression",
                     codec_name(layout->codec), "int96-timestamps", layout->int96_timestamps, "avro-micros",
                     layout->avro_micros, "text", text, "record-class",
                     *layout->record_class ? layout->record_class : NULL);
}

static json_t *columns_to_json(const Schema *schema)
{
    json_t *columns = json_array();
    for (size_t i = 0; i < schema->count; i++) {
        const Field *field = &schema->fields[i];
        g_autofree char *type = type_to_string(field->type);
        g_autofree char *exact =
            type_equal(field->type, field->source_type) ? NULL : type_to_string(field->source_type);
        json_array_append_new(columns, json_pack("{so so ss so ss* so* so* so*}", "name", text_to_json(field->name),
                                                 "source-name", text_to_json(field->source_name), "type", type,
                                                 "source-type", text_to_json(field->source_type_name), "converted-from",
                                                 exact, "max-characters",
                                                 field->max_characters ? json_integer(field->max_characters) : NULL,
                                                 "padded", field->is_padded ? json_true() : NULL, "java-time",
                                                 field->is_java_time ? json_true() : NULL));
    }
    return columns;
}

json_t *record_shape_to_json(const Schema *schema, const FileLayout *layout)
{
    return json_pack("{so so}", "columns", columns_to_json(schema), "layout", record_layout_to_json(layout));
}

static json_t *file_to_json(const StagedFile *file)
{
    return json_pack("{ss ss* sI sI so}", "staged", file->staged_name, "name", file->final_name, "rows",
                     (json_int_t)file->rows, "length", (json_int_t)file->length, "checksum",
                     checksum_to_json(file->checksum));
}

static json_t *files_to_json(const GPtrArray *files)
{
    json_t *add = json_array();
    for (unsigned i = 0; i < files->len; i++)
        json_array_append_new(add, file_to_json(files->pdata[i]));
    return add;
}

static json_t *totals_to_json(const Totals *totals)
{
    return json_pack("{sI sI sI so* so*}", "files", (json_int_t)totals->files, "folders", (json_int_t)totals->folders,
                     "bytes", (json_int_t)totals->bytes, "rows",
                     totals->all_ours ? json_integer((json_int_t)totals->rows) : NULL, "checksum",
                     totals->all_ours ? checksum_to_json(totals->checksum) : NULL);
}

static json_t *jobs_to_json(const Record *self)
{
    json_t *jobs = json_object();
    GHashTableIter at;
    g_hash_table_iter_init(&at, self->last_commits);
    for (void *name, *number; g_hash_table_iter_next(&at, &name, &number);) {
        const JobState *state = g_hash_table_lookup(self->states, name);
        json_object_set_new(jobs, name,
                            json_pack("{sI sO* so* so*}", "last-commit", (json_int_t)GPOINTER_TO_SIZE(number), "state",
                                      state ? state->values : NULL, "unsettled",
                                      state && state->is_unsettled ? json_true() : NULL, "attachment",
                                      state && state->attachment ? file_to_json(state->attachment) : NULL));
    }
    return jobs;
}

char *record_to_json(const Record *self)
{
    json_t *retire = json_array();
    for (unsigned i = 0; i < self->retire->len; i++)
        json_array_append_new(retire, text_to_json(self->retire->pdata[i]));
    g_autofree char *time = g_date_time_format_iso8601(self->time);
    json_auto_t *root =
        json_pack("{si ss so ss ss sI so* ss* so so so so so so so}", "version", RECORD_VERSION, "id", self->id, "job",
                  text_to_json(self->job), "kind", kind_names[self->kind], "time", time, "rows", (json_int_t)self->rows,
                  "watermark", self->watermark ? text_to_json(self->watermark) : NULL, "hive-table", self->hive_table,
                  "columns", columns_to_json(self->schema), "partition-columns", columns_to_json(self->partitions),
                  "layout", record_layout_to_json(&self->layout), "add", files_to_json(self->files), "retire", retire,
                  "totals", totals_to_json(&self->totals), "jobs", jobs_to_json(self));
    if (self->hive_table_is_ours)
        json_object_set_new(root, "hive-table-is-ours", json_true());
    return json_dumps(root, JSON_INDENT(1));
}
