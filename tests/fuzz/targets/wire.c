/* Rows as PostgreSQL's binary COPY and MySQL's prepared statements send them. The sample describes a column in five
 * bytes, may name the type that a job asks for in a line, and then has rows, each after its length. */
#include "agent/database/mysql/decode.h"
#include "agent/database/mysql/types.h"
#include "agent/database/postgres/decode.h"
#include "agent/database/postgres/types.h"
#include "tests/fuzz/rows.h"

static const PostgresType oids[] = {
    POSTGRES_BOOL,  POSTGRES_BYTEA,     POSTGRES_INT8,        POSTGRES_INT2,    POSTGRES_INT4, POSTGRES_TEXT,
    POSTGRES_OID,   POSTGRES_FLOAT4,    POSTGRES_FLOAT8,      POSTGRES_MONEY,   POSTGRES_DATE, POSTGRES_TIME,
    POSTGRES_JSONB, POSTGRES_TIMESTAMP, POSTGRES_TIMESTAMPTZ, POSTGRES_NUMERIC, POSTGRES_UUID,
};

static const enum enum_field_types mysql_types[] = {
    MYSQL_TYPE_TINY,       MYSQL_TYPE_SHORT, MYSQL_TYPE_YEAR,       MYSQL_TYPE_INT24,   MYSQL_TYPE_LONG,
    MYSQL_TYPE_LONGLONG,   MYSQL_TYPE_FLOAT, MYSQL_TYPE_DOUBLE,     MYSQL_TYPE_BIT,     MYSQL_TYPE_DATE,
    MYSQL_TYPE_DATETIME,   MYSQL_TYPE_TIME,  MYSQL_TYPE_TIMESTAMP,  MYSQL_TYPE_JSON,    MYSQL_TYPE_NULL,
    MYSQL_TYPE_VAR_STRING, MYSQL_TYPE_BLOB,  MYSQL_TYPE_NEWDECIMAL, MYSQL_TYPE_DECIMAL,
};

void fuzz_seed(void)
{
    /* Each is for any type that takes a value of its size. */
    static const Sample values[] = {
        {BYTES("\1")},
        {BYTES("\1\2")},
        {BYTES("\xe4\7\1\2")},
        {BYTES("\0\0\0\1\2\3\4\5")},
        {BYTES("\xe4\7\1\2\3\4\5\6\0\0\0")},
        {BYTES("\0\2\0\0\0\0\0\2\0\x0c\x13\x88")},
        {BYTES("-123456789012.50")},
    };
    for (size_t type = 0; type < MAX(G_N_ELEMENTS(oids), G_N_ELEMENTS(mysql_types)); type++) {
        for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
            const uint8_t size = (uint8_t)values[i].size;
            const uint8_t postgres[] = {0, type, 17, 2, 0, '\n', size + 4, 0, 0, 0, size};
            const uint8_t counted[] = {1, type, 17, 2, 0, '\n', size + 3, 0, 0, size};
            const uint8_t fixed[] = {1, type, 17, 2, 0, '\n', size + 2, 0, 0};
            seed_add(postgres, sizeof postgres, values[i].data, size);
            seed_add(counted, sizeof counted, values[i].data, size);
            seed_add(fixed, sizeof fixed, values[i].data, size);
        }
    }
    static const char *const types[] = {"string", "boolean", "int",  "double",  "decimal(9,2)", "decimal(30,2)",
                                        "float",  "binary",  "date", "time(3)", "timestamp(3)"};
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        g_autofree char *head = g_strdup_printf("\1\x0f\1\1\2%s\n", types[i]);
        seed_add(head, strlen(head),
                 BYTES("\4\0\0\1"
                       "1"));
    }
}

typedef struct {
    WireReader wire;
    Sample rows;
    size_t header_size;
} SampleReader;

static bool receive(WireReader *wire, G_GNUC_UNUSED GError **error)
{
    SampleReader *self = (SampleReader *)wire;
    Window *window = &wire->window;
    while (!wire->ended && window_has_room(window)) {
        const Sample row = sample_take(&self->rows, sample_byte(&self->rows));
        if (row.size >= self->header_size) {
            buffer_append(&window->bytes, row.data, row.size);
            window_end_row(window, window->bytes.size - row.size, self->header_size);
        }
        wire->ended = self->rows.size == 0;
    }
    return true;
}

void fuzz_one(Sample sample)
{
    const bool is_mysql = sample_byte(&sample) % 2;
    const uint8_t kind = sample_byte(&sample), length = sample_byte(&sample), scale = sample_byte(&sample);
    const uint8_t flags = sample_byte(&sample);
    const MYSQL_FIELD sent = {.type = mysql_types[kind % G_N_ELEMENTS(mysql_types)],
                              .length = length,
                              .decimals = scale % 40,
                              .flags = flags & 1 ? UNSIGNED_FLAG : 0,
                              .charsetnr = flags & 2 ? 45 : 63};
    const PostgresType oid = oids[kind % G_N_ELEMENTS(oids)];
    const int modifier = oid == POSTGRES_NUMERIC ? ((length + 1) << 16 | ((int8_t)scale & 0x7ff)) + 4 : scale % 7;
    const Type exact = is_mysql ? my_exact_type(&sent) : postgres_exact_type(oid, modifier);

    g_autoptr(Schema) asked = sample_schema(&sample);
    g_autoptr(Schema) schema = schema_new();
    Field *field = schema_add(schema, "c", exact, "");
    field->type = asked ? asked->fields[0].type : exact;
    field->source_code = (int)oid;
    field->is_java_time = flags & 4;

    static const ReaderDriver driver = {.read = wire_reader_read};
    SampleReader self = {.wire = {.reader = {&driver}, .receive = receive, .columns = g_new(WireColumn, 1)},
                         .rows = sample,
                         .header_size = is_mysql ? my_row_header_size(1) : 0};
    *self.wire.columns =
        is_mysql ? my_wire_column(&sent, field) : (WireColumn){.decode = postgres_decoder(field, &(bool){false})};
    check_reader(&self.wire.reader, schema);
    wire_reader_clear(&self.wire);
}
