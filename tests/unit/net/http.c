#include "agent/net/http.h"
#include "tests/unit/helpers.h"

#include <arpa/inet.h>
#include <criterion/criterion.h>
#include <unistd.h>

static int listener;
static char *url;
static HttpClient *client;
static HttpRequest request;

/* A port of our own. It refuses connections until a test listens, and then never says a word. */
static void bind_port(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    listener = socket(AF_INET, SOCK_STREAM, 0);
    cr_assert_eq(bind(listener, (struct sockaddr *)&address, sizeof address), 0);
    cr_assert_eq(getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}), 0);
    url = g_strdup_printf("http://127.0.0.1:%d/file?delegation=hidden", ntohs(address.sin_port));
    client = http_client_new();
    request = (HttpRequest){.method = "PUT", .url = url, .peer = "the server", .patience = G_TIME_SPAN_SECOND / 4};
}

static void close_port(void)
{
    http_client_free(client);
    g_free(url);
    close(listener);
}

TestSuite(http, .init = bind_port, .fini = close_port);

static void expect_call_to_fail(ErrorCode code, const char *fragment)
{
    g_auto(HttpReply) reply = {0};
    g_autoptr(GError) error = NULL;
    cr_assert_not(http_call(client, &request, &reply, &error));
    expect_error(error, code, fragment);
    cr_expect_null(strstr(error->message, "hidden"));
}

Test(http, a_refused_call_changed_nothing)
{
    expect_call_to_fail(ERROR_RETRY, "cannot reach the server at 127.0.0.1:");
}

Test(http, a_silent_server_is_waited_for_once)
{
    cr_assert_eq(listen(listener, 4), 0);
    expect_call_to_fail(ERROR_OUTCOME_UNKNOWN, "timed out");
    request.patience = G_TIME_SPAN_HOUR;
    expect_call_to_fail(ERROR_RETRY, "timed out");
}

Test(http, a_cancelled_call_stops_waiting)
{
    cr_assert_eq(listen(listener, 4), 0);
    g_autoptr(Cancel) cancel = cancel_new(NULL);
    cancel_fire(cancel, "interrupted");
    request.cancel = cancel;
    request.patience = G_TIME_SPAN_HOUR;
    expect_call_to_fail(ERROR_CANCELLED, "interrupted");
}

Test(http, an_upload_notices_a_stalled_server_but_not_its_own_pauses)
{
    static const char block[1 << 20];
    cr_assert_eq(listen(listener, 4), 0);
    g_autoptr(HttpUpload) upload = http_upload_start(client, &request, NULL);
    g_usleep(2 * request.patience);
    cr_assert(http_upload_write(upload, block, 1));
    for (int blocks = 0; http_upload_write(upload, block, sizeof block); blocks++)
        cr_assert_lt(blocks, 256);
    g_auto(HttpReply) reply = {0};
    g_autoptr(GError) error = NULL;
    cr_expect_not(http_upload_finish(upload, &reply, &error));
    expect_error(error, ERROR_OUTCOME_UNKNOWN, "timed out");
}

Test(http, speaks_no_other_protocol)
{
    request.url = "file:///dev/null";
    expect_call_to_fail(ERROR_RETRY, "Unsupported protocol");
}
