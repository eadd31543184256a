/* A line delimiter that is not escaped either ends a record or lies between quotes. Both readings are followed from
 * there, until one breaks the scanner's grammar or both end a record at the same place. */
#include "formats/text/cuts.h"

typedef enum { AT_RECORD, AT_FIELD, BARE, BARE_ESCAPE, QUOTED, QUOTED_ESCAPE, CLOSED, CLOSED_CR, BROKEN } State;

typedef struct {
    State state;
    uint64_t first_record; /* Where one starts; 0 until then. */
} Reading;

static State after_bare(const Scanner *rules, char byte)
{
    return byte == rules->line_delimiter    ? AT_RECORD
           : byte == rules->field_delimiter ? AT_FIELD
           : byte == rules->escape          ? BARE_ESCAPE
                                            : BARE;
}

static State after(const Scanner *rules, State state, char byte)
{
    const bool ends_line = byte == rules->line_delimiter;
    switch (state) {
    case AT_RECORD:
    case AT_FIELD:
        return byte == rules->quote && !ends_line ? QUOTED : after_bare(rules, byte);
    case BARE:
        return after_bare(rules, byte);
    case BARE_ESCAPE:
        return rules->for_hive && ends_line ? AT_RECORD : BARE;
    case QUOTED:
        return byte == rules->quote ? CLOSED : byte == rules->escape && !ends_line ? QUOTED_ESCAPE : QUOTED;
    case QUOTED_ESCAPE:
        return QUOTED;
    case CLOSED:
        if (ends_line || byte == rules->field_delimiter)
            return after_bare(rules, byte);
        return byte == rules->quote ? QUOTED : byte == '\r' && rules->line_delimiter == '\n' ? CLOSED_CR : BROKEN;
    case CLOSED_CR:
        return ends_line ? AT_RECORD : BROKEN;
    default:
        return BROKEN;
    }
}

/* Whether the line delimiter at `at` is surely not escaped. The byte before it must be readable. */
static bool is_plain(const Scanner *rules, const char *at)
{
    return rules->for_hive || rules->escape == rules->line_delimiter || at[-1] != rules->escape;
}

/* Moves past the first such delimiter, or to the end. */
static bool skip_to_line(Input *input, const Scanner *rules, GError **error)
{
    for (Window window; input_peek(input, 2, &window, error); input_skip(input, window.size - 1)) {
        const char *end = window.data + window.size, *at = window.data + 1;
        while (at < end && (*at != rules->line_delimiter || !is_plain(rules, at)))
            at++;
        if (at < end || window.is_last) {
            input_skip(input, at < end ? (size_t)(at + 1 - window.data) : window.size);
            return true;
        }
    }
    return false;
}

/* Whole lines with no quote in them leave both readings as they were. */
static size_t count_idle_bytes(const Scanner *rules, const char *data, size_t size)
{
    const char *quote = memchr(data, rules->quote, size);
    const char *last = memrchr(data, rules->line_delimiter, quote ? (size_t)(quote - data) : size);
    return last && last > data && is_plain(rules, last) ? (size_t)(last + 1 - data) : 0;
}

/* Returns the cut, or 0 if it is still open. */
static uint64_t follow(const Scanner *rules, Window window, uint64_t offset, Reading *outside, Reading *inside)
{
    for (size_t i = 0; i < window.size; i++) {
        if (outside->state == AT_RECORD && inside->state == QUOTED)
            i += count_idle_bytes(rules, window.data + i, window.size - i);
        if (i == window.size)
            break;
        outside->state = after(rules, outside->state, window.data[i]);
        inside->state = after(rules, inside->state, window.data[i]);
        if (inside->state == BROKEN)
            return outside->first_record;
        if (inside->state == AT_RECORD && !inside->first_record)
            inside->first_record = offset + i + 1;
        if (inside->state == AT_RECORD && outside->state == AT_RECORD)
            return offset + i + 1;
        if (outside->state == BROKEN && inside->first_record)
            return inside->first_record;
    }
    return 0;
}

bool text_find_cut(Source *source, const TextStyle *style, uint64_t near, uint64_t limit, uint64_t *out_cut,
                   GError **error)
{
    Scanner rules;
    scanner_init(&rules, style);
    g_autoptr(Input) input = input_new(source, CODEC_NONE);
    input_narrow(input, near, limit);
    input_sip(input);
    if (!skip_to_line(input, &rules, error))
        return false;
    Reading outside = {AT_RECORD, near + input_offset(input)}, inside = {QUOTED, 0};
    *out_cut = rules.quote == rules.line_delimiter ? outside.first_record : 0;
    for (Window window = {0}; !*out_cut; input_skip(input, window.size)) {
        if (!input_peek(input, 1, &window, error))
            return false;
        *out_cut = follow(&rules, window, near + input_offset(input), &outside, &inside);
        if (!*out_cut && window.is_last)
            *out_cut = inside.state == QUOTED ? outside.first_record : limit;
    }
    return true;
}

/* Returns how many bytes belong to the record. */
static size_t follow_record(const Scanner *rules, Window window, State *state, size_t *fields)
{
    const bool only_quotes_matter = rules->escape == rules->line_delimiter;
    const char *at = window.data, *end = at + window.size;
    while (at < end && *state != AT_RECORD && *state != BROKEN) {
        if (*state == QUOTED && only_quotes_matter && !(at = memchr(at, rules->quote, (size_t)(end - at))))
            return window.size;
        *state = after(rules, *state, *at++);
        *fields += *state == AT_FIELD;
    }
    return (size_t)(at - window.data);
}

bool text_pass_record(Input *input, const Scanner *rules, size_t max_size, size_t max_fields, Scan *out_scan,
                      GError **error)
{
    const uint64_t start = input_offset(input);
    State state = AT_FIELD;
    *out_scan = (Scan){.outcome = SCAN_MORE};
    for (Window window = {0}; state != AT_RECORD && state != BROKEN && !window.is_last;) {
        if (!input_peek(input, 1, &window, error))
            return false;
        input_skip(input, follow_record(rules, window, &state, &out_scan->field_count));
        if (input_offset(input) - start > max_size || out_scan->field_count >= max_fields)
            return true;
    }
    out_scan->outcome = state == AT_RECORD                          ? SCAN_RECORD
                        : state == BROKEN                           ? SCAN_TEXT_AFTER_QUOTE
                        : state == QUOTED || state == QUOTED_ESCAPE ? SCAN_OPEN_QUOTE
                        : state == BARE_ESCAPE                      ? SCAN_OPEN_ESCAPE
                                                                    : SCAN_UNENDED;
    out_scan->field_count += out_scan->outcome == SCAN_RECORD || out_scan->outcome == SCAN_UNENDED;
    return true;
}

bool text_count_lines(Source *source, const TextStyle *style, uint64_t end, uint64_t *out_count, GError **error)
{
    g_autoptr(Input) input = input_new(source, CODEC_NONE);
    input_narrow(input, 0, end);
    *out_count = 0;
    for (Window window = {0}; !window.is_last; input_skip(input, window.size)) {
        if (!input_peek(input, 1, &window, error))
            return false;
        for (size_t i = 0; i < window.size; i++)
            *out_count += window.data[i] == style->line_delimiter;
    }
    return true;
}
