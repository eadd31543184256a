/* Each operation of a file system, as WebHDFS spells it. */
#include "agent/storage/webhdfs/client.h"
#include "formats/json_member.h"

#include <inttypes.h>

#define DEFAULT_WAIT_SECONDS 60

/* Returns one member of the NameNode's reply to a GET. */
static json_t *get(WebHdfs *self, const Call *call, const char *member, GError **error)
{
    g_auto(HttpReply) reply = {0};
    return webhdfs_call(self, call, &reply, error) ? webhdfs_member(&reply, member, error) : NULL;
}

static bool order(Storage *storage, const char *method, const char *path, const char *query, GError **error)
{
    g_auto(HttpReply) reply = {0};
    WebHdfs *self = (WebHdfs *)storage;
    /* A redirect, as a load balancer may send, means that nothing was done. */
    return webhdfs_call(self, &(Call){.method = method, .path = path, .query = query}, &reply, error) &&
           (reply.status == 200 || webhdfs_refusal(self, NAMENODE, &reply, error));
}

static Entry *entry_new(const WebHdfs *self, const char *name, const json_t *status)
{
    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){
        .name = g_strdup(name),
        .is_folder = g_str_equal(member_text_or_empty(status, "type"), "DIRECTORY"),
        .is_ours = g_str_equal(member_text_or_empty(status, "owner"), hdfs_login_user(self->login)),
        .mode = (unsigned)g_ascii_strtoull(member_text_or_empty(status, "permission"), NULL, 8),
        .length = (uint64_t)json_integer_value(json_object_get(status, "length")),
        .id = (uint64_t)json_integer_value(json_object_get(status, "fileId")),
        .modified_ms = json_integer_value(json_object_get(status, "modificationTime")),
    };
    return entry;
}

json_t *webhdfs_file_status(WebHdfs *self, const char *path, Cancel *cancel, GError **error)
{
    const Call call = {.method = "GET", .path = path, .query = "GETFILESTATUS", .cancel = cancel};
    return get(self, &call, "FileStatus", error);
}

static Entry *status(Storage *storage, const char *path, GError **error)
{
    WebHdfs *self = (WebHdfs *)storage;
    json_auto_t *found = webhdfs_file_status(self, path, NULL, error);
    g_autofree char *name = g_path_get_basename(path);
    return found ? entry_new(self, name, found) : NULL;
}

/* LISTSTATUS is the one listing that every server has. */
static bool list(Storage *storage, const char *path, GPtrArray *entries, GError **error)
{
    WebHdfs *self = (WebHdfs *)storage;
    const Call call = {.method = "GET", .path = path, .query = "LISTSTATUS"};
    json_auto_t *listing = get(self, &call, "FileStatuses", error);
    if (!listing)
        return false;
    const json_t *children = json_object_get(listing, "FileStatus");
    for (size_t i = 0; i < json_array_size(children); i++) {
        const json_t *child = json_array_get(children, i);
        const char *name = member_text_or_empty(child, "pathSuffix");
        /* A file is listed as itself, with no name. */
        if (!*name)
            return fail(error, ERROR_FATAL, "it is not a folder");
        g_ptr_array_add(entries, entry_new(self, name, child));
    }
    return true;
}

static GBytes *read_range(Storage *storage, const char *path, uint64_t offset, size_t length, GError **error)
{
    /* An offset at the end is an error to HDFS, so a range that may start there is first held against the length. */
    if (offset > 0 || length == 0) {
        g_autoptr(Entry) file = status(storage, path, error);
        if (!file || offset >= file->length || length == 0)
            return file ? g_bytes_new(NULL, 0) : NULL;
    }
    g_autofree char *query = g_strdup_printf("OPEN&offset=%" PRIu64 "&length=%zu", offset, length);
    const Call call = {.method = "GET", .path = path, .query = query, .data_size = length};
    g_auto(HttpReply) reply = {0};
    if (!webhdfs_fetch((WebHdfs *)storage, &call, &reply, error))
        return NULL;
    return g_bytes_new_take(g_steal_pointer(&reply.body.data), reply.body.size);
}

static bool make_folder(Storage *storage, const char *path, unsigned mode, GError **error)
{
    const unsigned umask = ((WebHdfs *)storage)->umask;
    /* The server applies no umask. It takes the unmasked mode where the parent has a default ACL. */
    g_autofree char *query = mode == DEFAULT_MODE
                                 ? g_strdup_printf("MKDIRS&permission=%o&unmaskedpermission=777", 0777 & ~umask)
                                 : g_strdup_printf("MKDIRS&permission=%o", mode);
    return order(storage, "PUT", path, query, error);
}

static bool move(Storage *storage, const char *from, const char *to, GError **error)
{
    g_autofree char *destination = webhdfs_escape(to);
    g_autofree char *query = g_strconcat("RENAME&renameoptions=NONE&destination=", destination, NULL);
    const Call call = {.method = "PUT", .path = from, .query = query, .once = true};
    g_auto(HttpReply) reply = {0};
    if (!webhdfs_call((WebHdfs *)storage, &call, &reply, error))
        return false;
    if (reply.status == 200 && reply.body.size == 0)
        return true;

    /* HttpFS ignores the option, and then "true" may mean that the source went inside a folder of that name. */
    json_auto_t *moved = webhdfs_member(&reply, "boolean", NULL);
    if (json_is_false(moved))
        return fail(error, ERROR_FATAL, "the name is taken, or a folder is missing");
    return fail(error, ERROR_OUTCOME_UNKNOWN, "the server did not confirm it");
}

static bool remove_path(Storage *storage, const char *path, bool recursive, GError **error)
{
    return order(storage, "DELETE", path, recursive ? "DELETE&recursive=true" : "DELETE&recursive=false", error);
}

static bool set_modified(Storage *storage, const char *path, int64_t time_ms, GError **error)
{
    g_autofree char *query = g_strdup_printf("SETTIMES&modificationtime=%" PRId64, time_ms);
    return order(storage, "PUT", path, query, error);
}

static bool check_writable(Storage *storage, const char *path, GError **error)
{
    const Call call = {.method = "GET", .path = path, .query = "CHECKACCESS&fsaction=rwx"};
    g_auto(HttpReply) reply = {0};
    g_autoptr(GError) cause = NULL;
    /* An older HttpFS does not know the operation. */
    if (webhdfs_call((WebHdfs *)storage, &call, &reply, &cause) || reply.status == 400)
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

char *webhdfs_home(Storage *storage, GError **error)
{
    const Call call = {.method = "GET", .path = "/", .query = "GETHOMEDIRECTORY"};
    json_auto_t *home = get((WebHdfs *)storage, &call, "Path", error);
    if (!home)
        return NULL;
    return g_build_path("/", "/", json_string_value(home), NULL);
}

static void clear(void *data)
{
    WebHdfs *self = data;
    if (self->login)
        hdfs_login_free(self->login);
    http_client_free(self->http);
    g_ptr_array_unref(self->namenodes);
    g_free(self->gateway_path);
    g_free(self->replication);
    g_free(self->cluster_name);
}

static void release(void *self)
{
    g_atomic_rc_box_release_full(self, clear);
}

static void destroy(Storage *storage)
{
    release(storage);
}

static bool lend(Storage *storage, GHashTable *settings, GError **error)
{
    return hdfs_login_lend(((WebHdfs *)storage)->login, settings, error);
}

static void *create_client(const Site *site, const void *cluster, GError **error)
{
    const ClusterAddress *address = cluster;
    static const StorageDriver driver = {
        .status = status,
        .list = list,
        .read = read_range,
        .create = webhdfs_create,
        .make_folder = make_folder,
        .rename = move,
        .remove = remove_path,
        .set_modified = set_modified,
        .check_writable = check_writable,
        .hadoop_root = webhdfs_hadoop_root,
        .lend = lend,
        .destroy = destroy,
    };
    const uint64_t *wait_seconds = site->filesystem ? site->filesystem->wait_seconds : NULL;
    g_autofree char *replication = hadoop_conf_get(site->hadoop, "dfs.replication");
    WebHdfs *self = g_atomic_rc_box_new(WebHdfs);
    *self = (WebHdfs){
        .base = {.driver = &driver, .root = address->namenodes->pdata[0]},
        .namenodes = g_ptr_array_ref(address->namenodes),
        .gateway_path = g_strdup(address->gateway_path ? address->gateway_path : ""),
        .cluster_name = address->is_sites && site->filesystem ? g_strdup(site->filesystem->cluster) : NULL,
        .replication = replication ? webhdfs_escape(replication) : NULL,
        .wait = (GTimeSpan)(wait_seconds ? *wait_seconds : DEFAULT_WAIT_SECONDS) * G_USEC_PER_SEC,
        .http = http_client_new(),
    };
    self->login =
        hadoop_conf_umask(site->hadoop, &self->umask, error) ? hdfs_login_new(self, address, site, error) : NULL;
    if (!self->login)
        g_clear_pointer(&self, release);
    return self;
}

Storage *webhdfs_open(const ClusterAddress *address, const Site *site, GError **error)
{
    if (!site || !site->shared)
        return create_client(site ? site : &(Site){0}, address, error);
    g_autoptr(GString) key = g_string_new(address->is_sites ? "site" : "other");
    for (unsigned i = 0; i < address->namenodes->len; i++)
        g_string_append_printf(key, " %s", (const char *)address->namenodes->pdata[i]);
    Storage *self = site_share(site, key->str, create_client, address, release, error);
    return self ? g_atomic_rc_box_acquire(self) : NULL;
}
