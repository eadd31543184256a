#include "agent/cli/sqoop/translate.h"
#include "agent/run/column_names.h"

static const char *property(const Flags *flags, const char *name, const char *old_name)
{
    const char *value = flags_property(flags, name);
    return value ? value : flags_property(flags, old_name);
}

static bool is_true(const char *value)
{
    return value && g_ascii_strcasecmp(value, "true") == 0;
}

/* From Hadoop's short name or class. */
static char *name_codec(const char *given)
{
    const char *dot = strrchr(given, '.');
    char *name = g_ascii_strdown(dot ? dot + 1 : given, -1);
    if (g_str_has_suffix(name, "codec"))
        name[strlen(name) - strlen("codec")] = '\0';
    static const char *const synonyms[][2] = {{"default", "deflate"}, {"zstandard", "zstd"}, {"uncompressed", "none"}};
    for (size_t i = 0; i < G_N_ELEMENTS(synonyms); i++) {
        if (g_str_equal(name, synonyms[i][0])) {
            g_free(name);
            return g_strdup(synonyms[i][1]);
        }
    }
    return name;
}

/* NULL if nothing asks for one. */
static char *asked_codec(const Flags *flags, const char *format)
{
    const bool by_property =
        is_true(property(flags, "mapreduce.output.fileoutputformat.compress", "mapred.output.compress"));
    const bool compresses = by_property || flags_get(flags, "compress");
    const char *name = flags_get(flags, "compression-codec");
    if (!name && g_str_equal(format, "parquet"))
        name = flags_property(flags, "parquet.compression");
    if (!name && compresses && g_str_equal(format, "avro"))
        name = flags_property(flags, "avro.output.codec");
    if (!name && by_property)
        name = property(flags, "mapreduce.output.fileoutputformat.compress.codec", "mapred.output.compression.codec");
    if (!name && compresses)
        name = flags_get(flags, "compress") ? "gzip" : "deflate";
    return name ? name_codec(name) : NULL;
}

static void translate_codec(const Flags *flags, const char *format, Draft *draft)
{
    g_autofree char *asked = asked_codec(flags, format);
    const bool is_parquet = g_str_equal(format, "parquet");
    const char *codec = asked;
    if (!codec) {
        draft_set_fallback(draft, "compression", is_parquet ? "snappy" : "none");
        return;
    }
    /* Kite, which writes Sqoop's Parquet, knows gzip only as "deflate", and takes Snappy for what it lacks. */
    if (is_parquet && g_regex_match_simple("^(gzip|bzip2|lz4)$", codec, 0, 0) &&
        flags_any(flags, "compress compression-codec"))
        codec = "snappy";
    else if (is_parquet && g_str_equal(codec, "deflate"))
        codec = "gzip";
    else if (g_str_equal(format, "avro") && g_str_equal(codec, "gzip"))
        codec = "deflate";
    draft_set(draft, "compression", codec, "--compression-codec");
}

char *record_class_name(const Flags *flags)
{
    if (flags_get(flags, "class-name"))
        return g_strdup(flags_get(flags, "class-name"));
    const char *table = flags_get(flags, "table"), *package = flags_get(flags, "package-name");
    g_autofree char *name = table ? name_in_java(table) : g_strdup(flags_get(flags, "query") ? "QueryResult" : "*");
    return package ? g_strjoin(".", package, name, NULL) : g_steal_pointer(&name);
}

bool translate_format(const Flags *flags, Draft *draft, GError **error)
{
    /* Of several, the first in this list wins. */
    static const char *const formats[][2] = {{"--as-parquetfile", "parquet"},
                                             {"--as-avrodatafile", "avro"},
                                             {"--as-textfile", "text"},
                                             {"--as-sequencefile", "sequence"},
                                             {"--as-textfile", "text"}};
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(formats) && !flags_get(flags, formats[i][0] + 2))
        i++;
    draft_set(draft, "format", formats[i][1], formats[i][0]);
    translate_codec(flags, formats[i][1], draft);
    if (g_regex_match_simple("avro|parquet", formats[i][1], 0, 0) && !flags_get(flags, "hive-import")) {
        draft_set_fallback(draft, "names", "sqoop");
        if (is_true(property(flags, "sqoop.avro.logical_types.decimal.enable",
                             "sqoop.parquet.logical_types.decimal.enable")))
            draft_set(draft, "keep-decimals", "true", "-D");
    }
    g_autofree char *name = record_class_name(flags);
    const char *table = flags_get(flags, "table");
    if (g_str_equal(formats[i][1], "sequence"))
        draft_set(draft, "record-class", name, "--class-name");
    else if (g_str_equal(formats[i][1], "avro") &&
             (flags_any(flags, "class-name package-name") || (table && !g_str_equal(table, name))))
        draft_set(draft, "record-name", name, "--class-name");
    return flags_exclude(flags, "class-name", "package-name", "put the package in --class-name", error);
}
