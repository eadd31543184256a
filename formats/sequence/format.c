#include "formats/sequence/rows.h"
#include "formats/sequence/wire.h"

static Writer *open_writer(Sink *sink, Schema *schema, const WriterOptions *options, GError **error)
{
    const FileLayout *layout = &options->layout;
    if (*layout->record_class)
        return object_writer_new(record_sink_new(sink, layout->record_class, layout->codec), schema);
    return line_writer_open(record_sink_new(sink, TEXT_CLASS, layout->codec), schema, options, error);
}

static bool holds_lines(const char *row_class)
{
    return g_str_equal(row_class, TEXT_CLASS) || g_str_equal(row_class, BYTES_CLASS);
}

static bool check_class(const char *row_class, const ReaderOptions *options, GError **error)
{
    const char *wanted = options->record_class;
    if (g_str_has_prefix(row_class, "org.apache.hadoop.") && !holds_lines(row_class))
        return fail(
            error, ERROR_FATAL,
            "its records are of class %s\nhint: only Text, BytesWritable and Sqoop's record classes can be read",
            row_class);
    if (wanted && *wanted && holds_lines(row_class))
        return fail(error, ERROR_FATAL, "its rows are text, not of class %s\nhint: remove 'record-class'", wanted);
    if (wanted && !holds_lines(row_class) && !g_str_equal(row_class, wanted))
        return fail(error, ERROR_FATAL, "its rows are of class %s\nhint: set 'record-class: %s'", row_class, row_class);
    return holds_lines(row_class) || options->schema ||
           fail(error, ERROR_FATAL,
                "its rows are of the Java class %s, and the file does not say what columns that has\n"
                "hint: export it to a table with the columns that Sqoop imported",
                row_class);
}

static Reader *open_reader(Source *source, const ReaderOptions *options, Schema **out_schema, GError **error)
{
    g_autoptr(RecordSource) records = record_source_open(source, error);
    if (!records || !check_class(record_source_class(records), options, error))
        return NULL;
    if (holds_lines(record_source_class(records)))
        return line_reader_open(g_steal_pointer(&records), options, out_schema, error);
    *out_schema = schema_ref(options->schema);
    return object_reader_new(g_steal_pointer(&records), options->schema);
}

static const char *no_extension(G_GNUC_UNUSED Codec codec)
{
    return "";
}

const Format sequence_format = {
    .name = "sequence",
    .magic = SEQUENCE_MAGIC,
    .hive = {"SEQUENCEFILE", "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe",
             "org.apache.hadoop.mapred.SequenceFileInputFormat"},
    .codecs = (const Codec[]){CODEC_NONE, CODEC_DEFLATE, CODEC_SNAPPY, CODEC_GZIP, CODEC_BZIP2, CODEC_UNSET},
    .extension = no_extension,
    .open_writer = open_writer,
    .open_reader = open_reader,
};
