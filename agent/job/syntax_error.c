#include "agent/job/syntax_error.h"

/* libyaml says what it expected; what the line looks like says what the writer did. The first match wins. */
static const struct {
    const char *pattern;
    const char *hint;
} habits[] = {
    {"^```", "remove the Markdown fence lines"},
    {"^ *\t", "indent with spaces, not tabs"},
    {"\xc2\xa0", "the line has a no-break space; type a plain one"},
    {"\xe2\x80[\x98\x99\x9c\x9d]", "the line has typographic quotes; type straight ones"},
    {"[[{].*\\$\\{", "inside [ ] or { }, put quotes around a value that has ${NAME}"},
    {"\".*\\\\", "a backslash starts an escape in double quotes; use single quotes"},
    {":\\s+[-,*&%@`|>!?\"']\\s*$", "put the character in quotes, such as ',' or '\"'"},
    {":\\s+[*&%@`\"'[]|: .*: ", "put the whole value in quotes, or on the lines after 'key: |'"},
    {"^\\s*[\\w-]+(:\\S|\\s*=)", "write 'key: value', with a colon and a space"},
};

static const char *hint_for_line(char **lines, size_t index)
{
    for (size_t i = 0; index < g_strv_length(lines) && i < G_N_ELEMENTS(habits); i++) {
        g_autofree char *start = g_strndup(lines[index], 500);
        if (g_regex_match_simple(habits[i].pattern, start, G_REGEX_RAW, 0))
            return habits[i].hint;
    }
    return NULL;
}

void syntax_error_report(const yaml_parser_t *parser, const char *file, GBytes *content, Problems *problems)
{
    size_t size = 0;
    const char *bytes = g_bytes_get_data(content, &size);
    Node place = {.file = file, .line = 1};
    if (parser->error == YAML_READER_ERROR) {
        for (size_t i = 0; i < MIN(parser->problem_offset, size); i++)
            place.line += bytes[i] == '\n';
        problems_add(problems, &place, "this is not UTF-8 text: %s\nhint: save the file as plain text in UTF-8",
                     parser->problem);
        return;
    }

    /* An open quote or a key without a colon is noticed only later, so blame the line where it began. */
    const bool began_earlier =
        parser->error == YAML_SCANNER_ERROR && parser->context && !strstr(parser->problem, "tab character");
    size_t index = began_earlier ? parser->context_mark.line : parser->problem_mark.line;
    g_autofree char *text = g_strndup(bytes, size);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    const char *hint = hint_for_line(lines, index);
    /* A first key with no ": " reads as text, and it is the next key's colon that fails. */
    if (!hint && index > 0 && index < g_strv_length(lines) && !strstr(lines[index - 1], ": ")) {
        hint = hint_for_line(lines, index - 1);
        index -= hint != NULL;
    }
    place.line += index;
    problems_add(problems, &place, "invalid YAML: %s%s%s\nhint: %s", parser->problem, parser->context ? " " : "",
                 parser->context ? parser->context : "",
                 hint ? hint : "check this line and the one above: 'key: value', lined up with spaces, quotes closed");
}
