#include "agent/hive/readable.h"
#include "agent/hive/folder.h"

#define OTHER_FOLDER_HINT "\nhint: give the job a 'target-dir' without it"

static bool check_codec(const HiveServer *server, const FileLayout *layout, GError **error)
{
    if (layout->codec != CODEC_ZSTD)
        return true;
    if (layout->format == FORMAT_TEXT)
        return fail(error, ERROR_FATAL,
                    "Hive reads zstd text only with Hadoop's native libraries, which it may lack\n"
                    "hint: use 'compression: gzip', or 'format: parquet'");
    return server->major_version >= 4 ||
           fail(error, ERROR_FATAL, "Hive %u at %s cannot read zstd files\nhint: use 'compression: snappy'",
                server->major_version, server->address);
}

static bool check_folder(const HiveServer *server, const char *folder, GError **error)
{
    if (hive_folder_is_local(folder) && !server->is_this_host)
        return fail(error, ERROR_FATAL,
                    "Hive at %s runs on another host, and cannot see %s on this one's disk\n"
                    "hint: set 'filesystem' in the site file, or give 'target-dir' as a webhdfs:// URL",
                    server->address, folder);

    /* Hive accepts these folders, then finds no files in them, or those of their neighbours. */
    const char *path = hive_folder_path(folder);
    const char *pattern = strpbrk(path, "*?[{\\");
    if (pattern)
        return fail(error, ERROR_FATAL, "Hive would take the '%c' in %s for a pattern" OTHER_FOLDER_HINT, *pattern,
                    folder);
    g_autofree char *name = g_path_get_basename(path);
    if (name[0] == '_' || name[0] == '.')
        return fail(error, ERROR_FATAL, "Hive would skip %s as hidden, for its leading '%c'" OTHER_FOLDER_HINT, folder,
                    name[0]);

    /* Hadoop passes a query's folders around in XML, which it cannot read back with these. */
    for (const char *c = path; *c; c++)
        if (g_ascii_iscntrl(*c) || g_utf8_skip[(unsigned char)*c] > 3)
            return fail(error, ERROR_FATAL,
                        "Hive's queries fail on a control character or emoji in a folder's name" OTHER_FOLDER_HINT);
    return true;
}

/* Hive looks for an Avro field by its name in lower case, and gives NULL if there is none. */
static bool check_names(const HiveFiles *files, GError **error)
{
    for (size_t i = 0; i < files->schema->count; i++) {
        const char *name = files->schema->fields[i].name;
        if (!hive_is_plain_name(name) || (files->layout->format == FORMAT_AVRO && strpbrk(name, G_CSET_A_2_Z)))
            return fail(error, ERROR_FATAL,
                        "Hive cannot read a column that the files call '%s'\nhint: reload the target", name);
    }
    return true;
}

bool hive_check_readable(const HiveServer *server, const HiveFiles *files, GError **error)
{
    if (*files->layout->record_class)
        return fail(error, ERROR_FATAL,
                    "Hive cannot read records of class %s\nhint: reload the target in another 'format'",
                    files->layout->record_class);
    return (!layout_is_delimited(files->layout) || text_style_check(&files->layout->text, error)) &&
           check_codec(server, files->layout, error) && check_folder(server, files->folder, error) &&
           check_names(files, error);
}
