#include "formats/format.h"

#define AS_ROW(ID, name) [FORMAT_##ID] = &name##_format,
static const Format *const formats[] = {FORMATS(AS_ROW)};

const Format *format_get(FormatId id)
{
    return formats[id];
}

FormatId format_from_name(const char *name)
{
    for (FormatId id = FORMAT_TEXT; id < FORMAT_COUNT; id++) {
        if (g_ascii_strcasecmp(name, formats[id]->name) == 0)
            return id;
    }
    return FORMAT_UNSET;
}

FormatId format_from_magic(const char *first_bytes)
{
    for (FormatId id = FORMAT_TEXT; id < FORMAT_COUNT; id++) {
        if (formats[id]->magic && memcmp(first_bytes, formats[id]->magic, FORMAT_MAGIC_SIZE) == 0)
            return id;
    }
    return FORMAT_UNSET;
}

FormatId format_of_file(const char *name)
{
    const char *dot = strrchr(name, '.');
    const FormatId id = dot ? format_from_name(dot + 1) : FORMAT_UNSET;
    return id && g_ascii_strcasecmp(dot, formats[id]->extension(CODEC_NONE)) == 0 ? id : FORMAT_TEXT;
}

bool format_check_codec(FormatId id, Codec codec, GError **error)
{
    if (codec == CODEC_UNSET)
        return true;
    g_autoptr(GString) choices = g_string_new(NULL);
    for (const Codec *known = formats[id]->codecs; *known != CODEC_UNSET; known++) {
        if (*known == codec)
            return true;
        if (choices->len > 0)
            g_string_append(choices, known[1] == CODEC_UNSET ? " or " : ", ");
        g_string_append(choices, codec_name(*known));
    }
    return fail(error, ERROR_FATAL, "%s files cannot be compressed with %s\nhint: use %s", formats[id]->name,
                codec_name(codec), choices->str);
}
