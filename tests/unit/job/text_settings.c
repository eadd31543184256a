#include "tests/unit/job/loading.h"

TestSuite(text_settings, .init = enter_scratch_folder, .fini = leave_scratch_folder);

static TextStyle style_at_site(const char *default_keys, const char *keys)
{
    g_autofree char *site = g_strdup_printf("defaults: {text: {%s}}", default_keys);
    g_autofree char *text = g_strdup_printf(JOB "text: {%s}\n", keys);
    g_autoptr(Job) job = load_job_at_site(site, text);
    TextStyle style = text_style_default(false);
    job_apply_text_settings(job, &style);
    return style;
}

Test(text_settings, reads_characters_as_people_type_them)
{
    static const struct {
        const char *written;
        char character;
    } cases[] = {
        {"\"\\t\"", '\t'},  {"'\\t'", '\t'},  {"\\t", '\t'},       {"tab", '\t'},    {"TAB", '\t'},    {"'\t'", '\t'},
        {"\\001", 1},       {"'\\001'", 1},   {"\"\\001\"", 1},    {"\\x01", 1},     {"\"\\x01\"", 1}, {"\\u0001", 1},
        {"\"\\u0001\"", 1}, {"\\0x1f", 0x1f}, {"\"\\011\"", '\t'}, {"\\174", '|'},   {"'|'", '|'},     {";", ';'},
        {"' '", ' '},       {"space", ' '},   {"'~'", '~'},        {"'\\\\'", '\\'}, {"$", '$'},       {"'7'", '7'},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *keys = g_strconcat("field-delimiter: ", cases[i].written, NULL);
        cr_expect_eq(style_at_site("", keys).field_delimiter, cases[i].character, "%s", keys);
    }
}

Test(text_settings, enclose_escape_and_quoting_follow_each_other)
{
    static const struct {
        const char *defaults, *keys;
        char enclose, escape;
        Quoting quoting;
    } cases[] = {
        {"", "", '"', 0, QUOTING_MINIMAL},
        {"", "escape: \\", 0, '\\', QUOTING_NONE},
        {"", "escape: none", '"', 0, QUOTING_MINIMAL},
        {"", "escape: \\, enclose: \"'\"", '\'', '\\', QUOTING_MINIMAL},
        {"", "escape: \\, quoting: all", '"', '\\', QUOTING_ALL},
        {"", "quoting: none", 0, 0, QUOTING_NONE},
        {"", "enclose: none", 0, 0, QUOTING_NONE},
        {"", "enclose: ''", 0, 0, QUOTING_NONE},
        {"", "enclose: false", 0, 0, QUOTING_NONE},
        {"", "enclose: '\\000'", 0, 0, QUOTING_NONE},
        {"escape: \\", "escape: off", '"', 0, QUOTING_MINIMAL},
        {"quoting: all", "enclose: none", 0, 0, QUOTING_NONE},
        {"quoting: all", "enclose: '*'", '*', 0, QUOTING_ALL},
        {"quoting: none", "enclose: '*'", '*', 0, QUOTING_MINIMAL},
        {"enclose: none", "quoting: all", '"', 0, QUOTING_ALL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const TextStyle style = style_at_site(cases[i].defaults, cases[i].keys);
        cr_expect(style.enclose == cases[i].enclose && style.escape == cases[i].escape &&
                      style.quoting == cases[i].quoting,
                  "{%s} over {%s}", cases[i].keys, cases[i].defaults);
    }
}

Test(text_settings, markers_are_taken_as_written)
{
    static const char *const cases[][2] = {{"null", "null"}, {"NULL", "NULL"}, {"''", ""},
                                           {"'\\N'", "\\N"}, {"~", "~"},       {"0.0", "0.0"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *keys = g_strdup_printf("null-string: %s, null-non-string: NaN", cases[i][0]);
        const TextStyle style = style_at_site("null-string: other", keys);
        cr_expect_str_eq(style.null_string, cases[i][1]);
        cr_expect_str_eq(style.null_non_string, "NaN");
        cr_expect_not(style.replace_delimiters);
    }
}

Test(text_settings, the_replacement_may_be_empty)
{
    const TextStyle dropped = style_at_site("", "replace-delimiters: '', line-delimiter: '\\002', header: yes");
    cr_expect(dropped.replace_delimiters && !*dropped.replacement && dropped.line_delimiter == 2 && dropped.header);
    const TextStyle spaced = style_at_site("", "replace-delimiters: ' '");
    cr_expect_str_eq(spaced.replacement, " ");
}
