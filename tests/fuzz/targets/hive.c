/* HiveServer2's replies: Thrift, the session's calls, descriptions of tables, and rows. The sample is a line of types
 * for a query's result, or an empty line for a look-up, and then a script that stands in for the transport:
 *
 *   R, a length, bytes    the next reply's own Thrift; with "r", that of the next fetch
 *   t, text, NUL          a fetch gives these rows, with "|" between their cells
 *   e                     a statement fails
 *
 * Any other call gets its usual reply. */
#include "agent/hive/catalog.h"
#include "agent/hive/fit.h"
#include "agent/hive/result.h"
#include "tests/fuzz/rows.h"

/* In the binary protocol, a field is its type, its number and its value. */
#define STRUCT(id, fields) "\x0c\0" id fields "\0"
#define I32(id, value) "\x08\0" id "\0\0\0" value
#define LIST(id, type, count) "\x0f\0" id type "\0\0\0" count
#define REPLY(status, fields) STRUCT("\0", STRUCT("\1", I32("\1", status)) fields) "\0"
#define FETCHED(member, list) REPLY("\0", STRUCT("\3", LIST("\3", "\x0c", "\1") STRUCT(member, list) "\0"))

static Sample script;
static ThriftTree request;

HiveTransport *__wrap_hive_transport_open(const HiveLogin *login, const HiveEndpoint *endpoint, Cancel *cancel,
                                          GError **error);
void __wrap_g_usleep(gulong micros);

void fuzz_seed(void)
{
    static const Sample scripts[] = {
        {BYTES("\nt{\"columns\":[{\"name\":\"a\",\"type\":\"int\"}],\"tableInfo\":{\"tableType\":\"EXTERNAL_TABLE\","
               "\"partitionKeys\":[{\"name\":\"a\"}],\"parameters\":{\"skip.header.line.count\":\"1\"},\"sd\":{"
               "\"inputFormat\":\"org.apache.hadoop.mapred.TextInputFormat\",\"serdeInfo\":{\"serializationLib\":"
               "\"org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe\",\"parameters\":{\"field.delim\":\"1\","
               "\"escape.delim\":\"\\\\\",\"line.delim\":\"\\n\",\"serialization.null.format\":\"\"}}}}}\0.")},
        {BYTES("\neta|int|\n# Partition Information||\nb|date|\n# Detailed ||\nTable Type:|MANAGED_TABLE|\nLocation:|"
               "hdfs://h/t|\nNum Buckets:|1|\n|field.delim|\n|escape.delim|\\u0001\0.t'field.delim'=' '\0.")},
        {BYTES("\n.tmetastore.warehouse.external.dir=/e\0.tmetastore.warehouse.dir=/m\0.td||hdfs://h/m/d\0.")},
        {BYTES("string decimal(9,2) date timestamp(6)\nta|1.5|2020-01-02|2020-01-02 03:04:05.6\0.")},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(scripts); i++)
        seed_add("", 0, scripts[i].data, scripts[i].size);
    static const struct {
        const char *type;
        Sample reply;
    } replies[] = {
        {"int", {BYTES(FETCHED("\4", LIST("\1", "\x08", "\2") "abcdefgh\x0b\0\2\0\0\0\1\1"))}},
        {"boolean", {BYTES(FETCHED("\1", LIST("\1", "\2", "\2") "\1\0"))}},
        {"float", {BYTES(FETCHED("\6", LIST("\1", "\4", "\1") "abcdefgh"))}},
        {"binary", {BYTES(FETCHED("\x08", LIST("\1", "\x0b", "\1") "\0\0\0\1x"))}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(replies); i++) {
        g_autofree char *head = g_strdup_printf("%s\nr%c", replies[i].type, (int)replies[i].reply.size);
        seed_add(head, strlen(head), replies[i].reply.data, replies[i].reply.size);
        head[strlen(head) - 2] = 'R';
        seed_add(head, strlen(head), replies[i].reply.data, replies[i].reply.size);
    }
}

static void write_rows(ThriftWriter *out, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    size_t width = 1;
    for (const char *at = text; *at && *at != '\n' && width < 8; at++)
        width += *at == '|';
    thrift_begin_struct(out, THRIFT_ITEM);
    thrift_begin_struct(out, 0);
    thrift_write_encoded_struct(out, 1, BYTES(I32("\1", "\0") "\0"));
    thrift_begin_struct(out, 3);
    thrift_begin_list(out, 3, THRIFT_STRUCT, width);
    for (size_t column = 0; column < width; column++) {
        thrift_begin_struct(out, THRIFT_ITEM);
        thrift_begin_struct(out, 7);
        thrift_begin_list(out, 1, THRIFT_STRING, g_strv_length(lines));
        for (char **line = lines; *line; line++) {
            g_auto(GStrv) cells = g_strsplit(*line, "|", 9);
            thrift_write_string(out, THRIFT_ITEM, column < g_strv_length(cells) ? cells[column] : "");
        }
        thrift_end_struct(out);
        thrift_end_struct(out);
    }
    for (int depth = 0; depth < 3; depth++)
        thrift_end_struct(out);
}

static bool is_called(const char *method)
{
    return strncmp(request.name.bytes, method, request.name.size) == 0;
}

static bool send_request(G_GNUC_UNUSED HiveTransport *self, const Buffer *message,
                         G_GNUC_UNUSED const Deadline *deadline, G_GNUC_UNUSED GError **error)
{
    g_assert(thrift_read_message(&request, message->data, message->size) != THRIFT_TRUNCATED);
    return true;
}

static bool receive_reply(G_GNUC_UNUSED HiveTransport *self, Buffer *reply, G_GNUC_UNUSED const Deadline *deadline,
                          GError **error)
{
    if (reply->size > 0)
        return fail(error, ERROR_RETRY, "the script has no more of this reply");
    ThriftWriter out = {.protocol = THRIFT_BINARY, .out = reply};
    thrift_write_message(&out, THRIFT_REPLY, "", request.sequence);
    const bool is_fetch = is_called("FetchResults"), is_statement = is_called("ExecuteStatement");
    const char next = script.size > 0 ? *script.data : '\0';
    const uint8_t step = is_fetch || next == 'R' || (is_statement && next == 'e') ? sample_byte(&script) : '\0';
    Sample body = {BYTES(REPLY("\0", I32("\2", "\2")))};
    if (is_fetch && step != 'r' && step != 'R') {
        g_autofree char *text = step == 't' ? sample_text(&script, '\0') : g_strdup("");
        write_rows(&out, text);
        return true;
    }
    if (step == 'r' || step == 'R')
        body = sample_take(&script, sample_byte(&script));
    else if (step == 'e')
        body = (Sample){BYTES(REPLY("\3", ""))};
    else if (is_statement)
        body = (Sample){BYTES(REPLY("\0", STRUCT("\2", "")))};
    else if (is_called("OpenSession"))
        body = (Sample){BYTES(REPLY("\0", I32("\2", "\5") STRUCT("\3", "")))};
    buffer_append(reply, body.data, body.size);
    return true;
}

static void destroy_transport(HiveTransport *self)
{
    g_free(self);
}

HiveTransport *__wrap_hive_transport_open(G_GNUC_UNUSED const HiveLogin *login,
                                          G_GNUC_UNUSED const HiveEndpoint *endpoint, G_GNUC_UNUSED Cancel *cancel,
                                          G_GNUC_UNUSED GError **error)
{
    static const HiveTransportDriver driver = {send_request, receive_reply, destroy_transport};
    return g_memdup2(&(HiveTransport){.driver = &driver, .reply_limit = HIVE_MAX_REPLY_BYTES}, sizeof(HiveTransport));
}

void __wrap_g_usleep(G_GNUC_UNUSED gulong micros)
{
}

static void look_up(HiveSession *session)
{
    const HiveName name = {"d", "t"};
    GError *error = NULL;
    HiveEntry entry = {0};
    if (check_outcome(hive_catalog_look_up(session, &name, &entry, &error), &error) && entry.table) {
        check_outcome(hive_table_layout(entry.table, false, &(FileLayout){0}, &error), &error);
        hive_table_free(entry.table);
    }
    g_autofree char *folder = hive_catalog_default_folder(session, &name, true, &error);
    check_outcome(folder != NULL, &error);
    g_autofree char *renamed = NULL;
    check_outcome(hive_catalog_find_renamed(session, &name, "hdfs://h/t", &renamed, &error), &error);
}

void fuzz_one(Sample sample)
{
    g_autoptr(Schema) schema = sample_schema(&sample);
    script = sample;
    GError *error = NULL;
    g_autoptr(HiveUrl) url = hive_url_parse("jdbc:hive2://h", NULL);
    const HiveLogin login = {.url = url, .user = "u"};
    g_autoptr(HiveSession) session = hive_session_open(&login, NULL, &error);
    if (!check_outcome(session != NULL, &error))
        return;
    if (!schema) {
        look_up(session);
        return;
    }
    g_autoptr(Reader) reader = hive_result_open(g_steal_pointer(&session), "", &error);
    if (check_outcome(reader != NULL, &error))
        check_reader(reader, schema);
}
