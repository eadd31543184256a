#include "agent/run/rewrite/rewriter.h"

#include "agent/database/selection.h"
#include "agent/net/backoff.h"
#include "agent/run/column_names.h"
#include "agent/run/file_series.h"
#include "formats/batch_rows.h"
#include "formats/cast.h"
#include "formats/checksum.h"
#include "formats/input.h"
#include "formats/write_behind.h"

#define MB ((size_t)1000000)
#define COPY_TRIES 3

/* What a thread needs. Parquet is read and written by the row group; the others need no more than their codec. */
#define BATCHES_BYTES (6 * MB)
#define STREAMS_BYTES (12 * MB)
#define ROW_GROUPS_BYTES (36 * MB)

void rewriter_share_memory(Rewriter *self, size_t memory, unsigned tasks)
{
    const size_t fixed = BATCHES_BYTES + publisher_sink_bytes(self->publisher);
    const size_t wanted = fixed + (self->record->layout.format == FORMAT_PARQUET ? ROW_GROUPS_BYTES : STREAMS_BYTES);
    self->threads = (unsigned)MAX(MIN(memory / wanted, MIN(self->job->mappers, tasks)), 1);
    self->writes_behind =
        2 * self->threads <= self->job->mappers && memory / self->threads >= wanted + WRITE_BEHIND_BYTES;
    const size_t held = fixed + (self->writes_behind ? WRITE_BEHIND_BYTES : 0);
    const size_t each = MAX(memory / self->threads, held + BATCHES_BYTES) - held;
    self->reader_memory = self->writer_memory = MIN(each / 2, 24 * MB);
}

static bool blame(const StagedFile *file, GError **error)
{
    if (error_is(*error, ERROR_CANCELLED))
        return false;
    if (file->staged_name)
        g_prefix_error(error, "cannot read the new rows back: ");
    else
        g_prefix_error(error, "cannot read '%s': ", file->final_name);
    return false;
}

static Schema *wanted_first(const Schema *wanted, const Schema *found)
{
    Schema *schema = schema_new();
    for (size_t i = 0; i < wanted->count; i++)
        schema_add_copy(schema, &wanted->fields[i]);
    for (size_t i = 0; i < found->count; i++)
        if (!schema_has_name(wanted, found->fields[i].name))
            schema_add_copy(schema, &found->fields[i]);
    return schema;
}

static bool open_reader(FilePass *self, Schema *wanted, GError **error)
{
    const Record *record = self->rewriter->record;
    const StagedFile *file = self->file;
    const ReaderOptions options = {
        .text = record->layout.text,
        .text_codec = file->staged_name ? record->layout.codec : codec_of_text_file(file->final_name),
        .schema = record->schema,
        .may_lack_columns = !file->staged_name,
        .wanted = wanted,
        .record_class = record->layout.record_class,
        .memory = self->rewriter->reader_memory,
    };
    Reader *reader =
        format_get(record->layout.format)->open_reader(checksum_source(self->checksum), &options, &self->found, error);
    if (!reader)
        return false;
    g_autoptr(Schema) schema = wanted ? wanted_first(wanted, self->found) : schema_ref(record->schema);
    self->batch = batch_new(schema);
    self->reader = cast_reader_new(reader, self->found, schema, NULL, error);
    return self->reader != NULL;
}

FilePass *file_pass_new(const Rewriter *rewriter, const StagedFile *file, Schema *wanted, GError **error)
{
    g_autoptr(FilePass) self = g_new(FilePass, 1);
    *self = (FilePass){
        .rewriter = rewriter,
        .file = file,
        .checksum = checksum_new(publisher_open_file(rewriter->publisher, file)),
    };
    /* Hadoop's programs leave files of no bytes, in any format. */
    if (file->length == 0)
        self->batch = batch_new(rewriter->record->schema);
    return file->length == 0 || open_reader(self, wanted, error) || blame(file, error) ? g_steal_pointer(&self) : NULL;
}

bool file_pass_next(FilePass *self, GError **error)
{
    self->first_row += self->batch->row_count;
    return !self->reader ||
           (cancel_check(self->rewriter->cancel, error) && reader_read(self->reader, self->batch, error) &&
            batch_refuse_rejects(self->batch, self->first_row, error)) ||
           blame(self->file, error);
}

bool file_pass_measure(FilePass *self, StagedFile *out_file, GError **error)
{
    out_file->rows = self->first_row;
    return checksum_finish(self->checksum, &out_file->checksum, error) || blame(self->file, error);
}

void file_pass_free(FilePass *self)
{
    g_clear_pointer(&self->reader, reader_free);
    g_clear_pointer(&self->batch, batch_free);
    g_clear_pointer(&self->found, schema_unref);
    checksum_free(self->checksum);
    g_free(self);
}

static bool copy_file(const Rewriter *self, StagedFile *file, RowChoice choose, void *context, Writer *writer,
                      GError **error)
{
    g_autoptr(FilePass) pass = file_pass_new(self, file, NULL, error);
    if (!pass)
        return false;
    g_autoptr(Batch) chosen = batch_new(self->record->schema);
    g_autofree uint32_t *rows = g_new(uint32_t, chosen->row_capacity);
    while (file_pass_next(pass, error)) {
        const Batch *batch = pass->batch;
        if (batch->row_count == 0)
            return file_pass_measure(pass, file, error);
        const size_t count = choose ? choose(context, pass, rows) : batch->row_count;
        if (count < batch->row_count) {
            batch_reset(chosen);
            batch_append_rows(chosen, batch, NULL, rows, count);
            batch = chosen;
        }
        if (count > 0 && !writer_write(writer, batch, error))
            return false;
    }
    return false;
}

static GPtrArray *try_copy(const Rewriter *self, const GPtrArray *files, RowChoice choose, void *context,
                           GError **error)
{
    g_autofree char *table_name = selection_table_name(self->job);
    g_autofree char *record_name = name_of_record(self->job->record_name, self->job);
    WriterOptions options = {.layout = self->record->layout,
                             .table_name = table_name,
                             .record_name = record_name,
                             .memory = self->writer_memory};
    options.layout.text.replace_delimiters = false; /* Older rows may have been written without it. */
    g_autoptr(GPtrArray) copies = g_ptr_array_new_with_free_func((GDestroyNotify)staged_file_free);
    const char *folder = ((const StagedFile *)files->pdata[0])->folder;
    g_autoptr(Writer) writer =
        file_series_new(0, folder, self->record->schema, &options, self->publisher, self->cancel, copies);
    if (self->writes_behind)
        writer = write_behind_new(writer);
    for (unsigned i = 0; i < files->len; i++)
        if (!copy_file(self, files->pdata[i], choose, context, writer, error))
            return NULL;
    if (!writer_commit(writer, error))
        return NULL;
    return g_steal_pointer(&copies);
}

GPtrArray *rewriter_copy(const Rewriter *self, const GPtrArray *files, RowChoice choose, void *context, GError **error)
{
    Backoff backoff = {.max_tries = COPY_TRIES, .cancel = self->cancel};
    g_autoptr(GError) cause = NULL;
    GPtrArray *copies;
    while (!(copies = try_copy(self, files, choose, context, &cause)) && backoff_retry(&backoff, &cause, error))
        continue;
    return copies;
}

static StagedFile *copy_description(const StagedFile *file)
{
    StagedFile *copy = g_memdup2(file, sizeof *file);
    copy->folder = g_strdup(file->folder);
    copy->final_name = g_strdup(file->final_name);
    return copy;
}

void rewriter_supersede(const Rewriter *self, const StagedFile *file)
{
    g_ptr_array_add(self->record->superseded, copy_description(file));
}

bool rewriter_check_superseded(const Rewriter *self, GError **error)
{
    const GPtrArray *found = self->record->superseded;
    g_autoptr(GPtrArray) published = g_ptr_array_new_with_free_func((GDestroyNotify)staged_file_free);
    for (unsigned i = 0; i < found->len; i++)
        g_ptr_array_add(published, copy_description(found->pdata[i]));
    if (!publisher_describe_files(self->publisher, published, error))
        return false;
    for (unsigned i = 0; i < found->len; i++) {
        const StagedFile *is = found->pdata[i], *was = published->pdata[i];
        if (is->checksum != was->checksum || is->rows != was->rows)
            return fail(error, ERROR_FATAL,
                        "'%s' has changed since it was published\nhint: restore the file, or load the target afresh",
                        is->final_name);
    }
    return true;
}
