/* Each operation of a file system, as far as a bucket has it, and those on single small objects. */
#include "agent/storage/s3/client.h"

#include <inttypes.h>

#define WRONG_ETAG "\"00000000000000000000000000000000\""

static const char *header_of(const Reply *reply, const char *name)
{
    const char *value = http_reply_header(&reply->http, name);
    return value ? value : "";
}

Entry *s3_object_status(S3 *self, const char *path, GError **error)
{
    g_auto(Reply) reply = {0};
    if (!s3_call(self, &(Call){.method = "HEAD", .path = path}, &reply, error))
        return NULL;
    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){
        .name = g_path_get_basename(path),
        .is_ours = true,
        .length = g_ascii_strtoull(header_of(&reply, "content-length"), NULL, 10),
        .id = g_str_hash(header_of(&reply, "etag")),
        .modified_ms = s3_reply_time_ms(&reply, "last-modified"),
    };
    return entry;
}

/* The listing also puts a refusal into words, which the reply to HEAD cannot. */
static Entry *status(Storage *storage, const char *path, GError **error)
{
    S3 *self = (S3 *)storage;
    g_autoptr(GError) cause = NULL;
    Entry *object = path[1] ? s3_object_status(self, path, &cause) : NULL;
    bool has_keys = false;
    if (object || (!error_is_transient(cause) && !s3_has_keys_under(self, path, &has_keys, error)))
        return object;
    if (has_keys || !cause)
        return g_memdup2(&(Entry){.name = g_path_get_basename(path), .is_folder = true, .is_ours = true},
                         sizeof(Entry));
    if (error_is(cause, ERROR_NOT_FOUND))
        fail(error, ERROR_NOT_FOUND, "it does not exist");
    else
        g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}

static GBytes *take_body(Reply *reply)
{
    return g_bytes_new_take(g_steal_pointer(&reply->http.body.data), reply->http.body.size);
}

static GBytes *read_range(Storage *storage, const char *path, uint64_t offset, size_t length, GError **error)
{
    const size_t asked = MAX(length, 1);
    g_autofree char *range = g_strdup_printf("range:bytes=%" PRIu64 "-%" PRIu64, offset, offset + asked - 1);
    const Call call = {.method = "GET", .path = path, .header = range, .data_size = asked};
    g_auto(Reply) reply = {0};
    g_autoptr(GError) cause = NULL;
    const bool was_read = s3_call((S3 *)storage, &call, &reply, &cause);
    const bool starts_at_end = reply.http.status == 416;
    if (starts_at_end || (was_read && length == 0))
        return g_bytes_new(NULL, 0);
    if (!was_read)
        g_propagate_error(error, g_steal_pointer(&cause));
    else if (reply.http.body.size > length || (offset > 0 && reply.http.status != 206))
        fail(error, ERROR_FATAL, "the S3 store sent other bytes than the range asked for");
    else
        return take_body(&reply);
    return NULL;
}

static bool make_folder(G_GNUC_UNUSED Storage *storage, G_GNUC_UNUSED const char *path, G_GNUC_UNUSED unsigned mode,
                        G_GNUC_UNUSED GError **error)
{
    return true;
}

static bool move(G_GNUC_UNUSED Storage *storage, G_GNUC_UNUSED const char *from, G_GNUC_UNUSED const char *to,
                 GError **error)
{
    return fail(error, ERROR_FATAL, "S3 cannot rename\nhint: use a folder on HDFS or the local disk for this");
}

static bool remove_path(Storage *storage, const char *path, bool recursive, GError **error)
{
    S3 *self = (S3 *)storage;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    if (recursive && !s3_add_tree(self, path, paths, error))
        return false;
    /* With only the folder's own marker, the path may be an object's. */
    if (paths->len <= 1)
        g_ptr_array_add(paths, g_strdup(path));
    for (unsigned i = 0; i < paths->len; i++) {
        g_auto(Reply) reply = {0};
        g_autoptr(GError) cause = NULL;
        if (!s3_call(self, &(Call){.method = "DELETE", .path = paths->pdata[i]}, &reply, &cause) &&
            !error_is(cause, ERROR_NOT_FOUND)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
    }
    return true;
}

static bool set_modified(G_GNUC_UNUSED Storage *storage, G_GNUC_UNUSED const char *path, G_GNUC_UNUSED int64_t time_ms,
                         GError **error)
{
    return fail(error, ERROR_FATAL, "S3 cannot change an object's time");
}

/* Only a write can tell. */
static bool check_writable(G_GNUC_UNUSED Storage *storage, G_GNUC_UNUSED const char *path, G_GNUC_UNUSED GError **error)
{
    return true;
}

static char *hadoop_root(Storage *storage, G_GNUC_UNUSED GError **error)
{
    return g_strdup(storage->root);
}

static void destroy(Storage *storage)
{
    S3 *self = (S3 *)storage;
    http_client_free(self->http);
    endpoint_clear(&self->endpoint);
    credentials_clear(&self->credentials);
    g_free(self->bucket);
    g_free((char *)storage->root);
    g_free(self);
}

static bool lend(Storage *storage, GHashTable *settings, G_GNUC_UNUSED GError **error)
{
    const S3 *self = (S3 *)storage;
    const char *const pairs[][2] = {{"access.key", self->credentials.key_id},
                                    {"secret.key", self->credentials.secret},
                                    {"session.token", self->credentials.token},
                                    {"endpoint.region", self->endpoint.region}};
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        g_hash_table_insert(settings, s3_bucket_key(self->bucket, pairs[i][0]), g_strdup(pairs[i][1]));
    return true;
}

static const StorageDriver driver = {
    .status = status,
    .list = s3_list,
    .read = read_range,
    .create = s3_create,
    .make_folder = make_folder,
    .rename = move,
    .remove = remove_path,
    .set_modified = set_modified,
    .check_writable = check_writable,
    .hadoop_root = hadoop_root,
    .lend = lend,
    .destroy = destroy,
};

Storage *s3_open(const char *bucket, const Site *site, GError **error)
{
    S3 *self = g_new(S3, 1);
    *self = (S3){
        .base = {.driver = &driver, .root = g_strconcat("s3a://", bucket, NULL)},
        .bucket = g_strdup(bucket),
        .http = http_client_new(),
    };
    if (endpoint_find(&self->endpoint, bucket, site, error) &&
        s3_find_credentials(&self->credentials, bucket, site, error))
        return &self->base;
    destroy(&self->base);
    return NULL;
}

bool storage_is_s3(const Storage *storage)
{
    return storage->driver == &driver;
}

bool s3_put(Storage *storage, const char *path, const void *data, size_t size, GError **error)
{
    const Call call = {.method = "PUT", .path = path, .body = data, .body_size = size, .makes_object = true};
    g_auto(Reply) reply = {0};
    return s3_call((S3 *)storage, &call, &reply, error) || storage_blame(storage, "write", path, error);
}

void s3_version_clear(S3Version *self)
{
    g_clear_pointer(&self->bytes, g_bytes_unref);
    g_clear_pointer(&self->etag, g_free);
}

bool s3_get_version(Storage *storage, const char *path, S3Version *out_version, GError **error)
{
    g_auto(Reply) reply = {0};
    char *etag = s3_call((S3 *)storage, &(Call){.method = "GET", .path = path}, &reply, error)
                     ? s3_reply_etag(&reply, error)
                     : NULL;
    if (!etag)
        return storage_blame(storage, "read", path, error);
    const int64_t now = s3_reply_time_ms(&reply, "date");
    const int64_t age = (now ? now : g_get_real_time() / 1000) - s3_reply_time_ms(&reply, "last-modified");
    *out_version = (S3Version){take_body(&reply), etag, age};
    return true;
}

char *s3_swap(Storage *storage, const char *path, const char *etag, const char *text, GError **error)
{
    g_autofree char *condition = etag ? g_strconcat("if-match:", etag, NULL) : g_strdup("if-none-match:*");
    const Call call = {.method = "PUT",
                       .path = path,
                       .header = condition,
                       .body = text,
                       .body_size = strlen(text),
                       .makes_object = true};
    g_auto(Reply) reply = {0};
    g_autoptr(GError) cause = NULL;
    const bool was_written = s3_call((S3 *)storage, &call, &reply, &cause);
    char *new_etag = was_written ? s3_reply_etag(&reply, &cause) : NULL;
    if (new_etag)
        return new_etag;
    /* Amazon answers If-Match on a missing object with 404. */
    if (error_is(cause, ERROR_NOT_FOUND))
        cause->code = ERROR_EXISTS;
    else if ((was_written || reply.was_in_doubt) && !error_is(cause, ERROR_EXISTS))
        cause->code = ERROR_OUTCOME_UNKNOWN;
    g_propagate_error(error, g_steal_pointer(&cause));
    storage_blame(storage, "write", path, error);
    return NULL;
}

bool s3_check_condition(const Location *target, const char *path, const char *text, bool if_match, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *etag = s3_swap(target->storage, path, if_match ? WRONG_ETAG : NULL, text, &cause);
    if (error_is(cause, ERROR_EXISTS))
        return true;
    if (cause)
        return fail(error, cause->code, "%s", cause->message);
    return fail(error, ERROR_FATAL,
                "the store of '%s' ignores %s on a write, so two runs could overwrite each other\n"
                "hint: use a store, or a version of it, that has conditional writes",
                target->url, if_match ? "If-Match" : "If-None-Match");
}
