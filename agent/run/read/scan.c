#include "agent/run/read/scan.h"

#include "agent/run/read/data_file.h"
#include "formats/cast.h"
#include "formats/input.h"

/* Gives the file's own columns. */
static Reader *open_as_it_is(const Scan *self, const DataFile *file, uint64_t *out_checksum, Schema **out_schema,
                             GError **error)
{
    const Record *head = self->listing->head;
    const FormatId format = head ? head->layout.format : data_file_format(self->listing, file, error);
    const ReaderOptions options = {
        .text = self->text,
        .text_codec = codec_of_text_file(file->name),
        .schema = head ? head->schema : NULL,
        .may_lack_columns = head != NULL,
        .may_be_escaped = self->may_be_escaped,
    };
    return format ? data_file_open(self->listing, file, format, &options, out_checksum, out_schema, error) : NULL;
}

static Schema *read_columns(const Scan *self, const DataFile *file, GError **error)
{
    g_autoptr(Schema) schema = NULL;
    g_autoptr(Reader) reader = open_as_it_is(self, file, NULL, &schema, error);
    return reader ? g_steal_pointer(&schema) : NULL;
}

static void set_style(Scan *self, bool for_hive, TextHints hints)
{
    self->text = text_style_default(for_hive);
    self->text.header = hints.header;
    self->text.escape = hints.escape;
    /* Only a table's definition says whether Hive escaped its files. */
    self->may_be_escaped = for_hive && !hints.knows_escape;
    if (hints.delimiter)
        self->text.field_delimiter = hints.delimiter;
}

/* Text is Hive's if its delimiter splits the first line. */
static Schema *guess_columns(Scan *self, const DataFile *file, TextHints hints, GError **error)
{
    if (!hints.delimiter || hints.delimiter == text_style_default(true).field_delimiter) {
        set_style(self, true, hints);
        g_autoptr(Schema) schema = read_columns(self, file, NULL);
        if (schema && (schema->count > 1 || hints.delimiter))
            return g_steal_pointer(&schema);
    }
    set_style(self, false, hints);
    return text_style_check(&self->text, error) ? read_columns(self, file, error) : NULL;
}

static Schema *find_columns(Scan *self, TextHints hints, GError **error)
{
    const Listing *listing = self->listing;
    if (listing->head) {
        self->text = listing->head->layout.text;
        return schema_ref(listing->head->schema);
    }
    for (unsigned i = 0; i < listing->files->len; i++) {
        g_autoptr(Schema) schema = guess_columns(self, listing->files->pdata[i], hints, error);
        if (!schema || schema->count > 0)
            return g_steal_pointer(&schema);
    }
    return schema_new();
}

static Schema *with_keys(const Schema *columns, const Listing *listing)
{
    Schema *schema = schema_new();
    for (size_t i = 0; i < columns->count; i++)
        schema_add_copy(schema, &columns->fields[i]);
    listing_add_keys(listing, schema);
    return schema;
}

Scan *scan_new(const Listing *listing, TextHints hints, GError **error)
{
    Scan self = {.listing = listing};
    g_autoptr(Schema) columns = find_columns(&self, hints, error);
    if (!columns)
        return NULL;
    self.schema = with_keys(columns, listing);
    return g_memdup2(&self, sizeof self);
}

void scan_free(Scan *self)
{
    schema_unref(self->schema);
    g_free(self);
}

Reader *scan_open(const Scan *self, const DataFile *file, uint64_t *out_checksum, GError **error)
{
    g_autoptr(Schema) schema = NULL;
    Reader *reader = open_as_it_is(self, file, out_checksum, &schema, error);
    if (!reader)
        return NULL;
    reader = cast_reader_new(reader, schema, self->schema, file->keys, error);
    return reader || data_file_blame(self->listing, file, error) ? reader : NULL;
}
