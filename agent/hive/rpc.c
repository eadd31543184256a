#include "agent/hive/rpc.h"

#include "agent/hive/session.h"

enum { STATUS_OK, STATUS_OK_WITH_NOTES, STATUS_STILL_RUNNING, STATUS_ERROR, STATUS_INVALID_HANDLE };
enum { STATUS_CODE = 1, STATUS_ERROR_NUMBER = 4, STATUS_ERROR_TEXT = 5 };
enum { EXCEPTION_TEXT = 1, EXCEPTION_KIND = 2 };
enum { EXCEPTION_UNKNOWN_METHOD = 1 };
enum { CALL_REQUEST = 1, REPLY_RESPONSE = 0, RESPONSE_STATUS = 1 };

ThriftWriter *hive_rpc_begin(HiveRpc *self, const char *method)
{
    self->method = method;
    self->request.size = 0;
    self->writer = (ThriftWriter){.protocol = THRIFT_BINARY, .out = &self->request};
    thrift_write_message(&self->writer, THRIFT_CALL, method, ++self->sequence);
    thrift_begin_struct(&self->writer, THRIFT_ITEM);
    thrift_begin_struct(&self->writer, CALL_REQUEST);
    return &self->writer;
}

static bool answers_the_call(const HiveRpc *self)
{
    const ThriftTree *tree = &self->tree;
    return (tree->message_type == THRIFT_REPLY || tree->message_type == THRIFT_EXCEPTION) &&
           tree->sequence == self->sequence && tree->used == self->reply.size;
}

static bool receive(HiveRpc *self, const Deadline *deadline, GError **error)
{
    self->reply.size = 0;
    ThriftStatus status = THRIFT_TRUNCATED;
    while (status == THRIFT_TRUNCATED) {
        if (!self->transport->driver->receive(self->transport, &self->reply, deadline, error))
            return false;
        if (self->reply.size > self->transport->reply_limit)
            return fail(error, ERROR_FATAL, "the reply is over the limit of %zu bytes", self->transport->reply_limit);
        status = thrift_read_message(&self->tree, self->reply.data, self->reply.size);
    }
    if (status == THRIFT_TOO_LARGE)
        return fail(error, ERROR_FATAL, "the reply has more than %d values", THRIFT_MAX_VALUES);
    return (status == THRIFT_OK && answers_the_call(self)) ||
           fail(error, ERROR_FATAL, "the answer is not HiveServer2's");
}

static bool exchange(HiveRpc *self, unsigned seconds, GError **error)
{
    if (!self->transport)
        return fail(error, ERROR_RETRY, "the connection was lost");
    thrift_end_struct(&self->writer);
    thrift_end_struct(&self->writer);
    const Deadline deadline = deadline_in(seconds, self->cancel);
    if (self->transport->driver->send(self->transport, &self->request, &deadline, error) &&
        receive(self, &deadline, error))
        return true;
    if (!self->transport->outlives_failures)
        g_clear_pointer(&self->transport, hive_transport_free);
    return false;
}

/* A Thrift server answers a method that it lacks at once, and logs nothing. */
bool hive_rpc_probe(HiveRpc *self, GError **error)
{
    const char *hint = self->transport->probe_hint;
    if (!hint)
        return true;
    hive_rpc_begin(self, "Probe");
    return exchange(self, HIVE_GREETING_SECONDS, error) || hive_add_hint(error, hint);
}

static char *reported_text(const ThriftValue *report, int id)
{
    const ThriftValue *text = thrift_field(report, id, THRIFT_STRING);
    return text && text->size ? hive_clean_message(text->bytes, text->size) : g_strdup("an error with no message");
}

static ErrorCode classify(int number, const char *text)
{
    if (number == HIVE_NO_SUCH_TABLE || number == HIVE_NO_SUCH_DATABASE)
        return ERROR_NOT_FOUND;
    /* Hive has no numbers for these: a session that timed out, a metastore out of reach, a full queue. */
    static const char *const passing[] = {"Invalid SessionHandle", "Invalid OperationHandle", "TTransportException",
                                          "Could not connect to meta store", "background threadpool cannot accept"};
    for (size_t i = 0; i < G_N_ELEMENTS(passing); i++)
        if (strstr(text, passing[i]))
            return ERROR_RETRY;
    return ERROR_FATAL;
}

bool hive_rpc_fail_as_reported(HiveRpc *self, const ThriftValue *report, int number_id, int text_id, GError **error)
{
    g_autofree char *text = reported_text(report, text_id);
    self->error_number = (int)thrift_integer(report, number_id, 0);
    return fail(error, classify(self->error_number, text), "%s", text);
}

static bool check_no_exception(const HiveRpc *self, GError **error)
{
    if (self->tree.message_type != THRIFT_EXCEPTION)
        return true;
    if (thrift_integer(self->tree.root, EXCEPTION_KIND, 0) == EXCEPTION_UNKNOWN_METHOD)
        return fail(error, ERROR_FATAL,
                    "this Thrift service is not HiveServer2: it has no method %s\n"
                    "hint: hive.url must name HiveServer2 (usually port 10000), not the metastore (9083)",
                    self->method);
    g_autofree char *text = reported_text(self->tree.root, EXCEPTION_TEXT);
    return fail(error, ERROR_FATAL, "%s", text);
}

static bool check_status(HiveRpc *self, const ThriftValue *status, GError **error)
{
    switch (thrift_integer(status, STATUS_CODE, -1)) {
    case STATUS_OK:
    case STATUS_OK_WITH_NOTES:
    case STATUS_STILL_RUNNING:
        return true;
    case STATUS_ERROR:
        return hive_rpc_fail_as_reported(self, status, STATUS_ERROR_NUMBER, STATUS_ERROR_TEXT, error);
    case STATUS_INVALID_HANDLE:
        return fail(error, ERROR_RETRY, "the server has forgotten the session");
    default:
        return fail(error, ERROR_FATAL, "the reply to %s has no valid status", self->method);
    }
}

const ThriftValue *hive_rpc_finish(HiveRpc *self, unsigned seconds, GError **error)
{
    if (!exchange(self, seconds, error) || !check_no_exception(self, error))
        return NULL;
    const ThriftValue *response = thrift_field(self->tree.root, REPLY_RESPONSE, THRIFT_STRUCT);
    return check_status(self, thrift_field(response, RESPONSE_STATUS, THRIFT_STRUCT), error) ? response : NULL;
}

void hive_rpc_release(HiveRpc *self)
{
    g_clear_pointer(&self->transport, hive_transport_free);
    buffer_release(&self->request);
    buffer_release(&self->reply);
    thrift_tree_release(&self->tree);
}
