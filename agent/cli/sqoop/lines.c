#include "agent/cli/sqoop/lines.h"

#include "agent/job/small_file.h"

char **lines_read(const char *path, GError **error)
{
    g_autoptr(GBytes) content = small_file_read(path, error);
    if (!content) {
        g_prefix_error(error, "cannot read '%s': ", path);
        return NULL;
    }
    size_t size = 0;
    g_autofree char *text = small_file_text(content, &size);
    if (!g_utf8_validate_len(text, size, NULL)) {
        fail(error, ERROR_FATAL, "'%s' is not UTF-8 text\nhint: save it as UTF-8", path);
        return NULL;
    }
    return g_strsplit(text, strchr(text, '\n') ? "\n" : "\r", -1);
}
