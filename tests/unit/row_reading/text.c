#include "formats/input.h"
#include "tests/unit/helpers.h"
#include "tests/unit/row_reading/reading.h"
#include "tests/unit/rows.h"

#include <criterion/criterion.h>

#define BOM "\xef\xbb\xbf"

/* Each letter changes the default style: "H" is Hive's with commas, "h" a header, "e" an escape, "u" no quotes and
 * "n" an empty NULL marker. */
static TextStyle style_of(const char *letters)
{
    TextStyle style = text_style_default(strchr(letters, 'H'));
    style.field_delimiter = ',';
    style.header = strchr(letters, 'h');
    if (strchr(letters, 'e'))
        style.escape = '\\';
    if (strchr(letters, 'u'))
        style.quoting = QUOTING_NONE;
    if (strchr(letters, 'n'))
        style.null_string[0] = '\0';
    return style;
}

Test(text_reader, gives_rows_or_names_the_fault)
{
    /* Style, types if they are known, file, and rows or "!" and part of the error. */
    static const char *const cases[][4] = {
        {"", NULL, "", ""},
        {"", NULL, "a,null\n\"null\",\n", "a|~;null|;"},
        {"", NULL, BOM "\"a\",b\r\nc,\"d\"\r\n", "a|b;c|d;"},
        {"", NULL, "a,b\nc,", "a|b;c|;"},
        {"", NULL, "a,\"b\"", "a|b;"},
        {"", NULL, "a,b\n\nc,d\n\r\n\n", "a|b;c|d;"},
        {"", NULL, "a\rb,c\"d\n", "a\rb|c\"d;"},
        {"", NULL, "\"a\r\n\"\"\",\"\r\"\r\n", "a\r\n\"|\r;"},
        {"", NULL, "a\n\n\nb\n\"\"\n\n\n", "a;;;b;;"},
        {"n", NULL, "a\n\n\n", "a;~;~;"},
        {"H", NULL, "a\n\n\n", "a;;;"},
        {"H", NULL, "\\N,\\\\N,\\r\\n\\,,a\\\n", "~|\\N|\r\n,|a\\;"},
        {"eu", NULL, "\"a\\\n,\\n\\\r\n", "\"a\n|n\r;"},
        {"e", NULL, "\"a\\\",\",nul\\l\n", "a\",|null;"},
        {"h", NULL, "a,b\n", ""},
        {"", "string", "\n\n", ";;"},
        {"", "binary binary", "dE 0a,\n", "de 0a|;"},
        {"H", "binary binary", "3g==,3q0=\n", "de|de ad;"},
        {"H", "binary binary", "3g,AAAA3q0\n", "de|00 00 00 de ad;"},

        {"", NULL, "\"a\nb\",c\nd\n", "!line 3 has 1 field, but the first has 2"},
        {"e", NULL, "a\\\nb,c\nd,e,f\n", "!line 3 has 3 fields"},
        {"", NULL, "a,b\nc,\"d\ne,f\n", "!line 2, field 2: a quote is never closed"},
        {"", NULL, "\"a\"b,c\n", "!line 1, field 1: text follows the closing quote"},
        {"e", NULL, "a\\", "!ends in the escape character"},
        {"", NULL, "a,b\nc,caf\xe9\n", "!line 2, column '_c1': 'caf\\351' is not UTF-8"},
        {"h", NULL, "a,caf\xe9\n", "!line 1, field 2: the name is not UTF-8"},
        {"", NULL, "\xff\xfe,", "!UTF-16"},
        {"", NULL, "a,b\rc,d\r", "!CR alone"},
        {"", "int int", "1,2\n3,4", "!line 2, field 2: the file ends without a line delimiter"},
        {"", "int int", "1,2\n\n", "!line 2 has 1 field, but the schema has 2"},
        {"h", "int int", "", "!the header is missing"},
        {"h", "int int", "a\n1,2\n", "!line 1 has 1 field"},
        {"h", "int tinyint", "a,b\n1,2\n3,128\n", "!line 3, column 'c1': '128' is not a value of type tinyint"},
        {"", "int", "\"null\"\n", "!'null' is not a value of type int"},
        {"", "binary", "de-ad\n", "!type binary"},
        {"", "binary", "dg\n", "!type binary"},
        {"H", "binary", "3g=\n", "!type binary"},
        {"H", "binary", "AAAA3\n", "!type binary"},
        {"H", "binary", "3=g=\n", "!type binary"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *const *test = cases[i];
        g_autoptr(Batch) typed = test[1] ? batch_of_types(test[1]) : NULL;
        const ReaderOptions options = {.text = style_of(test[0]), .schema = typed ? typed->schema : NULL};
        g_autoptr(GError) error = NULL;
        g_autoptr(GString) rows = read_rows(&text_format, test[2], strlen(test[2]), &options, NULL, &error);
        if (test[3][0] == '!')
            expect_error(error, ERROR_FATAL, test[3] + 1);
        else
            cr_expect_str_eq(rows ? rows->str : error->message, test[3], "case %zu", i);
    }
}

Test(text_reader, gives_every_column_a_name_of_its_own)
{
    static const char file[] = BOM "id,,\"a\"\"b\",id,null\r\n";
    static const char *const cases[][2] = {{"h", "id _c1 a\"b id_c3 null "}, {"", "_c0 _c1 _c2 _c3 _c4 "}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Schema) schema = NULL;
        g_autoptr(GString) rows =
            read_rows(&text_format, file, strlen(file), &(ReaderOptions){.text = style_of(cases[i][0])}, &schema, NULL);
        g_string_truncate(rows, 0);
        for (size_t column = 0; column < schema->count; column++)
            g_string_append_printf(rows, "%s ", schema->fields[column].name);
        cr_expect_str_eq(rows->str, cases[i][1]);
    }
}

Test(text_reader, refuses_too_many_columns)
{
    g_autofree char *file = g_strnfill(20000, ',');
    g_autoptr(GError) error = NULL;
    cr_expect_null(read_rows(&text_format, file, 20000, &(ReaderOptions){.text = style_of("")}, NULL, &error));
    expect_error(error, ERROR_FATAL, "more than 20000 fields");
}

Test(text_reader, joins_hadoop_streams_and_sees_each_cut)
{
    /* Each holds "ab\n": the frames in two pieces, and zlib's stream in a stored block. */
    static const struct {
        const char *name;
        char bytes[24];
        size_t size;
    } cases[] = {
        {"a.snappy", "\0\0\0\3\0\0\0\3\1\0a\0\0\0\4\2\4b\n", 19},
        {"a.LZ4", "\0\0\0\3\0\0\0\2\20a\0\0\0\3\40b\n", 17},
        {"a.deflate", "\x78\1\1\3\0\xfc\xff\141b\n\1\xf4\0\xce", 14},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const size_t one = cases[i].size;
        char file[48];
        memcpy(mempcpy(file, cases[i].bytes, one), cases[i].bytes, one);
        const ReaderOptions options = {.text = style_of(""), .text_codec = codec_of_text_file(cases[i].name)};
        for (size_t size = 0; size <= 2 * one; size++) {
            g_autoptr(GError) error = NULL;
            g_autoptr(GString) rows = read_rows(&text_format, file, size, &options, NULL, &error);
            if (size == 0 || size % one != 0)
                expect_error(error, ERROR_FATAL, "cut or damaged");
            else
                cr_expect_str_eq(rows ? rows->str : error->message, size == one ? "ab;" : "ab;ab;", "case %zu", i);
        }
    }
}
