#include "agent/run/publish/steps.h"

#include "agent/net/backoff.h"

#include <sys/stat.h>

#define MOVE_TRIES 4
#define UPLOAD_TRIES 3
#define MAX_AT_ONCE 12

char *path_in(const char *folder, const char *name)
{
    return g_strconcat(folder, "/", name, NULL);
}

char *path_of_run(const char *folder, const char *kind, const char *id)
{
    return g_strconcat(folder, "/", kind, "-", id, NULL);
}

bool has_entry_of_run(const GPtrArray *entries, const char *kind, const char *id)
{
    g_autofree char *name = g_strconcat(kind, "-", id, NULL);
    const Entry *entry = entries_find(entries, name);
    /* A link in place of one of our folders would lead out of the target. */
    return entry && (entry->is_folder || g_str_equal(kind, SUCCESS_FILE));
}

unsigned shared_folder_mode(const Entry *target)
{
    return (target->mode & ACCESSPERMS) | S_IRWXU;
}

char *random_id(void)
{
    return g_strdup_printf("%08x%08x", g_random_int(), g_random_int());
}

bool is_run_id(const char *text)
{
    return text && strlen(text) == 16 && strspn(text, "0123456789abcdef") == 16;
}

bool look_for(Storage *storage, const char *path, bool *out_exists, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(Entry) entry = storage_status(storage, path, &cause);
    *out_exists = entry != NULL;
    if (entry || error_is(cause, ERROR_NOT_FOUND))
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

GPtrArray *list_if_present(Storage *storage, const char *path, GError **error)
{
    g_autoptr(GError) cause = NULL;
    GPtrArray *entries = storage_list(storage, path, &cause);
    if (error_is(cause, ERROR_NOT_FOUND))
        return g_ptr_array_new();
    if (!entries)
        g_propagate_error(error, g_steal_pointer(&cause));
    return entries;
}

bool write_small_file_until(Cancel *cancel, Storage *storage, const char *path, const void *data, size_t size,
                            GError **error)
{
    Backoff backoff = {.max_tries = UPLOAD_TRIES, .cancel = cancel};
    g_autoptr(GError) cause = NULL;
    do {
        g_autoptr(Sink) sink = storage_create(storage, path, cancel, &cause);
        if (sink && sink_write(sink, data, size, &cause) && sink_commit(sink, &cause))
            return true;
    } while (backoff_retry(&backoff, &cause, error) && storage_remove(storage, path, false, error));
    return false;
}

bool write_small_file(Storage *storage, const char *path, const void *data, size_t size, GError **error)
{
    return write_small_file_until(NULL, storage, path, data, size, error);
}

static bool was_moved(Storage *storage, const char *from, const char *to, const char *waypoint, bool *out_moved)
{
    bool has_source = true;
    bool has_destination = false;
    bool has_waypoint = true;
    if (!look_for(storage, from, &has_source, NULL))
        return false;
    if (has_source && waypoint &&
        !(look_for(storage, to, &has_destination, NULL) && look_for(storage, waypoint, &has_waypoint, NULL)))
        return false;
    *out_moved = !has_source || has_destination || !has_waypoint;
    return true;
}

bool move_once(Storage *storage, const char *from, const char *to, const char *waypoint, GError **error)
{
    Backoff backoff = {.max_tries = MOVE_TRIES};
    g_autoptr(GError) cause = NULL;
    while (!storage_rename(storage, from, to, &cause)) {
        bool moved = false;
        /* The driver has already waited for a server that gives no answer. */
        if (!was_moved(storage, from, to, waypoint, &moved))
            backoff.max_tries = 1;
        if (moved)
            return true;
        if (!backoff_retry(&backoff, &cause, error))
            return false;
    }
    return true;
}

bool discard_staging(Storage *storage, const char *state_folder, const char *name, GError **error)
{
    g_autofree char *path = path_in(state_folder, name);
    if (!storage->driver->is_posix)
        return storage_remove(storage, path, true, error);
    /* No run has this ID, so none commits it; if we stop half way, the next recovery goes on. */
    g_autofree char *id = random_id();
    g_autofree char *aside = path_of_run(state_folder, "tmp", id);
    return move_once(storage, path, aside, NULL, error) && storage_remove(storage, aside, true, error);
}

bool run_steps(const Storage *storage, unsigned count, Step step, void *context, GError **error)
{
    return run_steps_on(storage->driver->is_posix ? 1 : MAX_AT_ONCE, count, step, context, error);
}
