#include "formats/text/scanner.h"

#include "formats/value/words.h"

#define BLOCK_SIZE 64
G_STATIC_ASSERT(BLOCK_SIZE <= BUFFER_SLACK);

typedef char Lanes __attribute__((vector_size(16)));

void scanner_init(Scanner *self, const TextStyle *style)
{
    const bool quotes = style->quoting != QUOTING_NONE && style->enclose;
    const bool escapes = style->escape && !(quotes && style->escape == style->enclose);
    *self = (Scanner){
        .field_delimiter = style->field_delimiter,
        .line_delimiter = style->line_delimiter,
        .quote = quotes ? style->enclose : style->line_delimiter,
        .escape = escapes ? style->escape : style->line_delimiter,
        .for_hive = style->for_hive,
    };
}

/* One bit for each of eight bytes that are all ones or all zeros. */
static inline uint64_t gather_bits(const char *bytes)
{
    return (load_word(bytes) & UINT64_C(0x8040201008040201)) * EACH_BYTE(1) >> 56;
}

static inline uint64_t find_marks(const Scanner *self)
{
    uint64_t marks = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < BLOCK_SIZE; i += sizeof(Lanes)) {
        Lanes bytes;
        memcpy(&bytes, self->block + i, sizeof bytes);
        const Lanes hits = (bytes == self->field_delimiter) | (bytes == self->line_delimiter) | (bytes == self->quote) |
                           (bytes == self->escape);
        marks |= (gather_bits((const char *)&hits) | gather_bits((const char *)&hits + 8) << 8) << i;
    }
    return marks;
}

void scanner_start(Scanner *self, Window window)
{
    self->at = self->block = window.data;
    self->end = window.data + window.size;
    self->is_last = window.is_last;
    /* Stops every search, so that only a line delimiter needs a test for the end. */
    *self->end = self->line_delimiter;
    self->marks = find_marks(self);
}

G_ALWAYS_INLINE static inline char *next_mark(Scanner *self)
{
    while (!self->marks) {
        self->block += BLOCK_SIZE;
        self->marks = find_marks(self);
    }
    char *mark = self->block + __builtin_ctzll(self->marks);
    self->marks &= self->marks - 1;
    return mark;
}

/* Passes over the byte after the last mark, which must not be the end. */
G_ALWAYS_INLINE static inline void pass_literal(Scanner *self, char byte, Scan *scan)
{
    scan->line_count += byte == self->line_delimiter;
    if (byte == self->field_delimiter || byte == self->line_delimiter || byte == self->quote || byte == self->escape)
        next_mark(self);
}

/* Scans from after an opening quote. Returns the delimiter that ends the field, or NULL with the outcome set. */
G_ALWAYS_INLINE static inline char *scan_quoted(Scanner *self, Token *token, Scan *scan)
{
    char *mark;
    while ((mark = next_mark(self)) < self->end) {
        const bool has_next = mark + 1 < self->end;
        if (*mark == self->line_delimiter) {
            scan->line_count++;
        } else if (has_next && (*mark == self->escape || (*mark == self->quote && mark[1] == self->quote))) {
            token->escaped = true;
            pass_literal(self, mark[1], scan);
        } else if (*mark == self->quote) {
            token->size = (uint32_t)(mark - token->text);
            char *after = next_mark(self);
            const bool is_crlf = after == mark + 2 && mark[1] == '\r' && *after == '\n' && self->line_delimiter == '\n';
            if (is_crlf || (after == mark + 1 && (*after == self->field_delimiter || *after == self->line_delimiter)))
                return after;
            scan->outcome = SCAN_TEXT_AFTER_QUOTE;
            return NULL;
        }
    }
    scan->outcome = self->is_last ? SCAN_OPEN_QUOTE : SCAN_MORE;
    return NULL;
}

/* Scans a field whose first mark is not a field delimiter. Returns as scan_quoted does. */
G_ALWAYS_INLINE static inline char *scan_field(Scanner *self, char *mark, Token *token, Scan *scan)
{
    if (*mark != self->line_delimiter && *mark == self->quote && mark == token->text) {
        token->text++;
        token->quoted = true;
        return scan_quoted(self, token, scan);
    }
    const char *plain = token->text; /* From here on, no byte is escaped. */
    for (; *mark != self->field_delimiter && *mark != self->line_delimiter; mark = next_mark(self)) {
        /* Hive splits rows before it looks at escapes. */
        if (*mark != self->escape || (self->for_hive && (mark[1] == '\n' || mark[1] == '\r')))
            continue;
        if (mark + 1 == self->end) {
            scan->outcome = self->is_last ? SCAN_OPEN_ESCAPE : SCAN_MORE;
            return NULL;
        }
        token->escaped = true;
        pass_literal(self, mark[1], scan);
        plain = mark + 2;
    }
    const bool is_crlf = *mark == '\n' && self->line_delimiter == '\n' && mark > plain && mark[-1] == '\r';
    token->size = (uint32_t)(mark - token->text) - is_crlf;
    return mark;
}

Scan scanner_next(Scanner *self, Token *tokens, size_t room)
{
    if (self->at == self->end)
        return (Scan){.outcome = self->is_last ? SCAN_END : SCAN_MORE};
    /* A copy can stay in registers. */
    Scanner scanner = *self;
    Scan scan = {.outcome = SCAN_RECORD, .line_count = 1};
    char *start = scanner.at, *mark;
    do {
        mark = next_mark(&scanner);
        Token token = {.text = start, .size = (uint32_t)(mark - start)};
        if (*mark != scanner.field_delimiter) {
            mark = scan_field(&scanner, mark, &token, &scan);
            if (!mark)
                return scan;
        }
        if (G_LIKELY(scan.field_count < room))
            tokens[scan.field_count] = token;
        scan.field_count++;
        start = mark + 1;
    } while (*mark == scanner.field_delimiter);

    if (mark == scanner.end) {
        scan.outcome = scanner.is_last ? SCAN_UNENDED : SCAN_MORE;
        if (!scanner.is_last)
            return scan;
    }
    self->at = MIN(start, scanner.end);
    self->block = scanner.block;
    self->marks = scanner.marks;
    return scan;
}

void scanner_unescape(const Scanner *self, Token *token)
{
    const char quote = token->quoted ? self->quote : self->escape;
    const char *end = token->text + token->size;
    char *out = token->text;
    for (const char *at = token->text; at < end; at++) {
        char byte = *at;
        if ((byte == self->escape || byte == quote) && byte != self->line_delimiter && at + 1 < end) {
            byte = *++at;
            if (self->for_hive && (byte == 'n' || byte == 'r'))
                byte = "\r\n"[byte == 'n'];
        }
        *out++ = byte;
    }
    token->size = (uint32_t)(out - token->text);
}
