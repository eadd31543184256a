#include "agent/hive/partition_names.h"

#include <string.h>

#define MAX_LEVEL_BYTES 255 /* Of a name on HDFS, and on most disks. */
#define MAX_NAME_BYTES 767  /* The width of the metastore's column. */

/* ADD PARTITION refuses a value that has one of these in it. Every reader takes the first for NULL. */
static const char *const reserved_words[] = {
    HIVE_NULL_PARTITION,       "__HIVE_DEFAULT_ZOOKEEPER_PARTITION__",
    "_INTERMEDIATE_ORIGINAL",  "_INTERMEDIATE_ARCHIVED",
    "_INTERMEDIATE_EXTRACTED",
};

static bool check_value(const char *value, size_t size, bool for_hive, GError **error)
{
    if (size == 0)
        return fail(error, ERROR_FATAL, "an empty string cannot name a partition");
    if (memchr(value, '\0', size))
        return fail(error, ERROR_FATAL, "a string with a zero byte cannot name a partition");
    for (size_t i = 0; i < (for_hive ? G_N_ELEMENTS(reserved_words) : 1); i++)
        if (g_strstr_len(value, (gssize)size, reserved_words[i]))
            return fail(error, ERROR_FATAL, "Hive's own word %s cannot name a partition", reserved_words[i]);
    /* Hadoop passes a query's folders around in XML, which it cannot read back with these. */
    for (size_t i = 0; for_hive && i < size; i++)
        if (g_utf8_skip[(unsigned char)value[i]] > 3)
            return fail(error, ERROR_FATAL, "Hive's queries fail on an emoji in a partition's name");
    return true;
}

bool partition_name_add(GString *folder, const char *key, const char *value, size_t size, bool for_hive, GError **error)
{
    if (!check_value(value, size, for_hive, error))
        return false;
    if (folder->len > 0)
        g_string_append_c(folder, '/');
    const size_t start = folder->len;
    g_string_append_printf(folder, "%s=", key);
    for (size_t i = 0; i < MIN(size, MAX_LEVEL_BYTES); i++) {
        if (g_ascii_iscntrl(value[i]) || strchr("\"#%'*/:=?\\[]^{", value[i]))
            g_string_append_printf(folder, "%%%02X", (unsigned)value[i]);
        else
            g_string_append_c(folder, value[i]);
    }
    if (folder->len - start > MAX_LEVEL_BYTES)
        return fail(error, ERROR_FATAL, "a value of %zu bytes makes a folder's name longer than %d", size,
                    MAX_LEVEL_BYTES);
    return !for_hive || folder->len <= MAX_NAME_BYTES ||
           fail(error, ERROR_FATAL, "the values make a partition's name longer than Hive's %d bytes", MAX_NAME_BYTES);
}

/* Hive leaves a "%" that starts no escape as it is. */
char *partition_name_value(const char *level)
{
    const char *value = strchr(level, '=') + 1;
    char *text = g_uri_unescape_string(value, NULL);
    return text ? text : g_strdup(value);
}

bool partition_name_holds(const char *folder, const char *path)
{
    const size_t length = strlen(folder);
    return length == 0 || (g_str_has_prefix(path, folder) && (path[length] == '\0' || path[length] == '/'));
}
