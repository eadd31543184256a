#include "agent/run/rewrite/merge_key.h"

#include "formats/value/print.h"

#define SHOWN_CHARACTERS 60
#define SLICE_FILL 0.9 /* Leaves room for slices that hold more than their share. */

static int find_column(const Record *record, const char *name, GError **error)
{
    const int index = schema_find(record->schema, name);
    if (index >= 0)
        return index;
    if (schema_find(record->partitions, name) >= 0)
        fail(error, ERROR_FATAL,
             "merge-key names '%s', which is a partition's column\n"
             "hint: choose a key that is unique without it, or partition by another column",
             name);
    else
        fail(error, ERROR_FATAL,
             "merge-key names '%s', which is not among the columns that are read\n"
             "hint: spell it as the source does, and do not leave it out",
             name);
    return -1;
}

MergeKey *merge_key_new(const Job *job, const Record *record, GError **error)
{
    const size_t count = job->incremental->merge_key_count;
    g_autoptr(MergeKey) self = g_new(MergeKey, 1);
    *self = (MergeKey){schema_new(), g_new(size_t, count), g_new(size_t, count)};
    for (size_t i = 0; i < count; i++) {
        const int index = find_column(record, job->incremental->merge_key[i], error);
        if (index < 0)
            return NULL;
        const Field *field = &record->schema->fields[index];
        if (schema_has_name(self->schema, field->name)) {
            fail(error, ERROR_FATAL, "merge-key names '%s' twice\nhint: name each column once", field->source_name);
            return NULL;
        }
        self->in_record[i] = (size_t)index;
        self->in_key[i] = i;
        schema_add_copy(self->schema, field);
    }
    return g_steal_pointer(&self);
}

void merge_key_free(MergeKey *self)
{
    schema_unref(self->schema);
    g_free(self->in_record);
    g_free(self->in_key);
    g_free(self);
}

static bool refuse_key(const MergeKey *key, const Batch *batch, size_t row, const char *fault, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < key->schema->count; i++) {
        const Column *column = &batch->columns[i];
        g_autofree char *value = column_is_valid(column, row) ? column_value_to_string(column, row) : NULL;
        g_string_append_printf(text, "%s%s = ", i > 0 ? ", " : "", key->schema->fields[i].source_name);
        g_autofree char *shown =
            value ? g_utf8_substring(value, 0, MIN(g_utf8_strlen(value, -1), SHOWN_CHARACTERS)) : NULL;
        if (shown)
            g_string_append_printf(text, "'%s%s'", shown, strlen(shown) < strlen(value) ? "..." : "");
        else
            g_string_append(text, "NULL");
    }
    return fail(error, ERROR_FATAL,
                "%s: %s; nothing was published\n"
                "hint: give 'merge-key' columns that are unique together and never NULL, or mend the rows",
                fault, text->str);
}

static bool add_file(KeySlice *self, const MergeKey *key, FilePass *pass, GError **error)
{
    g_auto(BatchKeys) batch_keys = {0};
    while (file_pass_next(pass, error)) {
        const Batch *batch = pass->batch;
        if (batch->row_count == 0)
            return true;
        const Key *keys = batch_keys_take(&batch_keys, batch, key->in_key, key->schema->count);
        for (size_t row = 0; row < batch->row_count; row++, self->rows_read++) {
            if (keys[row].size == 0)
                return refuse_key(key, batch, row, "a row has NULL in its merge key", error);
            if (key_position(&keys[row]) < self->start || key_position(&keys[row]) >= self->end)
                continue;
            if (key_set_is_full(self->keys))
                return true;
            if (!key_set_add(self->keys, &batch_keys, &keys[row]))
                return refuse_key(key, batch, row, "two rows have the same merge key", error);
        }
    }
    return false;
}

bool key_slice_fill(KeySlice *self, const MergeKey *key, const Rewriter *rewriter, size_t memory, GError **error)
{
    const Record *record = rewriter->record;
    key_slice_clear(self);
    self->keys = key_set_new(record->rows, memory);
    self->rows_read = 0;
    uint64_t rows_so_far = 0;
    for (unsigned i = 0; i < record->files->len && self->rows_read == rows_so_far; i++) {
        const StagedFile *file = record->files->pdata[i];
        g_autoptr(FilePass) pass = file_pass_new(rewriter, file, key->schema, error);
        if (!pass || !add_file(self, key, pass, error))
            return false;
        rows_so_far += file->rows;
        if (self->rows_read != rows_so_far && !key_set_is_full(self->keys))
            return fail(error, ERROR_FATAL,
                        "the new rows do not read back as they were written\n"
                        "hint: let 'text' quote or escape its delimiters, or choose another format");
    }
    return true;
}

bool key_slice_advance(KeySlice *self, const MergeKey *key, const Rewriter *rewriter, size_t memory, GError **error)
{
    const uint64_t rows = rewriter->record->rows;
    uint64_t width = self->end > 0 ? self->end - self->start : KEY_SPACE;
    for (self->start = self->end; width > 0;) {
        self->end = MIN(self->start + width, KEY_SPACE);
        if (!key_slice_fill(self, key, rewriter, memory, error))
            return false;
        if (self->rows_read == rows)
            return true;
        width = (uint64_t)((double)(self->end - self->start) * SLICE_FILL * (double)self->rows_read / (double)rows);
    }
    return fail(error, ERROR_FATAL, "the merge keys are too long for memory-limit\nhint: raise it");
}

void key_slice_clear(KeySlice *self)
{
    g_clear_pointer(&self->keys, key_set_free);
}
