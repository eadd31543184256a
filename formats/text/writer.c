#include "formats/format.h"
#include "formats/value/print.h"

typedef struct {
    Writer base;
    Sink *sink;
    TextStyle style;
    Buffer out, value;
} TextWriter;

static bool is_break(const TextStyle *style, char c)
{
    return c == style->field_delimiter || c == style->line_delimiter || c == '\n' || c == '\r';
}

static bool put_value(TextWriter *self, const char *text, size_t size, const char *marker, const char *column,
                      GError **error)
{
    const TextStyle *style = &self->style;
    const bool is_marker = size == strlen(marker) && memcmp(text, marker, size) == 0;
    const bool may_quote = style->quoting != QUOTING_NONE && style->enclose;
    bool special = is_marker || (may_quote && size > 0 && *text == style->enclose);
    for (size_t i = 0; i < size; i++)
        special |= is_break(style, text[i]);
    if (special && !may_quote && (!style->escape || size == 0))
        return fail(error, ERROR_FATAL, "column '%s': a value would be ambiguous\nhint: set 'escape'", column);

    const bool quoted = may_quote && (special || style->quoting == QUOTING_ALL);
    char *out = buffer_reserve(&self->out, 2 * size + 2);
    if (quoted)
        *out++ = style->enclose;
    for (size_t i = 0; i < size; i++) {
        const char c = text[i];
        const bool clashes = may_quote ? c == style->enclose : is_break(style, c) || (is_marker && i == size - 1);
        if (style->escape && (c == style->escape || clashes))
            *out++ = style->escape;
        else if (quoted && clashes)
            *out++ = c;
        *out++ = style->for_hive && c == '\n' ? 'n' : style->for_hive && c == '\r' ? 'r' : c;
    }
    if (quoted)
        *out++ = style->enclose;
    buffer_end_at(&self->out, out);
    return true;
}

static void spell(TextWriter *self, const Column *column, size_t row)
{
    self->value.size = 0;
    size_t size = 0;
    const char *bytes = column->stored == STORED_BYTES ? column_bytes(column, row, &size) : NULL;
    if (column->type.id == TYPE_STRING) {
        for (size_t i = 0; i < size; i++) {
            if (self->style.replace_delimiters && is_break(&self->style, bytes[i]))
                buffer_append(&self->value, self->style.replacement, strlen(self->style.replacement));
            else
                buffer_append(&self->value, bytes + i, 1);
        }
        buffer_reserve(&self->value, 1);
        return;
    }
    const bool base64 = column->type.id == TYPE_BINARY && self->style.for_hive;
    g_autofree char *text = base64 ? g_base64_encode((const guchar *)bytes, size) : column_value_to_string(column, row);
    buffer_append(&self->value, text, strlen(text));
}

static bool flush(TextWriter *self, GError **error)
{
    const size_t size = self->out.size;
    self->out.size = 0;
    return size == 0 || sink_write(self->sink, self->out.data, size, error);
}

static bool text_write(Writer *writer, const Batch *batch, GError **error)
{
    TextWriter *self = (TextWriter *)writer;
    const TextStyle *style = &self->style;
    for (size_t row = 0; row < batch->row_count; row++) {
        for (size_t i = 0; i < batch->schema->count; i++) {
            const Column *column = &batch->columns[i];
            const char *marker = column->type.id == TYPE_STRING ? style->null_string : style->null_non_string;
            if (column_is_valid(column, row)) {
                spell(self, column, row);
                if (!put_value(self, self->value.data, self->value.size, marker, batch->schema->fields[i].name, error))
                    return false;
            } else {
                buffer_append(&self->out, marker, strlen(marker));
            }
            buffer_append(&self->out, i + 1 < batch->schema->count ? &style->field_delimiter : &style->line_delimiter,
                          1);
        }
    }
    return flush(self, error);
}

static bool text_commit(Writer *writer, GError **error)
{
    TextWriter *self = (TextWriter *)writer;
    return flush(self, error) && sink_commit(self->sink, error);
}

static void text_destroy(Writer *writer)
{
    TextWriter *self = (TextWriter *)writer;
    sink_free(self->sink);
    buffer_release(&self->out);
    buffer_release(&self->value);
    g_free(self);
}

static Writer *open_writer(Sink *sink, Schema *schema, const WriterOptions *options, GError **error)
{
    static const WriterDriver driver = {.write = text_write, .commit = text_commit, .destroy = text_destroy};
    TextWriter *self = g_new(TextWriter, 1);
    *self = (TextWriter){.base.driver = &driver,
                         .sink = compressing_sink_new(sink, options->layout.codec),
                         .style = options->layout.text};
    g_autoptr(Writer) writer = &self->base;
    for (size_t i = 0; self->style.header && i < schema->count; i++) {
        const char *name = schema->fields[i].name;
        if (!put_value(self, name, strlen(name), "", name, error))
            return NULL;
        buffer_append(&self->out, i + 1 < schema->count ? &self->style.field_delimiter : &self->style.line_delimiter,
                      1);
    }
    return g_steal_pointer(&writer);
}

static const char *extension(Codec codec)
{
    return codec == CODEC_GZIP ? ".gz" : codec == CODEC_ZSTD ? ".zst" : codec == CODEC_BZIP2 ? ".bz2" : "";
}

const Format text_format = {
    .name = "text",
    .codecs = (const Codec[]){CODEC_NONE, CODEC_GZIP, CODEC_ZSTD, CODEC_BZIP2, CODEC_UNSET},
    .extension = extension,
    .open_writer = open_writer,
};
