#include "agent/job/small_file.h"

#include <errno.h>
#include <stdio.h>

GBytes *small_file_read(const char *path, GError **error)
{
    const size_t limit = SMALL_FILE_LIMIT_MB << 20;
    g_autofree char *data = g_malloc(limit + 1);
    FILE *file = fopen(path, "rbe");
    const size_t size = file ? fread(data, 1, limit + 1, file) : 0;
    const int failure = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);

    if (failure == EISDIR)
        g_set_error(error, AGENT_ERROR, ERROR_FATAL, "it is a folder\nhint: name a file in it");
    else if (failure)
        g_set_error(error, AGENT_ERROR, ERROR_FATAL, "%s\nhint: check the path and its permissions",
                    g_strerror(failure));
    else if (size > limit)
        g_set_error(error, AGENT_ERROR, ERROR_FATAL, "it is larger than %d MB\nhint: check that it is the right file",
                    SMALL_FILE_LIMIT_MB);
    else
        return g_bytes_new(data, size);
    return NULL;
}
