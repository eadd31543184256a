#include "formats/avro/encode.h"
#include "tests/unit/helpers.h"
#include "tests/unit/row_reading/reading.h"

#include <criterion/criterion.h>

#define SYNC "0123456789abcdef"

static void append_long(GString *file, int64_t value)
{
    char bytes[AVRO_VALUE_ROOM];
    g_string_append_len(file, bytes, avro_put_long(bytes, value) - bytes);
}

static void append_string(GString *file, const char *text)
{
    append_long(file, (int64_t)strlen(text));
    g_string_append(file, text);
}

/* The header for a record with one field, `v`, whose type is JSON with single quotes. */
static GString *file_of_type(const char *type, const char *codec)
{
    g_autofree char *schema = g_strdup_printf("{'type':'record','name':'n.r','fields':[{'name':'v','type':%s}]}", type);
    GString *file = g_string_new("Obj\1");
    append_long(file, -1);
    append_long(file, (int64_t)(strlen("avro.codec") + strlen(codec) + 2));
    append_string(file, "avro.codec");
    append_string(file, codec);
    append_long(file, 1);
    append_string(file, "avro.schema");
    append_string(file, g_strdelimit(schema, "'", '"'));
    append_long(file, 0);
    return g_string_append(file, SYNC);
}

/* `content` is words: a long in decimal, or "x" and a byte in hex. */
static void append_block(GString *file, int64_t count, const char *content)
{
    g_autoptr(GString) block = g_string_new(NULL);
    g_auto(GStrv) words = g_strsplit(content, " ", -1);
    for (char **word = words; *word; word++) {
        if (**word == 'x')
            g_string_append_c(block, (char)g_ascii_strtoll(*word + 1, NULL, 16));
        else
            append_long(block, g_ascii_strtoll(*word, NULL, 10));
    }
    append_long(file, count);
    append_long(file, (int64_t)block->len);
    g_string_append_len(file, block->str, (gssize)block->len);
    g_string_append(file, SYNC);
}

#define LOGICAL(base, name) "{'type':'" base "','logicalType':'" name "'}"
#define DECIMAL(digits) "{'type':'bytes','logicalType':'decimal'," digits "}"

Test(avro_reader, gives_values_rejects_or_a_named_fault)
{
    /* The result is the rows, or "?" and part of the error. */
    static const struct {
        const char *type;
        int64_t count;
        const char *content, *result;
    } cases[] = {
        {"['int','null']", 2, "0 7 1", "7;~;"},
        {"['int']", 1, "0 7", "7;"},
        {"'null'", 2, "", "~;~;"},
        {"'string'", 2, "1 xe9 1 x61", "!\\351;a;"},
        {"{'type':'enum','name':'e','symbols':['A','B']},'x':0},{'name':'w','type':'n.e'", 1, "1 0", "B|A;"},
        {"{'type':'fixed','name':'f','size':1}},{'name':'w','type':['null','f']", 1, "x0a 1 x0b", "0a|0b;"},
        {LOGICAL("string", "date"), 1, "1 x61", "a;"},
        {LOGICAL("int", "date"), 2, "2932896 2932897", "9999-12-31;!2932897;"},
        {LOGICAL("int", "time-millis"), 2, "1500 -1", "00:00:01.5;!-1;"},
        {LOGICAL("long", "timestamp-millis"), 1, "9223372036854775807", "!9223372036854775807;"},
        {LOGICAL("long", "local-timestamp-nanos"), 2, "-1000 1001", "1969-12-31 23:59:59.999999;!1001;"},
        {DECIMAL("'precision':2,'scale':1"), 4, "1 x9d 1 x64 1 x9c 0", "-9.9;!64;!9c;!;"},
        {DECIMAL("'precision':2"), 2, "9 xff xff xff xff xff xff xff xff xfe 9 x01 0 0 0 0 0 0 0 0",
         "-2;!01 00 00 00 00 00 00 00 00;"},
        {DECIMAL("'precision':40,'scale':3"), 3, "2 xff x00 1 x00 2 x30 x39", "-0.256;0.000;12.345;"},
        {DECIMAL("'precision':1,'scale':2"), 1, "1 x01", "01;"},

        {"{'type':'array','items':'int'}", 0, "", "?column 'v': it is an array"},
        {"['null',{'type':'map','values':'int'}]", 0, "", "?column 'v': it is a map"},
        {"['null','r']", 0, "", "?column 'v': it is a record"},
        {"['null','int','string']", 0, "", "?column 'v': it is a union of several types"},
        {"'other'", 0, "", "?'other' is not defined"},
        {"{'type':'fixed','name':'f','size':-1}", 0, "", "?no valid size"},
        {"'int'},{'name':'v','type':'int'", 0, "", "?field 2 of the schema has no name of its own"},
        {DECIMAL("'precision':1001"), 0, "", "?more than 1000 digits"},
        {"[", 0, "", "?the schema is damaged"},

        {"'int'", 3, "1 2", "?row 3, column 'v': the value is cut or damaged"},
        {"'int'", 1, "1 2", "?block 2 at byte 139: it holds more than its 1 rows"},
        {"'int'", 0, "1", "?more than its 0 rows"},
        {"'int'", -1, "1", "?count of -1 rows"},
        {"'null'", INT64_MAX, "", "?rows is damaged"},
        {"'int'", 1, "2147483648", "?cut or damaged"},
        {"'long'", 1, "xff xff xff xff xff xff xff xff xff x02", "?cut or damaged"},
        {"'boolean'", 1, "x02", "?cut or damaged"},
        {"'double'", 1, "0 0 0 0 0 0 0", "?cut or damaged"},
        {"'bytes'", 1, "-1", "?cut or damaged"},
        {"'bytes'", 1, "9223372036854775807", "?cut or damaged"},
        {"['null','int']", 1, "2", "?cut or damaged"},
        {"{'type':'enum','name':'e','symbols':['A']}", 1, "1", "?cut or damaged"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        /* An empty block is not the end. */
        g_autoptr(GString) file = file_of_type(cases[i].type, "null");
        append_block(file, 0, "");
        append_block(file, cases[i].count, cases[i].content);
        g_autoptr(GError) error = NULL;
        g_autoptr(GString) rows = read_rows(&avro_format, file->str, file->len, &(ReaderOptions){0}, NULL, &error);
        if (cases[i].result[0] == '?')
            expect_error(error, ERROR_FATAL, cases[i].result + 1);
        else
            cr_expect_str_eq(rows ? rows->str : error->message, cases[i].result, "case %zu", i);
    }
}

Test(avro_reader, names_a_codec_that_it_lacks)
{
    g_autoptr(GString) file = file_of_type("'int'", "lzo");
    g_autoptr(GError) error = NULL;
    cr_expect_null(read_rows(&avro_format, file->str, file->len, &(ReaderOptions){0}, NULL, &error));
    expect_error(error, ERROR_FATAL, "the codec 'lzo' cannot be read");
}
