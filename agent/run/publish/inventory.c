#include "agent/run/publish/inventory.h"

#include "agent/run/publish/steps.h"

static char *path_under(const char *folder, const char *name)
{
    return folder ? path_in(folder, name) : g_strdup(name);
}

static bool find_data_file(const Location *target, const char *folder, const GPtrArray *entries, char **out_path,
                           GError **error)
{
    const char *found = NULL;
    for (unsigned i = 0; i < entries->len && !(found && has_data_name(found)); i++) {
        const Entry *entry = entries->pdata[i];
        if (is_data_file(entry) && (!found || has_data_name(entry->name)))
            found = entry->name;
    }
    *out_path = found ? path_under(folder, found) : NULL;
    for (unsigned i = entries->len; !*out_path && i-- > 0;) {
        const Entry *entry = entries->pdata[i];
        if (!is_partition_folder(entry))
            continue;
        g_autofree char *partition = path_under(folder, entry->name);
        g_autofree char *path = path_in(target->path, partition);
        g_autoptr(GPtrArray) children = storage_list(target->storage, path, error);
        if (!children || !find_data_file(target, partition, children, out_path, error))
            return false;
    }
    return true;
}

bool inventory_find_data_file(const Location *target, const GPtrArray *entries, char **out_path, GError **error)
{
    return find_data_file(target, NULL, entries, out_path, error);
}

static bool add_files(const Location *target, const char *folder, GPtrArray *files, GError **error)
{
    g_autofree char *path = g_build_path("/", target->path, folder, NULL);
    g_autoptr(GPtrArray) entries = list_if_present(target->storage, path, error);
    for (unsigned i = 0; entries && i < entries->len; i++) {
        const Entry *entry = entries->pdata[i];
        g_autofree char *name = path_under(folder, entry->name);
        if (is_partition_folder(entry) && !add_files(target, name, files, error))
            return false;
        if (is_data_file(entry)) {
            const StagedFile file = {.folder = g_strdup(folder), .final_name = g_strdup(name), .length = entry->length};
            g_ptr_array_add(files, g_memdup2(&file, sizeof file));
        }
    }
    return entries != NULL;
}

GPtrArray *inventory_list(const Location *target, const char *folder, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)staged_file_free);
    return add_files(target, folder, files, error) ? g_steal_pointer(&files) : NULL;
}

/* What the top folder alone shows: its own files, and how many partitions it has. */
static Totals inventory_top(const GPtrArray *entries)
{
    Totals totals = {0};
    for (unsigned i = 0; i < entries->len; i++) {
        const Entry *entry = entries->pdata[i];
        totals.files += is_data_file(entry);
        totals.bytes += is_data_file(entry) ? entry->length : 0;
        totals.folders += is_partition_folder(entry);
    }
    return totals;
}

bool inventory_differs(const GPtrArray *entries, const Record *head)
{
    const Totals top = inventory_top(entries);
    if (top.folders != head->totals.folders)
        return true;
    return top.folders == 0 && (top.files != head->totals.files || top.bytes != head->totals.bytes);
}
