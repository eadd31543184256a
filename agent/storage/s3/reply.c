/* Turns the store's refusals into errors of the right class. */
#include "agent/storage/s3/client.h"

#include "formats/excerpt.h"

#include <curl/curl.h>

#define MAX_MESSAGE_CHARACTERS 300

static const char *const bad_credentials[] = {"InvalidAccessKeyId", "SignatureDoesNotMatch", "InvalidToken",
                                              "ExpiredToken",       "TokenRefreshRequired",  NULL};
/* The request did nothing. */
static const char *const passing[] = {
    "SlowDown", "RequestTimeout", "OperationAborted", "ConditionalRequestConflict", "BadDigest", "IncompleteBody",
    NULL};

static ErrorCode class_of(const Call *call, long status, const char *code)
{
    if (g_strv_contains(passing, code) || status == 408 || status == 429)
        return ERROR_RETRY;
    if (status == 412)
        return ERROR_EXISTS;
    if (status == 404 && call->path && !g_str_equal(code, "NoSuchBucket"))
        return ERROR_NOT_FOUND;
    const bool broke_down = (status >= 500 && status != 501) || status == 200;
    return broke_down ? ERROR_OUTCOME_UNKNOWN : ERROR_FATAL;
}

/* NULL if there is none. */
static char *hint_for(const S3 *self, const Reply *reply, const char *code)
{
    const long status = reply->http.status;
    const char *region = http_reply_header(&reply->http, "x-amz-bucket-region");
    if (!region)
        region = element_text(reply->result, "Region");
    if (*region && s3_is_word(region) && !g_str_equal(region, self->endpoint.region))
        return g_strdup_printf("the bucket is in %s, not %s; set s3.region in the site file", region,
                               self->endpoint.region);
    if (g_strv_contains(bad_credentials, code))
        return g_strdup_printf("check the credentials in %s", self->credentials.origin);
    if (g_str_equal(code, "RequestTimeTooSkewed"))
        return g_strdup("set this machine's clock");
    if (status == 403)
        return g_strdup_printf("allow this to the credentials in %s", self->credentials.origin);
    if (g_str_equal(code, "NoSuchBucket"))
        return g_strdup_printf("create the bucket, or check that %s is the right store", self->endpoint.host);
    if (status / 100 == 3 || (!*code && status / 100 == 4 && status != 404))
        return g_strdup("check s3.endpoint and s3.region in the site file");
    return NULL;
}

static bool refusal(const S3 *self, const Call *call, const Reply *reply, GError **error)
{
    const char *code = element_text(reply->result, "Code");
    g_autofree char *said = *code ? g_strdup_printf("%s: %s", code, element_text(reply->result, "Message"))
                                  : g_strdup_printf("HTTP status %ld", reply->http.status);
    g_autofree char *line = excerpt(g_strdelimit(said, "\r\n", ' '), MAX_MESSAGE_CHARACTERS, "");
    g_autofree char *hint = hint_for(self, reply, code);
    return fail(error, class_of(call, reply->http.status, code), "the S3 store says %s%s%s", line,
                hint ? "\nhint: " : "", hint ? hint : "");
}

/* A request that takes long gets its status at once, so even a reply of 200 may hold an error, or end early. */
bool s3_check_reply(const S3 *self, const Call *call, Reply *reply, GError **error)
{
    const bool is_success = reply->http.status / 100 == 2;
    if (is_success && !call->result)
        return true;
    reply->result = xml_parse(reply->http.body.data, reply->http.body.size);
    if (!is_success || (reply->result && g_str_equal(reply->result->name, "Error")))
        return refusal(self, call, reply, error);
    if (!reply->result)
        return fail(error, ERROR_OUTCOME_UNKNOWN, "the reply of the S3 store is cut short, or is not XML");
    return g_str_equal(reply->result->name, call->result) ||
           fail(error, ERROR_FATAL, "%s does not answer as an S3 store does\nhint: check s3.endpoint and s3.addressing",
                self->endpoint.host);
}

char *s3_reply_etag(const Reply *reply, GError **error)
{
    const char *etag = reply->result ? element_text(reply->result, "ETag") : http_reply_header(&reply->http, "etag");
    if (etag && *etag && s3_is_word(etag))
        return *etag == '"' ? g_strdup(etag) : g_strdup_printf("\"%s\"", etag);
    fail(error, ERROR_FATAL, "the reply of the S3 store has no ETag");
    return NULL;
}

int64_t s3_reply_time_ms(const Reply *reply, const char *header)
{
    const char *text = http_reply_header(&reply->http, header);
    return text ? MAX(curl_getdate(text, NULL), 0) * 1000 : 0;
}
