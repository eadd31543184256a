#include "agent/storage/local/local.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define READ_STEP ((size_t)1 << 20)
#define WALK_DESCRIPTORS 16

typedef int Descriptor;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Descriptor, close, -1)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)

bool local_fail(GError **error)
{
    const int code = errno;
    const char *cause = g_strerror(code);
    switch (code) {
    case ENOENT:
        return fail(error, ERROR_NOT_FOUND, "%s", cause);
    case EEXIST:
        return fail(error, ERROR_EXISTS, "%s", cause);
    case EACCES:
    case EPERM:
    case EROFS:
        return fail(error, ERROR_FATAL, "%s\nhint: give the user '%s' access, or choose another folder", cause,
                    g_get_user_name());
    case ENOSPC:
    case EDQUOT:
        return fail(error, ERROR_FATAL, "%s\nhint: make room; old data is deleted only once the new is whole", cause);
    default:
        return fail(error, ERROR_FATAL, "%s", cause);
    }
}

static Entry *entry_new(const char *name, const struct stat *info)
{
    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){
        .name = g_path_get_basename(name),
        .is_folder = S_ISDIR(info->st_mode),
        .is_ours = geteuid() == info->st_uid || geteuid() == 0,
        .mode = info->st_mode & (ACCESSPERMS | S_ISVTX),
        .length = S_ISREG(info->st_mode) ? (uint64_t)info->st_size : 0,
        .id = info->st_ino,
        .modified_ms = info->st_mtim.tv_sec * 1000 + info->st_mtim.tv_nsec / 1000000,
    };
    return entry;
}

static Entry *status(G_GNUC_UNUSED Storage *self, const char *path, GError **error)
{
    struct stat info;
    if (stat(path, &info) == 0)
        return entry_new(path, &info);
    local_fail(error);
    return NULL;
}

static bool add_child(DIR *folder, const char *name, GPtrArray *entries, GError **error)
{
    struct stat info;
    struct stat linked;
    if (fstatat(dirfd(folder), name, &info, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT || local_fail(error);
    if (S_ISLNK(info.st_mode) && fstatat(dirfd(folder), name, &linked, 0) == 0 && S_ISREG(linked.st_mode))
        info = linked;
    g_ptr_array_add(entries, entry_new(name, &info));
    return true;
}

static bool list(G_GNUC_UNUSED Storage *self, const char *path, GPtrArray *entries, GError **error)
{
    g_autoptr(DIR) folder = opendir(path);
    if (!folder)
        return local_fail(error);
    for (;;) {
        errno = 0;
        const struct dirent *child = readdir(folder);
        if (!child)
            return errno == 0 || local_fail(error);
        const bool is_dots = g_str_equal(child->d_name, ".") || g_str_equal(child->d_name, "..");
        if (!is_dots && !add_child(folder, child->d_name, entries, error))
            return false;
    }
}

static bool read_into(Buffer *bytes, const char *path, uint64_t offset, size_t length)
{
    g_auto(Descriptor) file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0 || (offset > 0 && lseek(file, (off_t)offset, SEEK_SET) < 0))
        return false;
    while (bytes->size < length) {
        const size_t wanted = MIN(length - bytes->size, READ_STEP);
        char *room = buffer_reserve(bytes, wanted);
        const ssize_t count = TEMP_FAILURE_RETRY(read(file, room, wanted));
        if (count <= 0)
            return count == 0;
        bytes->size += (size_t)count;
    }
    return true;
}

static GBytes *read_range(G_GNUC_UNUSED Storage *self, const char *path, uint64_t offset, size_t length, GError **error)
{
    g_auto(Buffer) bytes = {0};
    if (read_into(&bytes, path, offset, length))
        return g_bytes_new_take(g_steal_pointer(&bytes.data), bytes.size);
    local_fail(error);
    return NULL;
}

static bool make_folder(Storage *self, const char *path, unsigned mode, GError **error)
{
    struct stat info;
    if (mkdir(path, mode == DEFAULT_MODE ? ACCESSPERMS : mode) == 0) {
        /* Undo the umask, keeping an inherited set-group-ID bit. Some file systems have no modes to set. */
        if (mode != DEFAULT_MODE && stat(path, &info) == 0 && (info.st_mode & ACCESSPERMS) != mode)
            chmod(path, (info.st_mode & S_ISGID) | mode);
        return true;
    }
    const int code = errno;
    if (code == EEXIST)
        return g_file_test(path, G_FILE_TEST_IS_DIR) || fail(error, ERROR_FATAL, "'%s' is not a folder", path);
    g_autofree char *parent = g_path_get_dirname(path);
    if (code == ENOENT && !g_file_test(parent, G_FILE_TEST_IS_DIR))
        return make_folder(self, parent, mode, error) && make_folder(self, path, mode, error);
    errno = code;
    return local_fail(error);
}

static bool move(G_GNUC_UNUSED Storage *self, const char *from, const char *to, GError **error)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return true;
    if (errno != EINVAL)
        return local_fail(error);

    /* NFS lacks the flag. Commits stay exclusive there: no rename replaces a folder that holds anything. */
    struct stat info;
    if (lstat(to, &info) == 0)
        return fail(error, ERROR_EXISTS, "%s", g_strerror(EEXIST));
    return rename(from, to) == 0 || local_fail(error);
}

static int remove_visited(const char *path, G_GNUC_UNUSED const struct stat *info, G_GNUC_UNUSED int kind,
                          G_GNUC_UNUSED struct FTW *walk)
{
    return remove(path) == 0 || errno == ENOENT ? 0 : -1;
}

static bool remove_path(G_GNUC_UNUSED Storage *self, const char *path, bool recursive, GError **error)
{
    const int result =
        recursive ? nftw(path, remove_visited, WALK_DESCRIPTORS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) : remove(path);
    return result == 0 || errno == ENOENT || local_fail(error);
}

static bool set_modified(G_GNUC_UNUSED Storage *self, const char *path, int64_t time_ms, GError **error)
{
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {time_ms / 1000, time_ms % 1000 * 1000000}};
    return utimensat(AT_FDCWD, path, times, 0) == 0 || local_fail(error);
}

static bool check_writable(G_GNUC_UNUSED Storage *self, const char *path, GError **error)
{
    return faccessat(AT_FDCWD, path, R_OK | W_OK | X_OK, AT_EACCESS) == 0 || local_fail(error);
}

static bool sync_folder(G_GNUC_UNUSED Storage *self, const char *path, GError **error)
{
    g_auto(Descriptor) folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    /* Nothing more can be done for a folder that we may not read, or whose file system has no such call. */
    return (folder >= 0 && fsync(folder) == 0) || errno == EACCES || errno == EINVAL || local_fail(error);
}

static bool hold(int folder, const char *path, GError **error)
{
    if (flock(folder, LOCK_EX | LOCK_NB) != 0)
        return errno == EWOULDBLOCK ? fail(error, ERROR_LOCKED, "another process holds it") : local_fail(error);
    struct stat held;
    struct stat named;
    if (fstat(folder, &held) != 0 || stat(path, &named) != 0)
        return local_fail(error);
    return held.st_ino == named.st_ino || fail(error, ERROR_NOT_FOUND, "its last holder deleted it");
}

static int lock_folder(G_GNUC_UNUSED Storage *self, const char *path, GError **error)
{
    const int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0) {
        local_fail(error);
    } else if (!hold(folder, path, error)) {
        close(folder);
        return -1;
    }
    return folder;
}

static char *hadoop_root(G_GNUC_UNUSED Storage *self, G_GNUC_UNUSED GError **error)
{
    return g_strdup("file://");
}

static void destroy(Storage *self)
{
    g_free(self);
}

Storage *local_open(void)
{
    static const StorageDriver driver = {
        .status = status,
        .list = list,
        .read = read_range,
        .create = local_create,
        .make_folder = make_folder,
        .rename = move,
        .remove = remove_path,
        .set_modified = set_modified,
        .check_writable = check_writable,
        .sync_folder = sync_folder,
        .lock_folder = lock_folder,
        .hadoop_root = hadoop_root,
        .destroy = destroy,
        .is_posix = true,
    };
    Storage *self = g_new(Storage, 1);
    *self = (Storage){.driver = &driver, .root = ""};
    return self;
}
