#include "formats/format.h"

static const char *extension(G_GNUC_UNUSED Codec codec)
{
    return ".avro";
}

static Writer *open_writer(Sink *sink, G_GNUC_UNUSED Schema *schema, G_GNUC_UNUSED const WriterOptions *options,
                           GError **error)
{
    sink_free(sink);
    fail(error, ERROR_FATAL, "Avro cannot be written yet");
    return NULL;
}

const Format avro_format = {
    .name = "avro",
    .codecs = (const Codec[]){CODEC_SNAPPY, CODEC_NONE, CODEC_DEFLATE, CODEC_ZSTD, CODEC_UNSET},
    .extension = extension,
    .needs_plain_names = true,
    .open_writer = open_writer,
};
