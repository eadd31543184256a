#include "formats/digest.h"

#include "tests/unit/rows.h"

#include <criterion/criterion.h>

/* Rows are separated by ";" and values by ","; "-" is NULL. */
static Digest *digest_of(const char *types, const char *rows, const TextStyle *style)
{
    g_autoptr(Batch) batch = batch_of_types(types);
    g_auto(GStrv) lines = g_strsplit(rows, ";", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) texts = g_strsplit(*line, ",", -1);
        const char *values[4] = {0};
        for (size_t i = 0; texts[i]; i++)
            values[i] = g_str_equal(texts[i], "-") ? NULL : texts[i];
        batch_add_row(batch, values);
    }
    Digest *digest = digest_new(batch->schema->count, style);
    digest_add(digest, batch);
    return digest;
}

Test(digest, sees_every_change_but_that_of_order)
{
    static const struct {
        const char *types, *a, *b;
        bool same_column, same_rows;
    } cases[] = {
        {"int string", "1,a;2,b;-,-", "-,-;2,b;1,a", true, true},
        {"int string", "1,a;2,b", "2,a;1,b", true, false},
        {"int int", "1,2", "2,1", false, false},
        {"int", "1;4", "2;3", false, false},
        {"int", "1;1;3", "2;2;3", false, false},
        {"int", "0", "-", false, false},
        {"string int", ",1", "-,1", false, false},
        {"string", "ab;c", "a;bc", false, false},
        {"double", "0", "-0", false, false},
        {"decimal(38,0)", "1", "18446744073709551617", false, false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Digest) a = digest_of(cases[i].types, cases[i].a, NULL);
        g_autoptr(Digest) b = digest_of(cases[i].types, cases[i].b, NULL);
        cr_expect_eq(a->columns[0].values == b->columns[0].values, cases[i].same_column, "case %zu", i);
        cr_expect_eq(a->rows == b->rows, cases[i].same_rows, "case %zu", i);
    }
}

Test(digest, parts_add_up_to_the_whole)
{
    g_autoptr(GString) rows = g_string_new("-,x");
    g_autoptr(Digest) sum = digest_of("int string", rows->str, NULL);
    for (int i = 0; i < 200; i++) {
        g_autofree char *row = g_strdup_printf("%d,v%d", i, i % 7);
        g_autoptr(Digest) part = digest_of("int string", row, NULL);
        digest_merge(sum, part);
        g_string_append_printf(rows, ";%s", row);
    }
    g_autoptr(Digest) whole = digest_of("int string", rows->str, NULL);
    cr_expect(sum->row_count == 201 && sum->rows == whole->rows && sum->columns[0].nulls == 1);
    cr_expect_arr_eq(sum->columns, whole->columns, 2 * sizeof(ColumnDigest));
}

Test(digest, replaces_delimiters_in_strings_only)
{
    const TextStyle style = {
        .field_delimiter = '|', .line_delimiter = '\n', .replace_delimiters = true, .replacement = "__"};
    g_autoptr(Digest) source = digest_of("string binary", "|a\r\nb,|;c,\n", &style);
    g_autoptr(Digest) target = digest_of("string binary", "__a____b,|;c,\n", NULL);
    cr_expect_eq(source->rows, target->rows);
}

/* Only whole tiles go through vector instructions. */
Test(digest, is_the_same_for_one_batch_as_row_by_row)
{
    g_autoptr(Batch) all = batch_of_types("bigint string double");
    g_autoptr(Batch) one = batch_of_types("bigint string double");
    g_autoptr(Digest) whole = digest_new(3, NULL);
    g_autoptr(Digest) by_row = digest_new(3, NULL);
    for (unsigned i = 0; i < 200; i++) {
        g_autofree char *text = g_strdup_printf("%u", i * 7919);
        const char *values[] = {i % 3 ? text : NULL, i % 7 ? text : NULL, text};
        batch_add_row(all, values);
        batch_reset(one);
        batch_add_row(one, values);
        digest_add(by_row, one);
    }
    digest_add(whole, all);
    cr_expect_eq(whole->columns[0].nulls, 67);
    cr_expect_eq(whole->rows, by_row->rows);
    cr_expect_arr_eq(whole->columns, by_row->columns, 3 * sizeof(ColumnDigest));
}
