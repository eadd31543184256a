/* Preloaded, causes a fault at one call to the local disk.
 *
 *   FAULT_FOLDER  only calls on paths that begin with this count
 *   FAULT_LOG     gets a line for each of them
 *   FAULT_AT      the number of the call, from 0
 *   FAULT         kill-before, kill-after, sigterm, race (the process stops) or lost-reply (done, but reported as EIO)
 */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

static bool fault_is(const char *name)
{
    return strcmp(setting("FAULT"), name) == 0;
}

/* Returns whether this is the chosen call. */
static bool before(const char *call, const char *path)
{
    static atomic_long calls;
    const char *folder = setting("FAULT_FOLDER");
    if (strncmp(path, folder, strlen(folder)) != 0)
        return false;
    const int log = REAL(open)(setting("FAULT_LOG"), O_WRONLY | O_APPEND | O_CREAT, 0600);
    dprintf(log, "%s %s\n", call, path);
    close(log);
    if (calls++ != strtol(setting("FAULT_AT"), NULL, 10))
        return false;
    kill(getpid(), fault_is("kill-before") ? SIGKILL : fault_is("sigterm") ? SIGTERM : 0);
    if (fault_is("race"))
        raise(SIGSTOP);
    return true;
}

static bool before_descriptor(const char *call, int descriptor)
{
    char link[32];
    char path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return readlink(link, path, sizeof path - 1) > 0 && before(call, path);
}

/* Returns whether the call is to fail. */
static bool after(bool is_chosen)
{
    if (is_chosen && fault_is("kill-after"))
        raise(SIGKILL);
    if (!is_chosen || !fault_is("lost-reply"))
        return false;
    errno = EIO;
    return true;
}

#define WRAP(type, name, parameters, arguments, hook, subject, failure)                                                \
    type name parameters                                                                                               \
    {                                                                                                                  \
        const bool is_chosen = hook(#name, subject);                                                                   \
        type result = REAL(name) arguments;                                                                            \
        return after(is_chosen) ? failure : result;                                                                    \
    }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
WRAP(int, stat, (const char *path, struct stat *info), (path, info), before, path, -1)
WRAP(DIR *, opendir, (const char *path), (path), before, path, NULL)
WRAP(int, mkdir, (const char *path, mode_t mode), (path, mode), before, path, -1)
WRAP(int, remove, (const char *path), (path), before, path, -1)
WRAP(int, renameat2, (int at, const char *from, int to_at, const char *to, unsigned flags),
     (at, from, to_at, to, flags), before, from, -1)
WRAP(ssize_t, write, (int file, const void *data, size_t size), (file, data, size), before_descriptor, file, -1)
WRAP(int, fsync, (int file), (file), before_descriptor, file, -1)
WRAP(int, flock, (int file, int operation), (file, operation), before_descriptor, file, -1)

int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    const bool is_chosen = before("open", path);
    const int result = REAL(open)(path, flags, mode);
    return after(is_chosen) ? -1 : result;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
