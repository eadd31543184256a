/* What comes before the rows: a byte order mark, a header, and the number of columns. */
#include "formats/text/reader_private.h"

#define TILE_TOKENS 1024
#define MIN_TILE_ROWS 8
#define MAX_NAME_SIZE 4096

static void text_reader_destroy(Reader *reader)
{
    TextReader *self = (TextReader *)reader;
    input_free(self->input);
    schema_unref(self->schema);
    g_free(self->tokens);
    g_free(self->lines);
    g_free(self);
}

static bool is_packed(const char *start, size_t size)
{
    static const char *const marks[] = {"\x1f\x8b", "PK\3\4", "\x28\xb5\x2f\xfd", "BZh91AY", "\xd0\xcf\x11\xe0"};
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        if (size >= strlen(marks[i]) && memcmp(start, marks[i], strlen(marks[i])) == 0)
            return true;
    return false;
}

static bool skip_byte_order_mark(TextReader *self, GError **error)
{
    if (!text_move_window(self, 3, error))
        return false;
    const size_t size = (size_t)(self->scanner.end - self->window);
    const char *at = self->window;
    const bool lacks_mark = !self->is_ours && size >= 6 && !at[0] != !at[1] &&
                            ((!at[0] && !at[2] && !at[4] && at[3]) || (!at[1] && !at[3] && !at[5] && at[2]));
    if (lacks_mark || (size >= 2 && (memcmp(at, "\xff\xfe", 2) == 0 || memcmp(at, "\xfe\xff", 2) == 0)))
        return fail(error, ERROR_FATAL, "line 1: the file is in UTF-16\nhint: save it as UTF-8");
    if (!self->is_ours && is_packed(at, size))
        return fail(error, ERROR_FATAL,
                    "it is compressed or a spreadsheet, not text\n"
                    "hint: end its name with .gz, .zst or .bz2 if it is one of those; else save it as CSV");
    if (size >= 3 && memcmp(self->window, "\xef\xbb\xbf", 3) == 0)
        self->scanner.at += 3;
    return text_move_window(self, 0, error);
}

/* Brings the whole first record into the window, and leaves the scanner before it. */
static bool measure_first_record(TextReader *self, Scan *out_scan, GError **error)
{
    do {
        Scanner trial = self->scanner;
        *out_scan = scanner_next(&trial, NULL, 0);
    } while (out_scan->outcome == SCAN_MORE && text_widen_window(self, error));
    if (out_scan->outcome == SCAN_MORE)
        return false;

    const char *cr = memchr(self->window, '\r', (size_t)(self->scanner.end - self->window));
    const bool has_only_cr = self->style.line_delimiter == '\n' && self->style.field_delimiter != '\r' && cr &&
                             !memchr(self->window, '\n', (size_t)(self->scanner.end - self->window));
    if (has_only_cr && !self->is_ours)
        return fail(error, ERROR_FATAL, "line 1: lines end in CR alone\nhint: save the file with LF or CRLF");
    if (out_scan->field_count > TEXT_MAX_COLUMNS && !self->is_ours)
        return fail(error, ERROR_FATAL, "line 1 has more than %d fields\nhint: check the line delimiter",
                    TEXT_MAX_COLUMNS);
    return text_check_scan(self, *out_scan, error);
}

/* `header` is NULL if there is none. A name that is empty or taken gets the column's position. */
static bool name_columns(TextReader *self, Token *header, size_t count, GError **error)
{
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < count; i++) {
        g_autoptr(GString) name = g_string_new(NULL);
        if (header) {
            scanner_unescape(&self->scanner, &header[i]);
            g_string_append_len(name, header[i].text, header[i].size);
        }
        if (!g_utf8_validate_len(name->str, name->len, NULL))
            return fail(error, ERROR_FATAL,
                        "line 1, field %zu: the name is not UTF-8\nhint: convert the file, for example with iconv",
                        i + 1);
        while (name->len == 0 || g_hash_table_contains(taken, name->str))
            g_string_append_printf(name, "_c%zu", i);
        g_hash_table_add(taken, schema_add(self->schema, name->str, (Type){.id = TYPE_STRING}, "string")->name);
    }
    return true;
}

static bool read_first_record(TextReader *self, GError **error)
{
    Scan scan;
    if (!measure_first_record(self, &scan, error))
        return false;
    if (scan.outcome == SCAN_END)
        return !self->is_ours || fail(error, ERROR_FATAL, "line 1: the header is missing, so the file has been cut");
    if (self->is_ours && !text_check_field_count(self, scan.field_count, error))
        return false;
    g_autofree Token *header = self->style.header ? g_new(Token, scan.field_count) : NULL;
    if (header)
        self->line += scanner_next(&self->scanner, header, scan.field_count).line_count;
    return self->is_ours || name_columns(self, header, scan.field_count, error);
}

/* The first record tells how many columns there were when the file was written. */
static bool drop_later_columns(TextReader *self, GError **error)
{
    Scan scan;
    if (!measure_first_record(self, &scan, error))
        return false;
    if (scan.outcome == SCAN_END || scan.field_count >= self->schema->count)
        return true;
    g_autoptr(Schema) all = self->schema;
    self->schema = schema_new();
    for (size_t i = 0; i < scan.field_count; i++)
        schema_add_copy(self->schema, &all->fields[i]);
    return true;
}

/* Passes over the next record, or over the next that is not blank, and gives its fields, cut to a name's size. */
static GStrv take_record(TextReader *self, bool skips_blanks, GError **error)
{
    for (;;) {
        Scan scan;
        if (!measure_first_record(self, &scan, error))
            return NULL;
        g_autofree Token *tokens = g_new(Token, scan.field_count + 1);
        self->line += scanner_next(&self->scanner, tokens, scan.field_count).line_count;
        if (skips_blanks && scan.field_count == 1 && tokens->size == 0 && !tokens->quoted)
            continue;
        GStrv fields = g_new0(char *, scan.field_count + 1);
        for (size_t i = 0; i < scan.field_count; i++) {
            scanner_unescape(&self->scanner, &tokens[i]);
            fields[i] = g_strndup(tokens[i].text, MIN(tokens[i].size, MAX_NAME_SIZE));
        }
        return fields;
    }
}

static bool skip_foreign_header(TextReader *self, GError **error)
{
    g_auto(GStrv) fields = take_record(self, !self->foreign.header_may_be_blank, error);
    return fields != NULL;
}

static bool read_head(TextReader *self, const ReaderOptions *options, GError **error)
{
    if (options->part.start > 0)
        return text_move_window(self, 0, error) && (!options->may_lack_columns || drop_later_columns(self, error));
    if (!skip_byte_order_mark(self, error))
        return false;
    if (self->foreign.is_foreign && self->style.header && !skip_foreign_header(self, error))
        return false;
    if (options->may_lack_columns && !drop_later_columns(self, error))
        return false;
    return self->foreign.is_foreign || (self->is_ours && !self->style.header) || read_first_record(self, error);
}

static TextReader *text_reader_new(Source *source, const ReaderOptions *options)
{
    static const ReaderDriver driver = {.read = text_read, .destroy = text_reader_destroy};
    TextReader *self = g_new(TextReader, 1);
    *self = (TextReader){
        .base.driver = &driver,
        .input = input_new(source, options->text_codec),
        .style = options->text,
        .schema = options->schema ? schema_ref(options->schema) : schema_new(),
        .is_ours = options->schema && !options->foreign.is_foreign,
        .may_be_escaped = options->may_be_escaped,
        .foreign = options->foreign,
        .line = options->part.lines_before + 1,
    };
    if (options->part.end)
        input_narrow(self->input, options->part.start, options->part.end);
    scanner_init(&self->scanner, &self->style);
    return self;
}

Reader *text_open_reader(Source *source, const ReaderOptions *options, Schema **out_schema, GError **error)
{
    TextReader *self = text_reader_new(source, options);
    g_autoptr(Reader) reader = &self->base;
    if (!text_style_check(&self->style, error) || !read_head(self, options, error))
        return NULL;
    self->tile_rows = MAX(TILE_TOKENS / MAX(self->schema->count, 1), MIN_TILE_ROWS);
    self->tokens = g_new(Token, self->tile_rows * self->schema->count);
    *out_schema = schema_ref(self->schema);
    return g_steal_pointer(&reader);
}

GStrv text_first_record(Source *source, const TextStyle *style, Codec codec, GError **error)
{
    TextReader *self = text_reader_new(source, &(ReaderOptions){.text = *style, .text_codec = codec});
    g_autoptr(Reader) reader = &self->base;
    input_sip(self->input);
    return text_style_check(style, error) && skip_byte_order_mark(self, error) ? take_record(self, true, error) : NULL;
}
