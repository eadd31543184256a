#include "tests/unit/helpers.h"
#include "tests/unit/rows.h"

#include <criterion/criterion.h>

#define BOM "\xef\xbb\xbf"

/* Words with spaces between them, each a change to the default style. */
static TextStyle style_of(const char *changes)
{
    TextStyle style = text_style_default(g_str_has_prefix(changes, "hive"));
    g_auto(GStrv) words = g_strsplit(changes, " ", -1);
    for (char **word = words; *word; word++) {
        const char *value = strchrnul(*word, '=');
        value += *value != '\0';
        if (g_str_has_prefix(*word, "escape="))
            style.escape = *value;
        if (g_str_has_prefix(*word, "field="))
            style.field_delimiter = *value;
        if (g_str_has_prefix(*word, "line="))
            style.line_delimiter = *value;
        if (g_str_has_prefix(*word, "enclose="))
            style.enclose = *value;
        if (g_str_has_prefix(*word, "quoting="))
            style.quoting = g_str_equal(value, "all") ? QUOTING_ALL : QUOTING_NONE;
        if (g_str_has_prefix(*word, "null"))
            g_strlcpy(style.null_string, value, TEXT_MARKER_SIZE);
        if (g_str_has_prefix(*word, "nulls="))
            g_strlcpy(style.null_non_string, value, TEXT_MARKER_SIZE);
        if (g_str_has_prefix(*word, "replace="))
            g_strlcpy(style.replacement, value, TEXT_MARKER_SIZE);
        style.replace_delimiters |= g_str_has_prefix(*word, "replace=");
        style.header |= g_str_equal(*word, "header");
    }
    return style;
}

static GString *text_of(const Batch *batch, const char *changes, GError **error)
{
    const WriterOptions options = {.layout = {.format = FORMAT_TEXT, .codec = CODEC_NONE, .text = style_of(changes)}};
    return file_of_batch(batch, 1, &options, error);
}

Test(text, spells_each_value_so_that_it_cannot_be_misread)
{
    /* Style, type, value, and its text or "!" and part of the error. */
    static const char *const cases[][4] = {
        {"", "string", "a,b", "\"a,b\""},
        {"", "string", "a\rb", "\"a\rb\""},
        {"", "string", "a\"b\\", "a\"b\\"},
        {"", "string", "\"a", "\"\"\"a\""},
        {"", "string", " \"a", "\" \"\"a\""},
        {"", "string", "a\"\n", "\"a\"\"\n\""},
        {"", "string", "null", "\"null\""},
        {"", "string", "nulls", "nulls"},
        {"", "string", NULL, "null"},
        {"", "binary", "\xde\xad", "de ad"},
        {"", "binary", "", ""},
        {"escape=\"", "string", "\"", "\"\"\"\""},
        {"null=NA", "int", NULL, "null"},
        {"nulls=0", "int", "0", "\"0\""},
        {"nulls=NaN", "double", "nan", "\"NaN\""},
        {"nulls=", "string", "", "\"\""},
        {"nulls=", "binary", "", "\"\""},
        {"nulls=61", "binary", "a", "\"61\""},
        {"field=-", "date", "2020-01-02", "\"2020-01-02\""},
        {"field=:", "time", "01:02:03", "\"01:02:03\""},
        {"quoting=all", "int", "5", "\"5\""},
        {"quoting=all", "int", NULL, "null"},
        {"quoting=all", "string", "a\"b", "\"a\"\"b\""},
        {"quoting=all", "binary", "ab", "\"61 62\""},
        {"escape=\\", "string", "\"a\\", "\\\"a\\\\"},
        {"escape=\\", "string", "a\",", "\"a\\\",\""},
        {"escape=\\ quoting=none", "string", "\",\n\\", "\"\\,\\\n\\\\"},
        {"escape=\\ quoting=none", "string", "null", "nul\\l"},
        {"escape=\\ quoting=none nulls=\\N", "string", "\\N", "\\\\N"},
        {"escape=\\ quoting=none nulls=\\\\N", "string", "\\N", "!equals the NULL marker"},
        {"quoting=none", "string", "\"a", "\"a"},
        {"quoting=none", "string", "a,b", "!column 'c0': a value holds"},
        {"quoting=none", "string", "null", "!equals the NULL marker"},
        {"replace=__", "string", "a,b\r\n", "a__b____"},
        {"replace=", "string", "nu\nll", "\"null\""},
        {"replace=", "string", "\n\"a", "\"\"\"a\""},
        {"hive", "string", "\"a\1\r\n\\", "\"a\\\1\\r\\n\\\\"},
        {"hive", "string", "\\N", "\\\\N"},
        {"hive", "string", NULL, "\\N"},
        {"hive", "binary", "abcd", "YWJjZA=="},
        {"hive", "boolean", "1", "true"},
        {"hive nulls=nan", "string", "nan", "n\\an"},
        {"hive nulls=", "string", "", "!equals the NULL marker"},
        {"hive field=-", "int", "-1", "!cannot occur in this type"},
        {"hive replace=\\", "string", "\n", "\\\\"},
        {"hive escape=", "string", "a\\b", "a\\b"},
        {"hive escape=", "string", "a\nb", "!ESCAPED BY"},
        {"hive escape=", "string", "\\N", "!equals the NULL marker"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        /* Twice over, as the first value of a file takes a path of its own. */
        const char *const *test = cases[i];
        g_autofree char *types = g_strjoin(" ", test[1], test[1], NULL);
        g_autoptr(Batch) batch = batch_of_types(types);
        batch_add_row(batch, (const char *[]){test[2], test[2]});
        g_autoptr(GError) error = NULL;
        g_autoptr(GString) file = text_of(batch, test[0], &error);
        if (test[3][0] == '!') {
            expect_error(error, ERROR_FATAL, test[3] + 1);
            continue;
        }
        assert_no_error(error);
        g_autofree char *wanted = g_strdup_printf("%s%c%s\n", test[3], style_of(test[0]).field_delimiter, test[3]);
        cr_expect_str_eq(file->str, wanted, "case %zu (%s) gave %s", i, test[0], file->str);
    }
}

Test(text, guards_what_readers_would_skip)
{
    static const char *const cases[][3] = {
        {"", "", "\"\"\n\"\"\n"},
        {"", BOM "a", "\"" BOM "a\"\n" BOM "a\n"},
        {"hive", BOM, "\\" BOM "\n" BOM "\n"},
        {"header null=c0", BOM, "c0\n" BOM "\n" BOM "\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Batch) batch = batch_of_types("string");
        batch_add_row(batch, &cases[i][1]);
        batch_add_row(batch, &cases[i][1]);
        g_autoptr(GString) file = text_of(batch, cases[i][0], NULL);
        cr_expect_str_eq(file->str, cases[i][2], "case %zu gave %s", i, file->str);
    }
}

Test(text, finds_a_delimiter_anywhere_in_values_of_any_size)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    g_autoptr(Batch) batch = batch_of_types("int string");
    g_autoptr(GString) wanted = g_string_new(NULL);
    for (int row = 0; row < 3000; row++) {
        const int size = g_rand_int_range(random, 0, row % 200 ? 70 : 400000);
        g_autofree char *value = g_strnfill((gsize)size, 'x');
        const char *quote = size > 0 && g_rand_boolean(random) ? "\"" : "";
        if (*quote)
            value[g_rand_int_range(random, 0, size)] = ",\r\n"[row % 3];
        const bool null = row % 7 == 0;
        batch_add_row(batch, (const char *[]){"1", null ? NULL : value});
        g_string_append_printf(wanted, null ? "1,null\n" : "1,%s%s%s\n", quote, value, quote);
    }
    g_autoptr(GString) file = text_of(batch, "", NULL);
    cr_expect(g_string_equal(file, wanted));
}

static const char *cell_of(GString *file, char delimiter)
{
    cr_assert_not_null(file);
    *strchr(file->str, delimiter) = '\0';
    return file->str;
}

Test(text, spells_a_long_value_as_it_spells_its_characters)
{
    static const char *const styles[] = {"quoting=all", "escape=\\ quoting=none", "hive", "hive replace=\\_"};
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    for (size_t i = 0; i < 60 * G_N_ELEMENTS(styles); i++) {
        g_autofree char *style = g_strconcat(styles[i % G_N_ELEMENTS(styles)], " field=|", NULL);
        const size_t quotes = i % G_N_ELEMENTS(styles) == 0;
        g_autoptr(GString) value = g_string_new(NULL);
        g_autoptr(GString) wanted = g_string_new(quotes ? "\"" : "");
        for (int pieces = g_rand_int_range(random, 1, i % 7 ? 12 : 300); pieces > 0; pieces--) {
            g_autofree char *piece = g_strnfill((gsize)g_rand_int_range(random, 1, 40), 'x');
            piece[g_rand_int_range(random, 0, (int)strlen(piece))] = "xx,\"\\\r\n"[g_rand_int_range(random, 0, 7)];
            g_autoptr(Batch) one = batch_of_types("string int");
            batch_add_row(one, (const char *[]){piece, "1"});
            g_autoptr(GString) file = text_of(one, style, NULL);
            const char *cell = cell_of(file, '|');
            g_string_append(value, piece);
            g_string_append_len(wanted, cell + quotes, (gssize)(strlen(cell) - 2 * quotes));
        }
        g_string_append(wanted, quotes ? "\"" : "");
        g_autoptr(Batch) batch = batch_of_types("string int");
        batch_add_row(batch, (const char *[]){value->str, "1"});
        g_autoptr(GString) file = text_of(batch, style, NULL);
        cr_expect_str_eq(cell_of(file, '|'), wanted->str, "case %zu", i);
    }
}

Test(text, places_nulls_however_many_there_are)
{
    static const int null_percents[] = {3, 40, 60, 97, 100};
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    for (size_t i = 0; i < G_N_ELEMENTS(null_percents); i++) {
        g_autoptr(Batch) batch = batch_of_types("int string bigint");
        g_autoptr(GString) wanted = g_string_new(NULL);
        for (int row = 0; row < 1001; row++) {
            g_autofree char *number = g_strdup_printf("%d", row);
            const char *values[3];
            for (size_t column = 0; column < 3; column++) {
                values[column] = g_rand_int_range(random, 0, 100) < null_percents[i] ? NULL : number;
                g_string_append_printf(wanted, "%s%c", values[column] ? number : "null", ",,\n"[column]);
            }
            batch_add_row(batch, values);
        }
        g_autoptr(GString) file = text_of(batch, "", NULL);
        cr_expect(g_string_equal(file, wanted), "%d%% NULL", null_percents[i]);
    }
}

Test(text, refuses_styles_that_could_not_be_read_back)
{
    static const char *const cases[][2] = {
        {"field=\n", "field-delimiter and line-delimiter"},
        {"escape=,", "field-delimiter and escape"},
        {"field=\xa7", "ASCII"},
        {"escape=\r", "line break"},
        {"quoting=all enclose=", "needs a quote"},
        {"null=a,b", "null-string holds"},
        {"escape=\\ null=a\\", "ends in the escape"},
        {"replace=,", "replace-delimiters"},
        {"hive line=;", "line breaks"},
        {"hive enclose='", "quotes"},

        {"hive null=x", "one NULL marker"},
        {"hive field=n", "escaped 'n'"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const TextStyle style = style_of(cases[i][0]);
        g_autoptr(GError) error = NULL;
        cr_expect_not(text_style_check(&style, &error));
        expect_error(error, ERROR_FATAL, cases[i][1]);
    }
}
