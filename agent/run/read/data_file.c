#include "agent/run/read/data_file.h"

#include "agent/storage/source.h"
#include "formats/checksum.h"

#include <inttypes.h>

#define CHANGED_HINT "\nhint: restore the file, or load the target again"

Source *data_file_source(const Listing *listing, const DataFile *file)
{
    return storage_source_new(listing->location->storage, file->path, file->entry.length);
}

bool data_file_blame(const Listing *listing, const DataFile *file, GError **error)
{
    return storage_blame(listing->location->storage, "read", file->path, error);
}

/* Text may well start with "PARE", too. A failed read shows again when the file is opened. */
static bool ends_as_it_starts(Source *source, GBytes *start)
{
    g_autoptr(GBytes) end = source_read(source, source->size - FORMAT_MAGIC_SIZE, FORMAT_MAGIC_SIZE, NULL);
    return end && source->size > 3 * FORMAT_MAGIC_SIZE && g_bytes_equal(start, end);
}

/* The name decides where the first bytes do not, so that a damaged Parquet file is not taken for text. */
static FormatId find_format(const DataFile *file, Source *source, GError **error)
{
    if (source->size < FORMAT_MAGIC_SIZE)
        return format_of_file(file->name);
    g_autoptr(GBytes) bytes = source_read(source, 0, FORMAT_MAGIC_SIZE, error);
    if (!bytes)
        return FORMAT_UNSET;
    const char *magic = g_bytes_get_data(bytes, NULL);
    const FormatId format = format_from_magic(magic);
    if (format)
        return format;
    if (memcmp(magic, "PARE", FORMAT_MAGIC_SIZE) == 0 && ends_as_it_starts(source, bytes))
        return FORMAT_PARQUET; /* An encrypted one, as its reader will say. */
    if (memcmp(magic, "Obj\0", FORMAT_MAGIC_SIZE) == 0) {
        fail(error, ERROR_FATAL, "it is in the format of Avro 1.2 or older\nhint: write it again with a later version");
        return FORMAT_UNSET;
    }
    const bool is_orc = memcmp(magic, "ORC", 3) == 0 && (!g_ascii_isprint(magic[3]) || strstr(file->name, ".orc"));
    if (!is_orc)
        return format_of_file(file->name);
    fail(error, ERROR_FATAL, "it is an ORC file\nhint: only text, SequenceFile, Avro and Parquet can be read");
    return FORMAT_UNSET;
}

FormatId data_file_format(const Listing *listing, const DataFile *file, GError **error)
{
    g_autoptr(Source) source = data_file_source(listing, file);
    const FormatId format = find_format(file, source, error);
    return format || data_file_blame(listing, file, error) ? format : FORMAT_UNSET;
}

typedef struct {
    Reader base;
    const Listing *listing;
    const DataFile *file;
    const StagedFile *recorded; /* NULL too if only a part is read. */
    Checksum *checksum;         /* NULL if nobody wants it. */
    Reader *inner;
    uint64_t rows;
    uint64_t *out_checksum;
} FileReader;

static bool check_count(const char *unit, uint64_t found, uint64_t recorded, GError **error)
{
    return found == recorded ||
           fail(error, ERROR_FATAL, "it has %" PRIu64 " %s, but was published with %" PRIu64 CHANGED_HINT, found, unit,
                recorded);
}

static bool check_end(FileReader *self, GError **error)
{
    const StagedFile *recorded = self->recorded;
    uint64_t checksum = 0;
    if (self->checksum && !checksum_finish(self->checksum, &checksum, error))
        return false;
    if (self->out_checksum)
        *self->out_checksum = checksum;
    if (recorded && checksum != recorded->checksum)
        return fail(error, ERROR_FATAL, "its checksum is not the one that it was published with" CHANGED_HINT);
    return !recorded || check_count("rows", self->rows, recorded->rows, error);
}

static bool file_read(Reader *reader, Batch *batch, GError **error)
{
    FileReader *self = (FileReader *)reader;
    if (!reader_read(self->inner, batch, error) || (batch->row_count == 0 && !check_end(self, error)))
        return data_file_blame(self->listing, self->file, error);
    self->rows += batch->row_count;
    return true;
}

static void file_destroy(Reader *reader)
{
    FileReader *self = (FileReader *)reader;
    g_clear_pointer(&self->inner, reader_free);
    g_clear_pointer(&self->checksum, checksum_free);
    g_free(self);
}

static bool open_inner(FileReader *self, FormatId format, const ReaderOptions *options, Schema **out_schema,
                       GError **error)
{
    const DataFile *file = self->file;
    if (file->recorded && !check_count("bytes", file->entry.length, file->recorded->length, error))
        return false;
    Source *source = data_file_source(self->listing, file);
    if (self->recorded || self->out_checksum) {
        self->checksum = checksum_new(source);
        source = checksum_source(self->checksum);
    }
    self->inner = format_get(format)->open_reader(source, options, out_schema, error);
    return self->inner != NULL;
}

Reader *data_file_open(const Listing *listing, const DataFile *file, FormatId format, const ReaderOptions *options,
                       uint64_t *out_checksum, Schema **out_schema, GError **error)
{
    static const ReaderDriver driver = {.read = file_read, .destroy = file_destroy};
    FileReader *self = g_new(FileReader, 1);
    *self = (FileReader){{&driver}, listing, file, .recorded = options->part.end ? NULL : file->recorded};
    self->out_checksum = out_checksum;
    g_autoptr(Reader) reader = &self->base;
    return open_inner(self, format, options, out_schema, error) || data_file_blame(listing, file, error)
               ? g_steal_pointer(&reader)
               : NULL;
}
