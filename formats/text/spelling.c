#include "formats/text/spelling.h"

#include "formats/text/specials.h"
#include "formats/value/print.h"

/* A multiple of 3, so that pieces of Base64 join without padding. */
#define PIECE_SIZE ((size_t)3 << 10)

/* From this size on, text is looked at by the block. */
#define LONG_TEXT 48

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    TRAIT_QUOTE = 1,   /* The value must be in quotes. */
    TRAIT_DOUBLE = 2,  /* Written twice, inside quotes. */
    TRAIT_ESCAPE = 4,  /* Written after the escape character. */
    TRAIT_REPLACE = 8, /* Gives way to the style's replacement. */
    TRAIT_REFUSE = 16, /* The style has no way to write it. */
    TRAIT_STRAY = 32,  /* A quote that Sqoop leaves as it is. */
};

static uint8_t separator_trait(const Spelling *self, char byte)
{
    const TextStyle *style = self->style;
    if (style->replace_delimiters && self->field->type.id == TYPE_STRING && text_style_replaces(style, byte))
        return TRAIT_REPLACE;
    const bool is_delimiter = byte == style->field_delimiter || byte == style->line_delimiter;
    if (!is_delimiter && (style->as_sqoop || byte == '\001'))
        return 0;
    if (self->quote)
        return TRAIT_QUOTE;
    return self->escape ? TRAIT_ESCAPE : TRAIT_REFUSE;
}

static const char *printed_characters(Type type, bool for_hive)
{
    switch (type.id) {
    case TYPE_BOOLEAN:
        return "truefals";
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        return "0123456789-.ENaInfity";
    case TYPE_BINARY:
        return for_hive ? "0123456789+/=" G_CSET_A_2_Z G_CSET_a_2_z : "0123456789abcdef ";
    default:
        return type_is_timestamp(type) ? "0123456789-.: " : "0123456789-.";
    }
}

static uint8_t traits_in_blocks(const Spelling *self, const char *text, size_t size)
{
    const Specials specials = specials_of(self->specials);
    Specials hits = {0};
    for (size_t at = 0; at < size; at += sizeof(Block)) {
        const Block block = block_at(text + MIN(at, size - sizeof block));
        for (size_t i = 0; i < SPECIAL_COUNT; i++)
            hits.each[i] |= block == specials.each[i];
    }
    uint8_t traits = 0;
    for (size_t i = 0; i < SPECIAL_COUNT; i++)
        traits |= first_hit(hits.each[i]) < sizeof(Block) ? self->traits[(uint8_t)self->specials[i]] : 0;
    return traits;
}

static uint8_t traits_in(const Spelling *self, const char *text, size_t size)
{
    if (size >= LONG_TEXT)
        return traits_in_blocks(self, text, size);
    uint8_t traits = 0;
    for (size_t i = 0; i < size; i++)
        traits |= self->traits[(uint8_t)text[i]];
    return traits;
}

static void spell_null(Spelling *self)
{
    const bool quoted = self->style->as_sqoop && self->style->quoting == QUOTING_ALL;
    char *out = mempcpy(self->null_text, &self->quote, quoted);
    for (const char *at = self->null_marker; *at; at++) {
        if (self->style->as_sqoop && *at == self->escape)
            *out++ = *at;
        *out++ = *at;
    }
    self->null_text_size = (size_t)((char *)mempcpy(out, &self->quote, quoted) - self->null_text);
}

void spelling_init(Spelling *self, const TextStyle *style, const Field *field)
{
    const TypeId type = field->type.id;
    const char quote = style->quoting == QUOTING_NONE ? '\0' : style->enclose;
    const char escape = style->escape == quote ? '\0' : style->escape;
    /* Hive takes escapes out of strings only. */
    const bool escapable = !style->for_hive || type == TYPE_STRING || type == TYPE_TIME;
    *self = (Spelling){
        .style = style,
        .field = field,
        .quote = quote,
        .escape = escapable ? escape : '\0',
        .specials = {style->field_delimiter, style->line_delimiter, '\r', '\n', quote ? quote : '\n',
                     escape ? escape : '\n', style->spares_delimiters ? '\001' : '\n'},
        .is_bare = style->as_sqoop || (type == TYPE_STRING ? style->bare_null_string : style->bare_null_non_string),
    };
    self->null_size = g_strlcpy(self->null_marker, type == TYPE_STRING ? style->null_string : style->null_non_string,
                                sizeof self->null_marker);
    spell_null(self);

    for (size_t i = 0; i < SPECIAL_COUNT; i++)
        self->traits[(uint8_t)self->specials[i]] = separator_trait(self, self->specials[i]);
    if (quote)
        self->traits[(uint8_t)quote] = escape                              ? TRAIT_ESCAPE
                                       : style->as_sqoop && !style->escape ? TRAIT_STRAY
                                                                           : TRAIT_DOUBLE;
    if (escape)
        self->traits[(uint8_t)escape] = escapable ? TRAIT_ESCAPE : TRAIT_REFUSE;

    const char *printed = printed_characters(field->type, style->for_hive);
    self->printing_may_clash = traits_in(self, printed, strlen(printed)) ||
                               (self->null_size > 0 && strspn(self->null_marker, printed) == self->null_size);
}

static bool refuse(const Spelling *self, const char *fault, const char *remedy, GError **error)
{
    return fail(error, ERROR_FATAL, "column '%s': a value %s\nhint: %s", self->field->source_name, fault, remedy);
}

static bool refuse_separator(const Spelling *self, GError **error)
{
    const char *remedy =
        "set 'escape' or 'quoting: minimal' under 'text', or 'replace-delimiters' to change such strings";
    if (self->style->for_hive && self->field->type.id == TYPE_STRING)
        remedy = "use a Hive table that is declared with ESCAPED BY, or set 'replace-delimiters' under 'text' to "
                 "change such strings";
    else if (self->style->for_hive)
        remedy = "use a Hive table whose delimiter and escape character cannot occur in this type";
    return refuse(self, "holds a delimiter or a line break, and would split its row", remedy, error);
}

/* Returns NULL at a byte that cannot be written. `traits` are those to act on. */
static inline char *put_bytes(const Spelling *self, char *out, const char *text, size_t size, uint8_t traits)
{
    for (size_t i = 0; out && i < size; i++) {
        const char byte = text[i];
        const uint8_t trait = self->traits[(uint8_t)byte] & traits;
        if (G_LIKELY(!trait)) {
            *out++ = byte;
        } else if (trait == TRAIT_REPLACE) {
            out = put_bytes(self, out, self->style->replacement, strlen(self->style->replacement), TRAIT_ESCAPE);
        } else if (trait == TRAIT_REFUSE) {
            return NULL;
        } else {
            *out++ = trait == TRAIT_DOUBLE ? byte : self->escape;
            /* Hive splits rows before it looks at escapes. */
            *out++ = self->style->for_hive && (byte == '\n' || byte == '\r') ? "rn"[byte == '\n'] : byte;
        }
    }
    return out;
}

/* The same, but copies the ordinary bytes of a long text by the block. */
static char *put_text(const Spelling *self, char *out, const char *text, size_t size, uint8_t traits)
{
    if (!traits)
        return mempcpy(out, text, size);
    size_t done = 0;
    if (size >= LONG_TEXT) {
        char sought[SPECIAL_COUNT];
        for (size_t i = 0; i < SPECIAL_COUNT; i++)
            sought[i] = self->traits[(uint8_t)self->specials[i]] & traits ? self->specials[i] : '\r';
        const Specials specials = specials_of(sought);
        while (out && done + sizeof(Block) <= size) {
            const Block block = block_at(text + done);
            const size_t ordinary = first_special(&specials, block);
            memcpy(out, &block, sizeof block);
            out += ordinary;
            done += ordinary;
            if (ordinary < sizeof block)
                out = put_bytes(self, out, text + done++, 1, traits);
        }
    }
    return put_bytes(self, out, text + done, size - done, traits);
}

static char *put_binary(const Spelling *self, char *out, const char *bytes, size_t size, bool more, uint8_t traits)
{
    char text[3 * PIECE_SIZE];
    char *start = traits ? text : out;
    char *end = self->style->for_hive ? print_base64(start, bytes, size) : print_hex(start, bytes, size);
    if (more && !self->style->for_hive)
        *end++ = ' ';
    return traits ? put_text(self, out, text, (size_t)(end - text), traits) : end;
}

/* DuckDB, for one, looks past spaces for an opening quote. */
static bool opens_with_quote(const Spelling *self, const char *text, size_t size)
{
    size_t i = 0;
    while (i < size && (text[i] == ' ' || self->traits[(uint8_t)text[i]] == TRAIT_REPLACE) && text[i] != self->quote)
        i++;
    return i < size && text[i] == self->quote;
}

/* The traits of the text that the value is written as. For binary it may overstate them. */
static uint8_t survey(const Spelling *self, const char *value, size_t size)
{
    if (self->field->type.id != TYPE_BINARY) {
        const uint8_t traits = traits_in(self, value, size);
        return traits & TRAIT_DOUBLE && opens_with_quote(self, value, size) ? traits | TRAIT_QUOTE : traits;
    }
    if (!self->printing_may_clash || size == 0)
        return 0;
    const char *printed = printed_characters(self->field->type, self->style->for_hive);
    const uint8_t traits = traits_in(self, printed, strlen(printed));
    return traits & TRAIT_DOUBLE ? traits | TRAIT_QUOTE : traits;
}

/* Returns where an escape character can go in the marker without changing what it reads as, or -1. */
static int harmless_escape_position(const Spelling *self)
{
    /* Letters that mean something else after an escape, to Hive or to MySQL's LOAD DATA. */
    const char *taken = self->style->for_hive ? "nr" : "0bnrtNZ";
    int found = -1;
    for (int i = 0; self->escape && i < (int)self->null_size; i++) {
        const char byte = self->null_marker[i];
        if (byte == self->escape)
            i++;
        else if (!strchr(taken, byte) && (byte & 0xc0) != 0x80)
            found = i;
    }
    return found;
}

/* Respells the end of `pending`, a value that came out the same as the NULL marker. */
static bool tell_from_null(const Spelling *self, Buffer *pending, GError **error)
{
    pending->size -= self->null_size;
    char *out = buffer_reserve(pending, 2 * self->null_size + 2);
    if (self->quote) {
        *out++ = self->quote;
        out = mempcpy(out, self->null_marker, self->null_size);
        *out++ = self->quote;
    } else {
        const int position = harmless_escape_position(self);
        if (position < 0)
            return refuse(self, "equals the NULL marker, and would be read as NULL",
                          self->style->for_hive
                              ? "use a Hive table with another NULL marker"
                              : "set 'quoting: minimal', or another 'null-string' and 'null-non-string', under 'text'",
                          error);
        out[position] = self->escape;
        out = mempcpy(out + position + 1, self->null_marker + position, self->null_size - (size_t)position);
    }
    buffer_end_at(pending, out);
    return true;
}

static bool write_value(const Spelling *self, const char *value, size_t size, bool quoted, TextOutput *output,
                        GError **error)
{
    uint8_t traits = survey(self, value, size);
    quoted |= traits & TRAIT_QUOTE || self->style->quoting == QUOTING_ALL;
    output->ambiguous += traits & TRAIT_STRAY && (quoted || *value == self->quote);
    traits &= ~(TRAIT_STRAY | (quoted ? TRAIT_QUOTE : TRAIT_DOUBLE));
    const size_t growth = traits & TRAIT_REPLACE ? 2 * TEXT_MARKER_SIZE : 2 * 3;

    Buffer *pending = &output->pending;
    buffer_append(pending, &self->quote, quoted);
    size_t written = 0;
    for (size_t done = 0; done < size; done += PIECE_SIZE) {
        /* What may yet turn out to be the marker has to stay at hand. */
        if (written > self->null_text_size && !output_flush_if_full(output, error))
            return false;
        const size_t piece = MIN(size - done, PIECE_SIZE);
        char *start = buffer_reserve(pending, piece * growth + 2);
        const char *end = self->field->type.id == TYPE_BINARY
                              ? put_binary(self, start, value + done, piece, done + piece < size, traits)
                              : put_text(self, start, value + done, piece, traits);
        if (!end)
            return refuse_separator(self, error);
        buffer_end_at(pending, end);
        written += (size_t)(end - start);
    }
    buffer_append(pending, &self->quote, quoted);
    written += quoted ? 2 : 0;
    if (written != self->null_text_size ||
        memcmp(pending->data + pending->size - written, self->null_text, written) != 0)
        return true;
    output->ambiguous += self->is_bare;
    return self->is_bare || tell_from_null(self, pending, error);
}

bool spelling_write(const Spelling *self, const char *value, size_t size, Placement placement, TextOutput *output,
                    GError **error)
{
    if (self->style->as_sqoop || (self->is_bare && size == 0 && self->null_size == 0))
        return write_value(self, value, size, false, output, error);
    /* Readers skip an empty line, and drop a byte order mark at the start of a file. */
    const bool blank_line = size == 0 && placement.alone_in_row;
    const bool has_mark = placement.first_in_file && self->field->type.id == TYPE_STRING && size >= 3 &&
                          memcmp(value, BYTE_ORDER_MARK, 3) == 0;
    if (has_mark && !self->quote) {
        if (!self->escape)
            return refuse(self, "would begin the file with a byte order mark, which readers drop",
                          "put another column first, or use a style with an escape character", error);
        buffer_append(&output->pending, &self->escape, 1);
    }
    return write_value(self, value, size, self->quote && (blank_line || has_mark), output, error);
}
