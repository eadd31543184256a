#include "agent/job/credentials.h"
#include "agent/job/small_file.h"

#define FOLDER_VARIABLE "CREDENTIALS_DIRECTORY"

void credentials_export_variables(void)
{
    const char *folder = g_getenv(FOLDER_VARIABLE);
    g_autoptr(GDir) files = folder ? g_dir_open(folder, 0, NULL) : NULL;
    for (const char *name; files && (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autofree char *value = NULL;
        if (g_str_has_prefix(name, VARIABLE_CREDENTIAL) && g_file_get_contents(path, &value, NULL, NULL))
            g_setenv(name + strlen(VARIABLE_CREDENTIAL), cut_final_line_break(value), true);
    }
}

char *credential_name_of_file(const char *path)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, path, -1);
    return g_strdup_printf("file.%.16s", digest);
}

char *credentials_find_file(const char *path)
{
    const char *folder = g_getenv(FOLDER_VARIABLE);
    g_autofree char *name = credential_name_of_file(path);
    g_autofree char *copy = folder ? g_build_filename(folder, name, NULL) : NULL;
    return g_strdup(copy && g_file_test(copy, G_FILE_TEST_EXISTS) ? copy : path);
}
