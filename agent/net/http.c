#include "agent/net/http.h"

#include "agent/net/http_transfer.h"
#include "agent/net/url.h"

#define UPLOAD_BUFFER_SIZE (512L * 1024)

static void *start_libcurl(G_GNUC_UNUSED void *unused)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
    return NULL;
}

static void close_connections(void *multi)
{
    curl_multi_cleanup(multi);
}

HttpClient *http_client_new(void)
{
    static GOnce once = G_ONCE_INIT;
    g_once(&once, start_libcurl, NULL);
    HttpClient *self = g_new0(HttpClient, 1);
    self->idle = g_async_queue_new_full(close_connections);
    g_mutex_init(&self->mutex);
    self->silent_until = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return self;
}

void http_client_free(HttpClient *self)
{
    g_async_queue_unref(self->idle);
    g_mutex_clear(&self->mutex);
    g_hash_table_unref(self->silent_until);
    g_free(self);
}

void http_reply_clear(HttpReply *self)
{
    g_free(self->location);
    buffer_release(&self->body);
    g_clear_pointer(&self->headers, g_hash_table_unref);
    *self = (HttpReply){0};
}

const char *http_reply_header(const HttpReply *self, const char *name)
{
    return self->headers ? g_hash_table_lookup(self->headers, name) : NULL;
}

char *http_authority(const char *url)
{
    g_autofree char *scheme = NULL;
    g_autofree char *host = NULL;
    int port = -1;
    if (!g_uri_split_network(url, G_URI_FLAGS_PARSE_RELAXED | G_URI_FLAGS_ENCODED, &scheme, &host, &port, NULL))
        return g_strdup("an invalid address");
    if (port < 0)
        port = g_str_equal(scheme, "https") ? 443 : 80;
    return host_and_port(host, (unsigned)port);
}

bool http_call(HttpClient *self, const HttpRequest *request, HttpReply *reply, GError **error)
{
    Transfer *transfer = transfer_new(self, request, g_async_queue_try_pop(self->idle));
    if (g_str_equal(request->method, "HEAD")) {
        curl_easy_setopt(transfer->easy, CURLOPT_NOBODY, 1L);
    } else if (!g_str_equal(request->method, "GET")) {
        /* Gateways want a Content-Length even for nothing. */
        curl_easy_setopt(transfer->easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body_size);
        curl_easy_setopt(transfer->easy, CURLOPT_POSTFIELDS, request->body ? request->body : "");
    }
    transfer_run(transfer);
    const bool replied = transfer_collect_reply(transfer, reply, error);
    g_async_queue_push_front(self->idle, transfer_dissolve(transfer));
    return replied;
}

HttpUpload *http_upload_start(HttpClient *client, const HttpRequest *request, GError **error)
{
    /* A kept connection may turn out to be dead, and a streamed body cannot be sent again. */
    g_autoptr(HttpUpload) self = transfer_new(client, request, NULL);
    curl_easy_setopt(self->easy, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(self->easy, CURLOPT_UPLOAD_BUFFERSIZE, UPLOAD_BUFFER_SIZE);
    curl_easy_setopt(self->easy, CURLOPT_READFUNCTION, transfer_give_body);
    curl_easy_setopt(self->easy, CURLOPT_READDATA, self);
    transfer_run(self);
    return self->result == CURLE_OK || transfer_explain_failure(self, error) ? g_steal_pointer(&self) : NULL;
}

bool http_upload_write(HttpUpload *self, const void *data, size_t size)
{
    self->pending = data;
    self->pending_size = size;
    transfer_run(self);
    return !self->over;
}

bool http_upload_finish(HttpUpload *self, HttpReply *reply, GError **error)
{
    self->body_is_whole = true;
    transfer_run(self);
    if (!transfer_collect_reply(self, reply, error))
        return false;
    return self->body_end_taken || reply->status >= 300 ||
           fail(error, ERROR_OUTCOME_UNKNOWN, "%s at %s replied before it had all the data", self->peer,
                self->authority);
}

void http_upload_free(HttpUpload *self)
{
    curl_multi_cleanup(transfer_dissolve(self));
}
