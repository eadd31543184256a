#include "agent/run/overlay/side.h"

#include "agent/run/read/data_file.h"
#include "formats/cast.h"
#include "formats/input.h"
#include "formats/sequence/record_source.h"

#define READER_BYTES ((size_t)24 << 20)

static bool find_row_class(Side *self, const DataFile *file, GError **error)
{
    g_autoptr(RecordSource) records = record_source_open(data_file_source(self->listing, file), error);
    if (records && !g_str_has_prefix(record_source_class(records), HADOOP_IO))
        g_strlcpy(self->row_class, record_source_class(records), sizeof self->row_class);
    return records || data_file_blame(self->listing, file, error);
}

static bool find_format(Side *self, GError **error)
{
    const Listing *listing = self->listing;
    for (unsigned i = 0; i < listing->files->len; i++) {
        const DataFile *file = listing->files->pdata[i];
        if (file->entry.length == 0)
            continue;
        const FormatId format = listing->head ? listing->head->layout.format : data_file_format(listing, file, error);
        if (!format || (format == FORMAT_SEQUENCE && !self->format && !find_row_class(self, file, error)))
            return false;
        if (self->format && format != self->format)
            return fail(error, ERROR_FATAL, "'%s' holds both %s and %s files\nhint: move one kind away",
                        self->location->url, format_get(self->format)->name, format_get(format)->name);
        self->format = format;
    }
    return true;
}

bool side_open(Side *self, const char *folder, const Site *site, GError **error)
{
    *self = (Side){.location = location_open(folder, site, error)};
    self->listing = self->location ? listing_take(self->location, error) : NULL;
    if (!self->listing)
        return false;
    if (self->listing->keys->len > 0)
        return fail(error, ERROR_FATAL,
                    "'%s' has partitions\nhint: merge one partition's folder, or use a job with 'merge-key'",
                    self->location->url);
    return find_format(self, error);
}

void side_clear(Side *self)
{
    g_clear_pointer(&self->found, schema_unref);
    g_free(self->record_name);
    g_clear_pointer(&self->listing, listing_free);
    g_clear_pointer(&self->location, location_free);
}

static Reader *open_file(const Side *self, const DataFile *file, char **out_name, Schema **out_schema, GError **error)
{
    ReaderOptions options = self->options;
    options.text_codec = codec_of_text_file(file->name);
    options.out_record_name = out_name;
    return data_file_open(self->listing, file, self->format, &options, NULL, out_schema, error);
}

bool side_choose_reading(Side *self, Schema *schema, const TextStyle *text, GError **error)
{
    const Record *head = self->listing->head;
    self->options = (ReaderOptions){
        .text = head ? head->layout.text : *text,
        .schema = head ? head->schema : schema,
        .may_lack_columns = head != NULL,
        .foreign = {.is_foreign = !head && schema},
        .memory = READER_BYTES,
    };
    for (unsigned i = 0; !self->found && i < self->listing->files->len; i++) {
        const DataFile *file = self->listing->files->pdata[i];
        if (file->entry.length == 0)
            continue;
        g_autoptr(Schema) found = NULL;
        g_autoptr(Reader) reader = open_file(self, file, &self->record_name, &found, error);
        if (!reader)
            return false;
        if (found->count > 0)
            self->found = schema_ref(head ? head->schema : found);
    }
    return true;
}

static bool visit_file(const Side *self, const DataFile *file, Batch *batch, BatchVisitor visit, void *context,
                       Cancel *cancel, GError **error)
{
    g_autoptr(Schema) found = NULL;
    Reader *inner = open_file(self, file, NULL, &found, error);
    if (!inner)
        return false;
    g_autoptr(Reader) reader = cast_reader_new(inner, found, batch->schema, NULL, error);
    if (!reader)
        return data_file_blame(self->listing, file, error);
    for (uint64_t rows = 0; cancel_check(cancel, error) && reader_read(reader, batch, error);
         rows += batch->row_count) {
        if (!batch_refuse_rejects(batch, rows, error))
            return data_file_blame(self->listing, file, error);
        if (!visit(context, batch, error))
            return storage_blame(self->location->storage, "merge", file->path, error);
        if (batch->row_count == 0)
            return true;
    }
    return false;
}

bool side_visit(const Side *self, Schema *schema, BatchVisitor visit, void *context, Cancel *cancel, GError **error)
{
    g_autoptr(Batch) batch = batch_new(schema);
    for (unsigned i = 0; i < self->listing->files->len; i++) {
        const DataFile *file = self->listing->files->pdata[i];
        if (file->entry.length > 0 && !visit_file(self, file, batch, visit, context, cancel, error))
            return false;
    }
    return true;
}

bool side_check_whole(const Side *self, GError **error)
{
    return listing_check_unchanged(self->listing, error) && listing_check_files(self->listing, error) &&
           listing_check_size(self->listing, error);
}
