#include "agent/run/rewrite/exact.h"

#include "agent/run/publish/staged_sink.h"

static bool discard(G_GNUC_UNUSED Sink *sink, G_GNUC_UNUSED const void *data, G_GNUC_UNUSED size_t size,
                    G_GNUC_UNUSED GError **error)
{
    return true;
}

static bool commit_nothing(G_GNUC_UNUSED Sink *sink, G_GNUC_UNUSED GError **error)
{
    return true;
}

static void free_sink(Sink *sink)
{
    g_free(sink);
}

/* Keeps only the length and checksum of what is written. */
static Writer *open_trial(const Rewriter *rewriter, StagedFile *out_file, GError **error)
{
    static const SinkDriver driver = {.write = discard, .commit = commit_nothing, .destroy = free_sink};
    const Record *record = rewriter->record;
    const WriterOptions options = {.layout = record->layout, .memory = rewriter->writer_memory};
    Sink *sink = staged_sink_new(g_memdup2(&(Sink){&driver}, sizeof(Sink)), out_file);
    return format_get(record->layout.format)->open_writer(sink, record->schema, &options, error);
}

/* A column that a copy would give another type, such as one that we can only read as a string, would change for the
 * program that wrote it. */
static bool has_types_of_record(const Schema *found, const Record *record)
{
    const Format *format = format_get(record->layout.format);
    bool same = found->count <= record->schema->count;
    for (size_t i = 0; same && i < found->count; i++) {
        const Field *ours = &record->schema->fields[i];
        const Type type = found->fields[i].type;
        same = g_str_equal(found->fields[i].name, ours->name) &&
               (type_equal(type, ours->type) ||
                (format->type_in_file && type_equal(type, format->type_in_file(ours->type))));
    }
    return same;
}

static bool try_copy(const Rewriter *rewriter, const StagedFile *file, GError **error)
{
    g_autoptr(FilePass) pass = file_pass_new(rewriter, file, NULL, error);
    if (!pass || file->length == 0)
        return pass != NULL;
    StagedFile original = {0}, copy = {0};
    g_autoptr(Writer) writer =
        has_types_of_record(pass->found, rewriter->record) ? open_trial(rewriter, &copy, error) : NULL;
    while (writer && file_pass_next(pass, error)) {
        if (pass->batch->row_count == 0)
            return rewriter->record->layout.format != FORMAT_TEXT ||
                   (writer_commit(writer, error) && file_pass_measure(pass, &original, error) &&
                    original.checksum == copy.checksum);
        if (!writer_write(writer, pass->batch, error))
            break;
    }
    return false;
}

bool file_copies_exactly(const Rewriter *rewriter, const StagedFile *file, bool *out_is_exact, GError **error)
{
    g_autoptr(GError) cause = NULL;
    *out_is_exact = try_copy(rewriter, file, &cause);
    if (!cause || error_is(cause, ERROR_FATAL))
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}
