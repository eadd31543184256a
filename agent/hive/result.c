#include "agent/hive/result.h"

#include "agent/hive/sql.h"
#include "formats/value/parse.h"

#define FIRST_FETCH_ROWS 16
#define FETCH_GROWTH 4

/* A column is a union, as TCLIService.thrift numbers it. */
enum { OF_BOOL = 1, OF_BYTE, OF_I16, OF_I32, OF_I64, OF_DOUBLE, OF_STRING, OF_BINARY };
enum { COLUMN_VALUES = 1, COLUMN_NULLS = 2 };

typedef struct {
    Reader base;
    HiveSession *session;
    GBytes *query;
    size_t fetch_rows;
} ResultReader;

Type hive_result_type(const char *type_name)
{
    Type type;
    return type_from_string(type_name, &type, NULL) ? type : (Type){.id = TYPE_STRING};
}

/* The server sends dates and timestamps through Java's, which moves those in a gap of its zone or its calendar. */
bool hive_result_append_column(GString *sql, const char *name, Type type, GError **error)
{
    if (!hive_can_quote(name))
        return fail(error, ERROR_FATAL,
                    "Hive cannot be asked for the column '%s'\nhint: export a view that gives it another name", name);
    g_string_append_printf(sql, type.id >= TYPE_DATE ? "CAST(`%s` AS STRING)" : "`%s`", name);
    return true;
}

/* The bitmap may be shorter than the rows. */
static bool is_null(const ThriftValue *nulls, size_t row)
{
    return nulls && row / 8 < nulls->size && ((uint8_t)nulls->bytes[row / 8] >> row % 8 & 1);
}

static const ThriftValue *find_values(const ThriftValue *column, Type type, const ThriftValue **out_nulls,
                                      size_t *out_count)
{
    static const struct {
        int member;
        ThriftType item;
    } kinds[] = {
        [TYPE_BOOLEAN] = {OF_BOOL, THRIFT_BOOL},    [TYPE_TINYINT] = {OF_BYTE, THRIFT_BYTE},
        [TYPE_SMALLINT] = {OF_I16, THRIFT_I16},     [TYPE_INT] = {OF_I32, THRIFT_I32},
        [TYPE_BIGINT] = {OF_I64, THRIFT_I64},       [TYPE_FLOAT] = {OF_DOUBLE, THRIFT_DOUBLE},
        [TYPE_DOUBLE] = {OF_DOUBLE, THRIFT_DOUBLE}, [TYPE_DECIMAL] = {OF_STRING, THRIFT_STRING},
        [TYPE_STRING] = {OF_STRING, THRIFT_STRING}, [TYPE_BINARY] = {OF_BINARY, THRIFT_STRING},
    };
    const TypeId id = type.id >= TYPE_DATE ? TYPE_STRING : type.id;
    const ThriftValue *member = thrift_field(column, kinds[id].member, THRIFT_STRUCT);
    *out_nulls = thrift_field(member, COLUMN_NULLS, THRIFT_STRING);
    thrift_list(member, COLUMN_VALUES, kinds[id].item, out_count);
    const ThriftValue *list = thrift_field(member, COLUMN_VALUES, THRIFT_LIST);
    return list && list->size == *out_count ? list : NULL;
}

static void store_column(const ThriftValue *values, const ThriftValue *nulls, Batch *batch, size_t index)
{
    Column *column = &batch->columns[index];
    const ValueParser parse = value_parser(column->type);
    const TypeId id = column->type.id;
    for (size_t row = 0; row < batch->row_count; row++) {
        const ThriftValue *value = &values[row];
        if (is_null(nulls, row))
            column_set_null(column, row);
        else if (id <= TYPE_BIGINT)
            column->integers[row] = value->integer;
        else if (id <= TYPE_DOUBLE) /* A float comes as the double that its text spells. */
            column->reals[row] = id == TYPE_FLOAT ? (float)value->real : value->real;
        else if (!parse(column, row, value->bytes, value->size))
            batch_reject(batch, index, row, value->bytes, value->size);
    }
    if (id == TYPE_STRING)
        batch_reject_invalid_utf8(batch, index);
}

static bool result_read(Reader *reader, Batch *batch, GError **error)
{
    ResultReader *self = (ResultReader *)reader;
    const size_t limit = MIN(self->fetch_rows, batch->row_capacity);
    const ThriftValue *columns;
    size_t width, bytes = 1;
    if (!hive_session_fetch(self->session, self->query, limit, &columns, &width, error))
        return false;
    if (width != batch->schema->count)
        return fail(error, ERROR_FATAL, "Hive sent %zu columns, not %zu", width, batch->schema->count);
    for (size_t i = 0; i < width; i++) {
        const ThriftValue *nulls;
        size_t count;
        const ThriftValue *list = find_values(&columns[i], batch->columns[i].type, &nulls, &count);
        if (!list || count > limit || (i > 0 && count != batch->row_count))
            return fail(error, ERROR_FATAL,
                        "Hive did not send the column '%s' as it had described it\nhint: if the table has changed, "
                        "try again; if it is a view, create it anew",
                        batch->schema->fields[i].name);
        batch->row_count = count;
        store_column(list->items, nulls, batch, i);
        bytes += columns[i].size;
    }
    self->fetch_rows = CLAMP(batch->row_count * BATCH_BYTES / bytes, 1, limit * FETCH_GROWTH);
    return true;
}

static void result_destroy(Reader *reader)
{
    ResultReader *self = (ResultReader *)reader;
    g_clear_pointer(&self->query, g_bytes_unref);
    hive_session_free(self->session);
    g_free(self);
}

Reader *hive_result_open(HiveSession *session, const char *sql, GError **error)
{
    static const ReaderDriver driver = {.read = result_read, .destroy = result_destroy};
    ResultReader *self = g_new(ResultReader, 1);
    *self = (ResultReader){{&driver}, session, hive_session_start_query(session, sql, error), FIRST_FETCH_ROWS};
    g_autoptr(Reader) reader = &self->base;
    return self->query ? g_steal_pointer(&reader) : NULL;
}
