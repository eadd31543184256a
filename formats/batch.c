#include "formats/batch.h"

#define MAX_ROWS 4096
#define ROW_STEP 64
#define SHOWN_BYTES 60

static void reject_clear(void *reject)
{
    g_free(((Reject *)reject)->value);
}

static void column_init(Column *self, Type type, size_t rows)
{
    *self = (Column){.type = type, .stored = type_stored(type), .validity = g_malloc(rows / 8)};
    memset(self->validity, 0xff, rows / 8);
    if (self->stored == STORED_BYTES) {
        self->offsets = g_new0(uint32_t, rows + 1);
        buffer_grow(&self->bytes, 0);
    } else {
        self->integers = g_malloc0_n(rows, self->stored == STORED_WIDE ? sizeof(Int128) : sizeof(int64_t));
    }
}

Batch *batch_new(Schema *schema)
{
    const size_t rows_that_fit = BATCH_BYTES / sizeof(int64_t) / MAX(schema->count, 1);
    Batch *self = g_new0(Batch, 1);
    self->schema = schema_ref(schema);
    self->row_capacity = CLAMP(rows_that_fit / ROW_STEP * ROW_STEP, ROW_STEP, MAX_ROWS);
    self->columns = g_new(Column, schema->count);
    for (size_t i = 0; i < schema->count; i++)
        column_init(&self->columns[i], schema->fields[i].type, self->row_capacity);
    self->rejects = g_array_new(false, false, sizeof(Reject));
    g_array_set_clear_func(self->rejects, reject_clear);
    return self;
}

void batch_reset(Batch *self)
{
    size_t used = 0, held = 0;
    for (size_t i = 0; i < self->schema->count; i++) {
        used += self->columns[i].bytes.size;
        held += self->columns[i].bytes.capacity;
    }
    const bool gives_back = used > LARGE_BYTES || held > 2 * LARGE_BYTES;

    for (size_t i = 0; i < self->schema->count; i++) {
        Column *column = &self->columns[i];
        if (column->null_count > 0)
            memset(column->validity, 0xff, self->row_capacity / 8);
        column->null_count = 0;
        column->bytes.size = 0;
        if (gives_back && column->stored == STORED_BYTES) {
            buffer_release(&column->bytes);
            buffer_grow(&column->bytes, 0);
        }
    }
    self->row_count = 0;
    g_array_set_size(self->rejects, 0);
}

void batch_free(Batch *self)
{
    for (size_t i = 0; i < self->schema->count; i++) {
        g_free(self->columns[i].validity);
        g_free(self->columns[i].integers);
        buffer_release(&self->columns[i].bytes);
    }
    g_free(self->columns);
    g_array_unref(self->rejects);
    schema_unref(self->schema);
    g_free(self);
}

/* Letters of any script stay. Other characters past ASCII may be unseen, or pass for a digit or sign. */
static char *escape_all_but_letters(const char *text)
{
    GString *shown = g_string_new(NULL);
    while (*text) {
        const gunichar character = g_utf8_get_char_validated(text, -1);
        if (g_unichar_validate(character) && g_unichar_isalpha(character)) {
            g_string_append_unichar(shown, character);
            text = g_utf8_next_char(text);
        } else {
            g_autofree char *escaped = g_strescape((char[]){*text++, '\0'}, "\"");
            g_string_append(shown, escaped);
        }
    }
    return g_string_free(shown, false);
}

void batch_reject(Batch *self, size_t column, size_t row, const char *text, size_t size)
{
    g_autofree char *start = g_strndup(text, MIN(size, SHOWN_BYTES));
    g_autofree char *printable = escape_all_but_letters(start);
    const Reject reject = {column, row, g_strconcat(printable, size > SHOWN_BYTES ? "..." : "", NULL)};
    g_array_append_val(self->rejects, reject);
    column_set_null(&self->columns[column], row);
}

bool batch_refuse_rejects(const Batch *self, uint64_t rows_before, GError **error)
{
    if (self->rejects->len == 0)
        return true;
    const Reject *reject = &g_array_index(self->rejects, Reject, 0);
    const Field *field = &self->schema->fields[reject->column];
    g_autofree char *type = type_to_string(field->type);
    return fail(error, ERROR_FATAL, "row %" G_GUINT64_FORMAT " holds '%s' in column '%s', which is no %s",
                rows_before + reject->row + 1, reject->value, field->name, type);
}

void column_set_null(Column *self, size_t row)
{
    self->validity[row / 8] &= (uint8_t) ~(1U << (row % 8));
    self->null_count++;
    if (self->stored == STORED_BYTES)
        self->offsets[row + 1] = (uint32_t)(self->bytes.size = self->offsets[row]);
    else if (self->stored == STORED_WIDE)
        self->wides[row] = 0;
    else
        self->integers[row] = 0;
}
