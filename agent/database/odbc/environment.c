#include "agent/database/odbc/environment.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define FREETDS_FILE "FREETDSCONF"

void odbc_set_up_environment(void)
{
    /* Oracle's and IBM's clients pass all text through this character set, and replace what it lacks. */
    g_setenv("NLS_LANG", "AMERICAN_AMERICA.AL32UTF8", true);
    g_setenv("ORA_NCHAR_LITERAL_REPLACE", "TRUE", true);
    g_setenv("DB2CODEPAGE", "1208", true);
    /* Oracle's driver is documented to give times in this zone, and otherwise in the machine's. */
    g_setenv("ORA_SDTZ", "+00:00", true);
    /* Replacing a variable is safe beside other threads, and adding one is not. */
    g_setenv(FREETDS_FILE, "", false);
}

static struct {
    GMutex mutex;
    GCond unused;
    int descriptor;
    off_t start; /* Of our section. */
    char *section;
    unsigned users;
} file = {.descriptor = -1};

/* It begins as a copy of the user's. FreeTDS goes on to its other files for a name that this one lacks. */
static bool open_file(void)
{
    file.descriptor = memfd_create("freetds.conf", MFD_CLOEXEC);
    if (file.descriptor < 0)
        return false;
    g_autofree char *theirs = NULL;
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file.descriptor);
    if (g_getenv(FREETDS_FILE) && g_file_get_contents(g_getenv(FREETDS_FILE), &theirs, NULL, NULL))
        file.start = MAX(dprintf(file.descriptor, "%s", theirs), 0);
    return g_setenv(FREETDS_FILE, path, true);
}

bool freetds_hold_section(const char *host, const char *lines, GError **error)
{
    g_autofree char *section = g_strdup_printf("\n[%s]\n%s", host, lines);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&file.mutex);
    while (file.users > 0 && !g_str_equal(file.section, section))
        g_cond_wait(&file.unused, &file.mutex);
    if (file.users == 0) {
        const ssize_t size = (ssize_t)strlen(section);
        if ((file.descriptor < 0 && !open_file()) || ftruncate(file.descriptor, file.start) != 0 ||
            pwrite(file.descriptor, section, (size_t)size, file.start) != size)
            return fail(error, ERROR_FATAL, "cannot give FreeTDS its settings: %s", g_strerror(errno));
        g_free(file.section);
        file.section = g_steal_pointer(&section);
    }
    file.users++;
    return true;
}

void freetds_release_section(void)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&file.mutex);
    if (--file.users == 0)
        g_cond_broadcast(&file.unused);
}
