/* Rows are read a tile at a time: first the records are cut into tokens, then each column parses its own.
 * In a file of ours, what the writer never does is taken for damage. */
#include "formats/text/cuts.h"
#include "formats/text/reader_private.h"
#include "formats/value/parse.h"

#include <inttypes.h>

#define LONG_RECORD_SIZE ((size_t)8 << 20)
#define MAX_RECORD_SIZE ((size_t)2 << 30)

static size_t bytes_scanned(const TextReader *self)
{
    return (size_t)(self->scanner.at - self->window);
}

static uint64_t position(const TextReader *self)
{
    return self->window_offset + bytes_scanned(self);
}

bool text_move_window(TextReader *self, size_t size, GError **error)
{
    input_skip(self->input, bytes_scanned(self));
    Window window;
    if (!input_peek(self->input, size, &window, error)) {
        g_prefix_error(error, "line %" PRIu64 ": ", self->line);
        return false;
    }
    scanner_start(&self->scanner, window);
    self->window = window.data;
    self->window_offset = input_offset(self->input);
    return true;
}

/* A record this long is more often a mistake than data, so its end is found before it is held. */
static bool take_in_long_record(TextReader *self, GError **error)
{
    const uint64_t start = position(self);
    Input *scout = text_move_window(self, 0, error) ? input_scout(self->input, error) : NULL;
    const size_t max_fields = MAX(self->schema->count, TEXT_MAX_COLUMNS);
    Scan scan;
    if (!scout || !text_pass_record(scout, &self->scanner, MAX_RECORD_SIZE, max_fields, &scan, error))
        return false;
    if (scan.outcome == SCAN_MORE && scan.field_count >= max_fields)
        return fail(error, ERROR_FATAL, "line %" PRIu64 " has more than %zu fields\nhint: check the line delimiter",
                    self->line, max_fields);
    if (scan.outcome == SCAN_MORE)
        return fail(error, ERROR_FATAL,
                    "line %" PRIu64 ": the record is longer than 2 GB\n"
                    "hint: look for a quote that is not closed, and check the line delimiter",
                    self->line);
    const size_t size = MAX(input_offset(scout) - start, (size_t)(self->scanner.end - self->scanner.at));
    return text_check_scan(self, scan, error) && text_move_window(self, size + 1, error);
}

/* The record is scanned anew each time, so the window grows by a share of its size. */
bool text_widen_window(TextReader *self, GError **error)
{
    const size_t size = (size_t)(self->scanner.end - self->scanner.at);
    return size < LONG_RECORD_SIZE ? text_move_window(self, size + size / 4 + 1, error)
                                   : take_in_long_record(self, error);
}

bool text_check_scan(const TextReader *self, Scan scan, GError **error)
{
    static const char *const faults[] = {
        [SCAN_UNENDED] = "the file ends without a line delimiter, so it has been cut",
        [SCAN_OPEN_QUOTE] = "a quote is never closed\nhint: the file is cut, or was written without quoting",
        [SCAN_OPEN_ESCAPE] = "the file ends in the escape character\nhint: it is cut, or was written without escapes",
        [SCAN_TEXT_AFTER_QUOTE] = "text follows the closing quote\nhint: the file has another delimiter or escape",
    };
    if (!faults[scan.outcome] || (scan.outcome == SCAN_UNENDED && !self->is_ours))
        return true;
    return fail(error, ERROR_FATAL, "line %" PRIu64 ", field %zu: %s", self->line,
                scan.field_count + (scan.outcome != SCAN_UNENDED), faults[scan.outcome]);
}

bool text_check_field_count(const TextReader *self, size_t count, GError **error)
{
    const size_t wanted = self->schema->count;
    const char *rule = self->is_ours ? "the schema has" : self->foreign.is_foreign ? "should have" : "the first has";
    return count == wanted || fail(error, ERROR_FATAL,
                                   "line %" PRIu64 " has %zu field%s, but %s %zu\n"
                                   "hint: the file is damaged, or was written with another delimiter, quote or escape",
                                   self->line, count, count == 1 ? "" : "s", rule, wanted);
}

static bool check_not_empty(const TextReader *self, const Token *tokens, GError **error)
{
    const size_t width = self->schema->count;
    if (!self->foreign.doubts_empty_rows || width == 1)
        return true;
    for (size_t i = 0; i < width; i++)
        if (tokens[i].size > 0 || tokens[i].quoted)
            return true;
    return fail(error, ERROR_FATAL,
                "line %" PRIu64
                " has nothing but delimiters\nhint: remove it; or, if it is a row, set text.null-string",
                self->line);
}

static bool is_all_spaces(const Token *token)
{
    for (size_t i = 0; i < token->size; i++)
        if (token->text[i] != ' ' && token->text[i] != '\t')
            return false;
    return true;
}

/* With one column, our writer leaves a line blank for an empty marker, and for an empty value that it cannot quote. */
static bool may_be_padding(const TextReader *self, Scan scan, const Token *first)
{
    if (scan.field_count != 1 || first->quoted || self->is_ours)
        return false;
    if (first->size > 0)
        return self->schema->count > 1 && is_all_spaces(first);
    if (self->foreign.is_foreign)
        return self->schema->count > 1 || !self->foreign.keeps_blank_lines;
    return self->schema->count > 1 ||
           (self->scanner.quote != self->scanner.line_delimiter && self->style.null_string[0] != '\0');
}

/* Cuts up to `room` records that start before `stop`, and none only at the end of the file. */
static bool scan_tile(TextReader *self, uint64_t *lines, size_t room, uint64_t stop, size_t *out_count, GError **error)
{
    const size_t width = self->schema->count;
    size_t count = 0;
    while (count < room && (count == 0 || position(self) < stop)) {
        Token *tokens = self->tokens + count * width;
        if (G_UNLIKELY(self->blank_rows > 0)) {
            *tokens = (Token){.text = self->scanner.at};
            lines[count++] = self->line - self->blank_rows--;
            continue;
        }
        const Scanner before = self->scanner;
        Scan scan = scanner_next(&self->scanner, tokens, width);
        if (G_UNLIKELY(scan.outcome != SCAN_RECORD)) {
            if (scan.outcome == SCAN_END || (scan.outcome == SCAN_MORE && count > 0))
                break;
            if (!(scan.outcome == SCAN_MORE ? text_widen_window(self, error) : text_check_scan(self, scan, error)))
                return false;
            if (scan.outcome == SCAN_MORE)
                continue;
        }
        if (G_UNLIKELY(scan.field_count < width))
            scan.field_count = tokens_fill_row(tokens, scan.field_count, self->schema, &self->style, &self->foreign);
        if (may_be_padding(self, scan, tokens)) {
            self->held_blanks += width == 1;
            self->line++;
        } else if (G_UNLIKELY(self->held_blanks > 0)) {
            self->scanner = before;
            self->blank_rows = self->held_blanks;
            self->held_blanks = 0;
        } else if (text_check_field_count(self, scan.field_count, error) && check_not_empty(self, tokens, error)) {
            lines[count++] = self->line;
            self->line += scan.line_count;
        } else {
            return false;
        }
    }
    *out_count = count;
    return true;
}

/* Turns the batch's first reject, if it has one, into an error. */
static bool check_rejects(const TextReader *self, const Batch *batch, GError **error)
{
    if (batch->rejects->len == 0)
        return true;
    const Reject *reject = &g_array_index(batch->rejects, Reject, 0);
    const Field *field = &self->schema->fields[reject->column];
    g_autofree char *type = type_to_string(field->type);
    g_autofree char *cause = field->type.id == TYPE_STRING
                                 ? g_strdup("is not UTF-8\nhint: convert the file, for example with iconv")
                                 : g_strconcat("is not a value of type ", type, NULL);
    return fail(error, ERROR_FATAL, "line %" PRIu64 ", column '%s': '%s' %s", self->lines[reject->row], field->name,
                reject->value, cause);
}

static bool check_backslashes(const TextReader *self, uint64_t line, GError **error)
{
    const char *start = self->tokens->text, *end = self->scanner.at;
    for (const char *at = start; (at = memchr(at, '\\', (size_t)(end - at))) && ++at < end;) {
        if (!is_escaped_by_hive(*at))
            continue;
        for (; start < at; start++)
            line += *start == '\n';
        return fail(error, ERROR_FATAL, "line %" PRIu64 " has " MAYBE_ESCAPE_FAULT, line);
    }
    return true;
}

static bool parse_strip(TextReader *self, TokenStrip strip, Batch *batch, size_t column, GError **error)
{
    const char *doubt = NULL;
    const size_t parsed =
        self->foreign.is_foreign
            ? tokens_parse_foreign(strip, &self->scanner, &self->style, &self->foreign, batch, column, &doubt)
            : tokens_parse(strip, &self->scanner, &self->style, &batch->columns[column], batch->row_count);
    if (parsed == strip.count)
        return true;
    const Token *bad = &strip.tokens[parsed * strip.stride];
    batch_reject(batch, column, batch->row_count + parsed, bad->text, bad->size);
    if (!doubt)
        return check_rejects(self, batch, error);
    return fail(error, ERROR_FATAL, "line %" PRIu64 ", column '%s': %s", self->lines[batch->row_count + parsed],
                self->schema->fields[column].name, doubt);
}

static bool parse_tile(TextReader *self, Batch *batch, size_t count, GError **error)
{
    if (self->may_be_escaped && count > 0 && !check_backslashes(self, self->lines[batch->row_count], error))
        return false;
    const size_t width = self->schema->count;
    for (size_t i = 0; i < width; i++)
        if (!parse_strip(self, (TokenStrip){self->tokens + i, width, count}, batch, i, error))
            return false;
    batch->row_count += count;
    return true;
}

bool text_read(Reader *reader, Batch *batch, GError **error)
{
    TextReader *self = (TextReader *)reader;
    if (self->schema->count == 0)
        return true;
    if (!self->lines)
        self->lines = g_new(uint64_t, batch->row_capacity);
    const uint64_t stop = position(self) + BATCH_BYTES;
    size_t count;
    do {
        const size_t room = MIN(self->tile_rows, batch->row_capacity - batch->row_count);
        if (!scan_tile(self, self->lines + batch->row_count, room, stop, &count, error) ||
            !parse_tile(self, batch, count, error))
            return false;
    } while (count > 0 && position(self) < stop);

    for (size_t i = 0; i < self->schema->count; i++) {
        if (batch->columns[i].type.id == TYPE_STRING)
            batch_reject_invalid_utf8(batch, i);
    }
    return self->foreign.is_foreign || check_rejects(self, batch, error);
}

uint64_t text_reader_line(const Reader *reader, size_t row)
{
    return ((const TextReader *)reader)->lines[row];
}
