#include "agent/connectors/hbase/rest.h"

#include "agent/net/backoff.h"
#include "formats/excerpt.h"

#define TRIES 5
#define PATIENCE (5 * G_TIME_SPAN_MINUTE) /* The server has tries of its own while a region moves. */
#define MAX_REPLY_SIZE ((size_t)256 << 20)
#define MOST_QUOTED 400

struct HbaseRest {
    HttpClient *http;
    Kerberos *kerberos;
    char *table_url;
    char *host;
    int needs_kerberos; /* Atomic. */
};

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_DOLLAR_ENDONLY, 0);
}

bool hbase_check_settings(const HbaseSettings *settings, const char **out_key, GError **error)
{
    *out_key = "hbase.url";
    if (!matches("^(?i)https?://[^/?#@\\s]+(/[^?#@\\s]*)?$", settings->url) ||
        !g_uri_split_network(settings->url, G_URI_FLAGS_ENCODED, NULL, NULL, NULL, NULL))
        return fail(
            error, ERROR_FATAL,
            "this is not the address of HBase's REST server\nhint: write http://HOST:PORT or https://HOST:PORT, "
            "with no login in it");
    *out_key = "hbase.table";
    if (!matches("^([\\p{L}\\p{Nd}_]+:)?[\\p{L}\\p{Nd}_][\\p{L}\\p{Nd}_.-]*$", settings->table))
        return fail(error, ERROR_FATAL,
                    "'%s' cannot name an HBase table\nhint: write NAME or NAMESPACE:NAME, in letters, digits, '_', '-' "
                    "and '.'",
                    settings->table);
    *out_key = "hbase.column-family";
    return matches("^[^.:/\\\\][^:/\\\\]{0,126}$", settings->column_family) ||
           fail(error, ERROR_FATAL, "'%s' cannot name a column family\nhint: leave out ':', slashes and a leading '.'",
                settings->column_family);
}

HbaseRest *hbase_rest_new(const HbaseSettings *settings, const Site *site)
{
    HbaseRest *self = g_new(HbaseRest, 1);
    /* With no namespace, a table called "version" or "status" would be one of the server's own pages. */
    const bool is_reserved = matches("^(version|status|namespaces)$", settings->table);
    g_autofree char *table = g_uri_escape_string(settings->table, ":", false);
    *self = (HbaseRest){
        .http = http_client_new(),
        .kerberos = site->kerberos_login,
        .table_url = g_strconcat(settings->url, g_str_has_suffix(settings->url, "/") ? "" : "/",
                                 is_reserved ? "default:" : "", table, NULL),
    };
    g_uri_split_network(settings->url, G_URI_FLAGS_ENCODED, NULL, &self->host, NULL, NULL);
    return self;
}

void hbase_rest_free(HbaseRest *self)
{
    http_client_free(self->http);
    g_free(self->table_url);
    g_free(self->host);
    g_free(self);
}

const char *hbase_rest_table_url(const HbaseRest *self)
{
    return self->table_url;
}

/* A status's name and a Java exception, or a page of HTML. */
static char *quote_body(const HttpReply *reply)
{
    g_autofree char *text = g_utf8_make_valid(reply->body.size ? reply->body.data : "",
                                              (gssize)MIN(reply->body.size, (size_t)16 * MOST_QUOTED));
    g_autoptr(GRegex) noise = g_regex_new("(?s)(\\tat .*|<head>.*</head>|<[^>]*>|[\\s\\p{Cc}])+", 0, 0, NULL);
    g_autofree char *plain = g_strstrip(g_regex_replace_literal(noise, text, -1, 0, " ", 0, NULL));
    return excerpt(plain, MOST_QUOTED, "");
}

static bool explain_status(const HttpReply *reply, GError **error)
{
    g_autofree char *words = quote_body(reply);
    const bool is_passing = reply->status == 429 || (reply->status > 501 && !strstr(words, "DoNotRetry"));
    const char *hint = reply->status == 401   ? "check the site's 'kerberos'; no other login is supported"
                       : reply->status == 403 ? "grant the user access to the table, and see that the REST server is "
                                                "not read-only"
                                              : "see that the table is enabled, and look at the REST server's log";
    return fail(error, is_passing ? ERROR_RETRY : ERROR_FATAL, "HBase answered %ld: %s\nhint: %s", reply->status, words,
                hint);
}

static bool call_once(HbaseRest *self, const HbaseRequest *request, Cancel *cancel, HttpReply *reply, GError **error)
{
    g_autofree char *proof = NULL;
    if (g_atomic_int_get(&self->needs_kerberos) &&
        !(proof = kerberos_negotiate(self->kerberos, "HTTP", self->host, error)))
        return false;
    g_autofree char *url = g_strconcat(self->table_url, "/", request->path, NULL);
    g_autofree char *accept = g_strconcat("Accept: ", request->type, NULL);
    g_autofree char *content = g_strconcat("Content-Type: ", request->type, NULL);
    const HttpRequest call = {
        .method = request->method,
        .url = url,
        .headers = (const char *const[]){accept, content, "X-XSRF-HEADER: agent", proof, NULL},
        .peer = "HBase's REST server",
        .patience = PATIENCE,
        .max_reply_size = MAX_REPLY_SIZE,
        .cancel = cancel,
        .body = request->body,
        .body_size = request->body_size,
    };
    if (!http_call(self->http, &call, reply, error))
        return false;
    const char *challenge = http_reply_header(reply, "www-authenticate");
    if (reply->status == 401 && !proof && challenge && g_str_has_prefix(challenge, "Negotiate")) {
        g_atomic_int_set(&self->needs_kerberos, true);
        return call_once(self, request, cancel, reply, error);
    }
    return reply->status / 100 == 2 || (reply->status == 404 && request->may_be_absent) || explain_status(reply, error);
}

bool hbase_rest_call(HbaseRest *self, const HbaseRequest *request, Cancel *cancel, HttpReply *reply, GError **error)
{
    Backoff backoff = {.max_tries = TRIES, .cancel = cancel};
    g_autoptr(GError) cause = NULL;
    g_autoptr(GError) last = NULL;
    do {
        if (call_once(self, request, cancel, reply, &cause))
            return true;
    } while (backoff_retry(&backoff, &cause, &last));
    return fail(error, error_is_transient(last) ? ERROR_FATAL : last->code, "%s", last->message);
}
