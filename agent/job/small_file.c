#include "agent/job/small_file.h"

#include <errno.h>
#include <stdio.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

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
        fail(error, ERROR_FATAL, "it is a folder\nhint: name a file in it");
    else if (failure)
        fail(error, ERROR_FATAL, "%s\nhint: check the path and its permissions", g_strerror(failure));
    else if (size > limit)
        fail(error, ERROR_FATAL, "it is larger than %d MB\nhint: check that it is the right file", SMALL_FILE_LIMIT_MB);
    else
        return g_bytes_new(data, size);
    return NULL;
}

char *small_file_text(GBytes *content, size_t *out_size)
{
    GString *text = g_string_new(NULL);
    g_string_append_len(text, g_bytes_get_data(content, NULL), (gssize)g_bytes_get_size(content));
    if (g_str_has_prefix(text->str, BYTE_ORDER_MARK))
        g_string_erase(text, 0, strlen(BYTE_ORDER_MARK));
    *out_size = text->len;
    return g_string_free(text, false);
}

char *cut_final_line_break(char *text)
{
    if (g_str_has_suffix(text, "\n"))
        text[strlen(text) - (g_str_has_suffix(text, "\r\n") ? 2 : 1)] = '\0';
    return text;
}
