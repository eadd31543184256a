#include "agent/hive/session.h"

#include "agent/hive/rpc.h"

#define PROTOCOL_V6 5 /* The first with results by column. */
#define INFO_SERVER_VERSION 18
#define FETCH_NEXT 0
#define FETCH_ROWS 10000
#define MAX_FETCH_BYTES ((size_t)512 << 20)
#define MAX_RESULT_BYTES (2 * HIVE_MAX_REPLY_BYTES)

/* Opening and compiling may wait for the metastore and for other users' statements. Other calls do no such work. */
#define SLOW_CALL_SECONDS 300
#define QUICK_CALL_SECONDS 30
#define CLOSE_SECONDS 2
#define STATEMENT_MINUTES 30
#define POLL_MICROS 20000

enum { STATE_INITIALISED = 0, STATE_RUNNING = 1, STATE_FINISHED = 2, STATE_ERROR = 5, STATE_PENDING = 7 };

/* Fields of requests and responses, as TCLIService.thrift numbers them. */
enum { REQUEST_HANDLE = 1 };
enum { OPEN_PROTOCOL = 1, OPEN_USER = 2, OPEN_PASSWORD = 3, OPEN_SETTINGS = 4 };
enum { OPENED_PROTOCOL = 2, OPENED_HANDLE = 3 };
enum { INFO_ITEM = 2, INFO_VALUE = 2, INFO_VALUE_STRING = 1 };
enum { EXECUTE_SQL = 2, EXECUTE_SETTINGS = 3, EXECUTE_ASYNC = 4, EXECUTED_HANDLE = 2 };
enum { POLLED_STATE = 2, POLLED_ERROR_NUMBER = 4, POLLED_ERROR_TEXT = 5 };
enum { FETCH_DIRECTION = 2, FETCH_LIMIT = 3, FETCHED_ROW_SET = 3 };
enum { ROW_SET_COLUMNS = 3, ROW_SET_BLOB = 4, COLUMN_OF_STRINGS = 7, COLUMN_VALUES = 1 };

struct HiveSession {
    bool waits_without_limit;
    HiveRpc rpc;
    HiveServer server;
    GBytes *handle;
};

static GBytes *take_handle(const ThriftValue *response, int id, GError **error)
{
    const ThriftValue *handle = thrift_field(response, id, THRIFT_STRUCT);
    if (response && !handle)
        fail(error, ERROR_FATAL, "the reply lacks a handle");
    return handle ? g_bytes_new(handle->bytes, handle->size) : NULL;
}

static ThriftWriter *begin_call(HiveSession *self, const char *method, GBytes *handle)
{
    ThriftWriter *request = hive_rpc_begin(&self->rpc, method);
    thrift_write_encoded_struct(request, REQUEST_HANDLE, g_bytes_get_data(handle, NULL), g_bytes_get_size(handle));
    return request;
}

/* The server cleans up by itself when the connection ends or the session has long been idle, so a failure here costs
 * nothing. */
static void close_handle(HiveSession *self, const char *method, GBytes *handle, unsigned seconds)
{
    const int error_number = self->rpc.error_number;
    begin_call(self, method, handle);
    hive_rpc_finish(&self->rpc, seconds, NULL);
    self->rpc.error_number = error_number;
}

static bool connect_to_server(HiveSession *self, const HiveLogin *login, const HiveEndpoint *endpoint, GError **error)
{
    self->server.address = hive_host_address(&endpoint->host);
    self->rpc.transport = hive_transport_open(login, endpoint, self->rpc.cancel, error);
    if (!self->rpc.transport)
        return false;
    self->server.is_this_host = self->rpc.transport->server_is_this_host;
    return hive_rpc_probe(&self->rpc, error);
}

static void write_setting(void *key, void *value, void *request)
{
    thrift_write_string(request, THRIFT_ITEM, key);
    thrift_write_string(request, THRIFT_ITEM, value);
}

static bool open_session(HiveSession *self, const HiveLogin *login, const HiveEndpoint *endpoint, GError **error)
{
    ThriftWriter *request = hive_rpc_begin(&self->rpc, "OpenSession");
    thrift_write_i32(request, OPEN_PROTOCOL, PROTOCOL_V6);
    thrift_write_string(request, OPEN_USER, login->user);
    if (login->password && endpoint->auth == HIVE_AUTH_NOSASL)
        thrift_write_string(request, OPEN_PASSWORD, login->password);
    GHashTable *settings = login->url->settings;
    const bool adds_proxy_user = login->proxy_user && !g_hash_table_contains(settings, HIVE_PROXY_USER);
    thrift_begin_map(request, OPEN_SETTINGS, THRIFT_STRING, THRIFT_STRING,
                     g_hash_table_size(settings) + adds_proxy_user);
    g_hash_table_foreach(settings, write_setting, request);
    if (adds_proxy_user)
        write_setting(HIVE_PROXY_USER, (char *)login->proxy_user, request);

    const ThriftValue *response = hive_rpc_finish(&self->rpc, SLOW_CALL_SECONDS, error);
    self->handle = take_handle(response, OPENED_HANDLE, error);
    return self->handle && (thrift_integer(response, OPENED_PROTOCOL, 0) >= PROTOCOL_V6 ||
                            fail(error, ERROR_FATAL, "the server is older than Hive 0.13"));
}

static bool read_version(HiveSession *self, GError **error)
{
    thrift_write_i32(begin_call(self, "GetInfo", self->handle), INFO_ITEM, INFO_SERVER_VERSION);
    const ThriftValue *response = hive_rpc_finish(&self->rpc, QUICK_CALL_SECONDS, error);
    g_autofree char *version = thrift_dup_string(thrift_field(response, INFO_VALUE, THRIFT_STRUCT), INFO_VALUE_STRING);
    self->server.major_version = version ? (unsigned)g_ascii_strtoull(version, NULL, 10) : 0;
    return response != NULL;
}

HiveSession *hive_session_open(const HiveLogin *login, Cancel *cancel, GError **error)
{
    g_autoptr(GPtrArray) endpoints = hive_endpoints_find(login->url, cancel, error);
    if (!endpoints)
        return NULL;
    g_autoptr(GError) failures = NULL;
    for (unsigned i = 0; i < endpoints->len; i++) {
        const HiveEndpoint *endpoint = endpoints->pdata[i];
        g_autoptr(HiveSession) self = g_new0(HiveSession, 1);
        g_autoptr(GError) cause = NULL;
        self->rpc.cancel = cancel;
        const bool is_connected = connect_to_server(self, login, endpoint, &cause);
        if (is_connected && open_session(self, login, endpoint, &cause) && read_version(self, &cause))
            return g_steal_pointer(&self);
        hive_add_failure(&failures, &endpoint->host, cause);
        /* A wrong password, tried on every server, could lock the account. */
        if (error_is(cause, ERROR_CANCELLED) || (!is_connected && !error_is_transient(cause)))
            break;
    }
    g_propagate_prefixed_error(error, g_steal_pointer(&failures), "cannot connect to Hive ");
    return NULL;
}

const HiveServer *hive_session_server(const HiveSession *self)
{
    return &self->server;
}

void hive_session_set_cancel(HiveSession *self, Cancel *cancel)
{
    self->rpc.cancel = cancel;
}

int hive_session_error_number(const HiveSession *self)
{
    return self->rpc.error_number;
}

static GBytes *start_statement(HiveSession *self, const char *sql, const char *const *settings, GError **error)
{
    ThriftWriter *request = begin_call(self, "ExecuteStatement", self->handle);
    thrift_write_string(request, EXECUTE_SQL, sql);
    const size_t count = settings ? g_strv_length((char **)settings) : 0;
    thrift_begin_map(request, EXECUTE_SETTINGS, THRIFT_STRING, THRIFT_STRING, count / 2);
    for (size_t i = 0; i < count; i++)
        thrift_write_string(request, THRIFT_ITEM, settings[i]);
    /* Polling tells a slow statement from a dead server. */
    thrift_write_bool(request, EXECUTE_ASYNC, true);
    return take_handle(hive_rpc_finish(&self->rpc, SLOW_CALL_SECONDS, error), EXECUTED_HANDLE, error);
}

static bool await_statement(HiveSession *self, GBytes *operation, GError **error)
{
    const Deadline deadline = deadline_in(STATEMENT_MINUTES * 60, NULL);
    for (int64_t asked = g_get_monotonic_time(); self->waits_without_limit || asked < deadline.at;
         asked = g_get_monotonic_time()) {
        begin_call(self, "GetOperationStatus", operation);
        const ThriftValue *response = hive_rpc_finish(&self->rpc, QUICK_CALL_SECONDS, error);
        if (!response)
            return false;
        const int64_t state = thrift_integer(response, POLLED_STATE, -1);
        if (state == STATE_FINISHED)
            return true;
        if (state == STATE_ERROR)
            return hive_rpc_fail_as_reported(&self->rpc, response, POLLED_ERROR_NUMBER, POLLED_ERROR_TEXT, error);
        if (state != STATE_INITIALISED && state != STATE_RUNNING && state != STATE_PENDING)
            return fail(error, ERROR_RETRY, "the server stopped the statement");
        /* A server normally holds each poll until the work ends, but can be told not to. */
        g_usleep((gulong)MAX(asked + POLL_MICROS - g_get_monotonic_time(), 0));
    }
    return fail(error, ERROR_FATAL,
                "the statement has not ended in %d minutes\nhint: look for what holds the table, with SHOW LOCKS",
                STATEMENT_MINUTES);
}

static const ThriftValue *column_strings(const ThriftValue *column, size_t *out_count)
{
    return thrift_list(thrift_field(column, COLUMN_OF_STRINGS, THRIFT_STRUCT), COLUMN_VALUES, THRIFT_STRING, out_count);
}

/* A NULL's place holds an empty string, so the bitmaps are not needed. `room` is the memory that is left. */
static bool add_rows(const ThriftValue *columns, size_t width, GPtrArray *rows, int64_t *room, GError **error)
{
    size_t height = 0;
    if (width)
        column_strings(&columns[0], &height);

    for (size_t row = 0; row < height; row++) {
        char **cells = g_new0(char *, width + 1);
        g_ptr_array_add(rows, cells);
        for (size_t column = 0; column < width; column++) {
            size_t count = 0;
            const ThriftValue *values = column_strings(&columns[column], &count);
            if (count != height)
                return fail(error, ERROR_FATAL, "the result is not a table of strings");
            *room -= values[row].size + 8 * (int64_t)sizeof(char *);
            if (*room < 0)
                return fail(error, ERROR_FATAL, "the result is over the limit of %zu bytes", MAX_RESULT_BYTES);
            cells[column] = g_utf8_make_valid(values[row].bytes, values[row].size);
        }
    }
    return true;
}

static bool fetch(HiveSession *self, GBytes *operation, size_t limit, unsigned seconds, const ThriftValue **out_columns,
                  size_t *out_width, GError **error)
{
    ThriftWriter *request = begin_call(self, "FetchResults", operation);
    thrift_write_i32(request, FETCH_DIRECTION, FETCH_NEXT);
    thrift_write_i64(request, FETCH_LIMIT, (int64_t)limit);
    const ThriftValue *response = hive_rpc_finish(&self->rpc, seconds, error);
    const ThriftValue *row_set = thrift_field(response, FETCHED_ROW_SET, THRIFT_STRUCT);
    *out_columns = thrift_list(row_set, ROW_SET_COLUMNS, THRIFT_STRUCT, out_width);
    return response && (!thrift_field(row_set, ROW_SET_BLOB, THRIFT_STRING) ||
                        fail(error, ERROR_FATAL,
                             "the result is in a form that is not supported\n"
                             "hint: add ?hive.server2.thrift.resultset.serialize.in.tasks=false to hive.url"));
}

/* The reply's "more rows" is always false: only an empty batch marks the end. */
static bool fetch_rows(HiveSession *self, GBytes *operation, GPtrArray *rows, GError **error)
{
    int64_t room = MAX_RESULT_BYTES;
    unsigned before;
    do {
        before = rows->len;
        const ThriftValue *columns;
        size_t width;
        if (!fetch(self, operation, FETCH_ROWS, QUICK_CALL_SECONDS, &columns, &width, error) ||
            !add_rows(columns, width, rows, &room, error))
            return false;
    } while (rows->len > before);
    return true;
}

static bool run(HiveSession *self, const char *sql, const char *const *settings, GPtrArray *rows, GError **error)
{
    g_autoptr(GBytes) operation = start_statement(self, sql, settings, error);
    const bool done =
        operation && await_statement(self, operation, error) && (!rows || fetch_rows(self, operation, rows, error));
    if (operation)
        close_handle(self, "CloseOperation", operation, QUICK_CALL_SECONDS);
    if (!done)
        g_prefix_error(error, "Hive at %s: ", self->server.address);
    return done;
}

bool hive_session_execute(HiveSession *self, const char *sql, GError **error)
{
    if (run(self, sql, NULL, NULL, error))
        return true;
    if (error && error_is(*error, ERROR_RETRY))
        (*error)->code = ERROR_OUTCOME_UNKNOWN;
    return false;
}

bool hive_session_execute_long(HiveSession *self, const char *sql, GError **error)
{
    self->waits_without_limit = true;
    const bool done = hive_session_execute(self, sql, error);
    self->waits_without_limit = false;
    return done;
}

GPtrArray *hive_session_query(HiveSession *self, const char *sql, const char *const *settings, GError **error)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    return run(self, sql, settings, rows, error) ? g_steal_pointer(&rows) : NULL;
}

GBytes *hive_session_start_query(HiveSession *self, const char *sql, GError **error)
{
    self->waits_without_limit = true;
    g_autoptr(GBytes) operation = start_statement(self, sql, NULL, error);
    const bool done = operation && await_statement(self, operation, error);
    self->waits_without_limit = false;
    if (!done) {
        g_prefix_error(error, "Hive at %s: ", self->server.address);
        return NULL;
    }
    self->rpc.transport->reply_limit = MAX_FETCH_BYTES;
    return g_steal_pointer(&operation);
}

/* A simple query does its work, which may be to pass over many rows, only when they are fetched. */
bool hive_session_fetch(HiveSession *self, GBytes *query, size_t limit, const ThriftValue **out_columns,
                        size_t *out_width, GError **error)
{
    if (fetch(self, query, limit, STATEMENT_MINUTES * 60, out_columns, out_width, error))
        return true;
    g_prefix_error(error, "Hive at %s: ", self->server.address);
    return false;
}

void hive_session_free(HiveSession *self)
{
    if (self->handle) {
        /* Or a cancelled run would leave its statement running. */
        if (self->rpc.transport && self->rpc.transport->outlives_failures)
            self->rpc.cancel = NULL;
        close_handle(self, "CloseSession", self->handle, CLOSE_SECONDS);
        g_bytes_unref(self->handle);
    }
    hive_rpc_release(&self->rpc);
    g_free(self->server.address);
    g_free(self);
}
