#include "agent/connectors/mainframe/ftp.h"

#include "agent/net/trust.h"
#include "agent/net/url.h"

#include <curl/curl.h>

#define CONNECT_SECONDS 30L
#define PATIENCE_SECONDS 900L /* A recall from tape takes minutes. */
#define RECEIVE_BUFFER_SIZE (256L * 1024)
#define MAX_LISTING_SIZE ((size_t)64 << 20)
#define IMPLICIT_TLS_PORT 990

struct Ftp {
    CURL *easy;
    Cancel *cancel;
    char *server; /* "host:port" */
    bool uses_tls, starts_with_tls;
    bool login_is_one_line;
    char detail[CURL_ERROR_SIZE];
    char *refusal; /* The server's last reply, if it was one. */
    Sink *sink;
    GError *sink_error;
};

bool ftp_is_url(const char *url)
{
    return g_regex_match_simple("^ftps?://", url, G_REGEX_CASELESS, 0);
}

bool ftp_check_url(const char *url, GError **error)
{
    return (g_regex_match_simple("^ftps?://[^/?#@%\\s]+/?$", url, G_REGEX_CASELESS, 0) &&
            g_uri_split_network(url, G_URI_FLAGS_NONE, NULL, NULL, NULL, NULL)) ||
           fail(error, ERROR_FATAL,
                "a dataset's source is ftp://HOST[:PORT] or ftps://HOST[:PORT], with no login or path\n"
                "hint: give the login as 'username' and 'password-file' or the like");
}

static size_t take_data(const char *data, G_GNUC_UNUSED size_t one, size_t size, void *ftp)
{
    Ftp *self = ftp;
    return self->sink_error || !sink_write(self->sink, data, size, &self->sink_error) ? 0 : size;
}

static size_t take_reply(const char *line, G_GNUC_UNUSED size_t one, size_t size, void *ftp)
{
    Ftp *self = ftp;
    if (size < 4 || !g_ascii_isdigit(line[0]) || line[3] != ' ')
        return size;
    g_clear_pointer(&self->refusal, g_free);
    if (line[0] >= '4')
        self->refusal = g_strchomp(g_utf8_make_valid(line, (gssize)size));
    return size;
}

static int watch_cancel(void *ftp, G_GNUC_UNUSED curl_off_t expected, G_GNUC_UNUSED curl_off_t received,
                        G_GNUC_UNUSED curl_off_t to_send, G_GNUC_UNUSED curl_off_t sent)
{
    return !cancel_check(((Ftp *)ftp)->cancel, NULL);
}

Ftp *ftp_new(const FtpLogin *login, Cancel *cancel)
{
    g_autofree char *scheme = NULL;
    g_autofree char *host = NULL;
    int port = -1;
    g_uri_split_network(login->url, G_URI_FLAGS_NONE, &scheme, &host, &port, NULL);
    const char *username = login->username ? login->username : "anonymous";
    const char *password = login->password ? login->password : "";
    Ftp *self = g_new(Ftp, 1);
    *self = (Ftp){
        .easy = curl_easy_init(),
        .cancel = cancel,
        .server = host_and_port(host, port < 0 ? 21 : (unsigned)port),
        .uses_tls = g_str_equal(scheme, "ftps"),
        .starts_with_tls = g_str_equal(scheme, "ftps") && port == IMPLICIT_TLS_PORT,
        .login_is_one_line = !strpbrk(username, "\r\n") && !strpbrk(password, "\r\n"),
    };
    CURL *easy = self->easy;
    curl_easy_setopt(easy, CURLOPT_USERNAME, username);
    curl_easy_setopt(easy, CURLOPT_PASSWORD, password);
    curl_easy_setopt(easy, CURLOPT_USE_SSL, (long)(self->uses_tls ? CURLUSESSL_ALL : CURLUSESSL_NONE));
    curl_easy_setopt(easy, CURLOPT_FTPSSLAUTH, (long)CURLFTPAUTH_TLS);
    curl_easy_setopt(easy, CURLOPT_FTP_FILEMETHOD, (long)CURLFTPMETHOD_SINGLECWD);
    curl_easy_setopt(easy, CURLOPT_FTP_SKIP_PASV_IP, 1L);
    curl_easy_setopt(easy, CURLOPT_IGNORE_CONTENT_LENGTH, 1L); /* A dataset has no size in bytes. */
    curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, RECEIVE_BUFFER_SIZE);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
    curl_easy_setopt(easy, CURLOPT_SERVER_RESPONSE_TIMEOUT, PATIENCE_SECONDS);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_TIME, PATIENCE_SECONDS);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, self->detail);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_data);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, self);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, take_reply);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, self);
    curl_easy_setopt(easy, CURLOPT_XFERINFOFUNCTION, watch_cancel);
    curl_easy_setopt(easy, CURLOPT_XFERINFODATA, self);
    curl_easy_setopt(easy, CURLOPT_NOPROGRESS, 0L);
    return self;
}

void ftp_free(Ftp *self)
{
    curl_easy_setopt(self->easy, CURLOPT_SERVER_RESPONSE_TIMEOUT, 1L); /* For QUIT. */
    curl_easy_cleanup(self->easy);
    g_clear_error(&self->sink_error);
    g_free(self->refusal);
    g_free(self->server);
    g_free(self);
}

static bool explain_failure(const Ftp *self, CURLcode result, const char *directory, GError **error)
{
    const char *cause = self->refusal ? self->refusal : *self->detail ? self->detail : curl_easy_strerror(result);
    const ErrorCode code = self->refusal && self->refusal[0] == '5' ? ERROR_FATAL : ERROR_RETRY;
    switch (result) {
    case CURLE_LOGIN_DENIED: /* More tries would get the user revoked. */
        return fail(error, ERROR_FATAL, "%s refused the login: %s\nhint: check the username and the password",
                    self->server, cause);
    case CURLE_PEER_FAILED_VERIFICATION:
        return fail(error, ERROR_FATAL,
                    "cannot trust %s: %s\nhint: use the host name that is in its certificate, and " UNKNOWN_ISSUER_HINT,
                    self->server, self->detail);
    case CURLE_USE_SSL_FAILED:
        return fail(error, ERROR_FATAL, "%s refused TLS: %s\nhint: use a port that has it", self->server, cause);
    case CURLE_REMOTE_ACCESS_DENIED:
        return fail(error, code, "cannot change to '%s' on %s: %s\nhint: check the dataset's name, and who may read it",
                    directory, self->server, cause);
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
        return fail(error, code, "cannot reach %s: %s", self->server, cause);
    case CURLE_FTP_COULDNT_RETR_FILE:
    case CURLE_REMOTE_FILE_NOT_FOUND:
        return fail(error, code, "%s refused to send it: %s\nhint: check the name, 'dataset-type', and who may read it",
                    self->server, cause);
    default:
        return fail(error, code, "the transfer from %s failed: %s", self->server, cause);
    }
}

/* An empty `name` lists the directory. */
static bool transfer(Ftp *self, const char *directory, const char *name, Sink *sink, GError **error)
{
    if (!self->login_is_one_line)
        return fail(error, ERROR_FATAL, "the username or the password holds a line break\nhint: remove it");
    const char *authorities = self->uses_tls ? trust_pem_file(trust_default(), error) : NULL;
    if (self->uses_tls && !authorities)
        return false;
    g_autofree char *in_url = g_uri_escape_string(directory, NULL, false);
    g_autofree char *file = g_uri_escape_string(name, NULL, false);
    g_autofree char *url =
        g_strdup_printf("%s://%s/%%27%s%%27/%s", self->starts_with_tls ? "ftps" : "ftp", self->server, in_url, file);
    curl_easy_setopt(self->easy, CURLOPT_URL, url);
    curl_easy_setopt(self->easy, CURLOPT_CAINFO, authorities);
    self->sink = sink;
    const CURLcode result = curl_easy_perform(self->easy);
    if (!cancel_check(self->cancel, error))
        return false;
    if (self->sink_error) {
        g_propagate_error(error, g_steal_pointer(&self->sink_error));
        return false;
    }
    /* libcurl takes a 450 for an empty listing. */
    return (result == CURLE_OK && !self->refusal) || explain_failure(self, result, directory, error);
}

typedef struct {
    Sink base;
    GString *text;
} ListingSink;

static bool add_to_listing(Sink *sink, const void *data, size_t size, GError **error)
{
    return g_string_append_len(((ListingSink *)sink)->text, data, (gssize)size)->len <= MAX_LISTING_SIZE ||
           fail(error, ERROR_FATAL, "the listing is longer than %zu MiB", MAX_LISTING_SIZE >> 20);
}

char *ftp_list(Ftp *self, const char *directory, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    ListingSink sink = {{&(const SinkDriver){.write = add_to_listing}}, text};
    return transfer(self, directory, "", &sink.base, error) ? g_utf8_make_valid(text->str, (gssize)text->len) : NULL;
}

/* libcurl's own text mode would turn a CR inside a record into a line break, so it is not told of TYPE A. */
bool ftp_retrieve(Ftp *self, const char *directory, const char *name, FtpMode mode, Sink *sink, GError **error)
{
    static const char *const commands[] = {[FTP_LINES] = "TYPE A", [FTP_BYTES] = NULL, [FTP_DESCRIBED] = "SITE RDW"};
    struct curl_slist *first = commands[mode] ? curl_slist_append(NULL, commands[mode]) : NULL;
    curl_easy_setopt(self->easy, CURLOPT_PREQUOTE, first);
    const bool ok = transfer(self, directory, name, sink, error);
    curl_easy_setopt(self->easy, CURLOPT_PREQUOTE, NULL);
    curl_slist_free_all(first);
    return ok && sink_commit(sink, error);
}
