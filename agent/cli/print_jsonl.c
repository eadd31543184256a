/* As in the text writer, each column prints a tile's values in a loop that knows its type, and then the rows are put
 * together. */
#include "agent/cli/print_rows.h"
#include "formats/text/output.h"
#include "formats/value/print.h"
#include "formats/value/words.h"

#define TILE_ROWS 32

/* A multiple of 3, so that pieces of Base64 join without padding. */
#define PIECE_SIZE ((size_t)3 << 10)
#define LONGEST_ESCAPE 6

/* This much of a key is copied whatever its size, as that is quicker than asking. */
#define SHORT_KEY 32

typedef struct {
    Buffer key; /* With the punctuation before and after it. */
    ColumnPrinter print;
    bool quoted;
    bool is_real;
    uint8_t sizes[TILE_ROWS];
    char slots[TILE_ROWS * PRINT_ROOM];
} Member;

typedef struct {
    Writer base;
    TextOutput output;
    size_t count;
    Member members[];
} JsonlPrinter;

static inline bool needs_escape(uint64_t word)
{
    const uint64_t ones = UINT64_MAX / 255;
    const uint64_t hits = (word - ones * ' ') | ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones);
    return hits & ~word & ones * 0x80;
}

static char *put_byte(char *out, uint8_t byte)
{
    static const char letters[256] = {['"'] = '"', ['\\'] = '\\', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
    if (letters[byte]) {
        *out++ = '\\';
        *out++ = letters[byte];
    } else if (byte < ' ') {
        out = print_hex(mempcpy(out, "\\u00", 4), (const char *)&byte, 1);
    } else {
        *out++ = (char)byte;
    }
    return out;
}

/* Reads up to a word past the end of `text`. */
static inline char *put_escaped(char *out, const char *text, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        const size_t count = MIN(size - at, sizeof(uint64_t));
        if (G_LIKELY(!needs_escape(load_word(text + at)))) {
            memcpy(out, text + at, sizeof(uint64_t));
            out += count;
            continue;
        }
        for (size_t i = 0; i < count; i++)
            out = put_byte(out, (uint8_t)text[at + i]);
    }
    return out;
}

static void append_string(Buffer *buffer, const char *text)
{
    char *out = buffer_reserve(buffer, strlen(text) * LONGEST_ESCAPE + 2);
    *out++ = '"';
    while (*text)
        out = put_byte(out, (uint8_t)*text++);
    *out++ = '"';
    buffer_end_at(buffer, out);
}

static inline bool append_bytes(TextOutput *output, const Column *column, size_t row, GError **error)
{
    size_t size;
    const char *bytes = column_bytes(column, row, &size);
    buffer_append(&output->pending, "\"", 1);
    for (size_t done = 0; done < size; done += PIECE_SIZE) {
        const size_t piece = MIN(size - done, PIECE_SIZE);
        char *out = buffer_reserve(&output->pending, piece * LONGEST_ESCAPE);
        buffer_end_at(&output->pending, column->type.id == TYPE_BINARY ? print_base64(out, bytes + done, piece)
                                                                       : put_escaped(out, bytes + done, piece));
        if (!output_flush_if_full(output, error))
            return false;
    }
    buffer_append(&output->pending, "\"", 1);
    return true;
}

static inline char *put_printed(char *out, const Member *member, size_t slot)
{
    const char *text = member->slots + slot * PRINT_ROOM;
    const size_t size = member->sizes[slot];
    /* JSON has no number for NaN or Infinity. */
    const bool quoted = member->quoted || (member->is_real && text[size - 1] > '9');
    *out = '"';
    out += quoted;
    memcpy(out, text, PRINT_ROOM);
    out += size;
    *out = '"';
    return out + quoted;
}

static bool append_row(JsonlPrinter *self, const Batch *batch, size_t row, const char **rejects, GError **error)
{
    Buffer *pending = &self->output.pending;
    for (size_t i = 0; i < self->count; i++) {
        const Member *member = &self->members[i];
        const Column *column = &batch->columns[i];
        char *out = buffer_reserve(pending, member->key.size + PRINT_ROOM);
        memcpy(out, member->key.data, SHORT_KEY);
        if (G_UNLIKELY(member->key.size > SHORT_KEY))
            memcpy(out, member->key.data, member->key.size);
        out += member->key.size;

        const bool valid = column_is_valid(column, row);
        buffer_end_at(pending, valid && member->print ? put_printed(out, member, row % TILE_ROWS) : out);
        if (!valid && rejects && rejects[row * self->count + i])
            append_string(pending, rejects[row * self->count + i]);
        else if (!valid)
            buffer_append(pending, "null", 4);
        else if (!member->print && !append_bytes(&self->output, column, row, error))
            return false;
    }
    buffer_append(pending, "}\n", 2);
    return output_flush_if_full(&self->output, error);
}

static bool jsonl_write(Writer *writer, const Batch *batch, GError **error)
{
    JsonlPrinter *self = (JsonlPrinter *)writer;
    g_autofree const char **rejects = batch->rejects->len > 0 ? batch_index_rejects(batch) : NULL;
    for (size_t row = 0; row < batch->row_count; row++) {
        for (size_t i = 0; row % TILE_ROWS == 0 && i < self->count; i++) {
            Member *member = &self->members[i];
            if (member->print)
                member->print(&batch->columns[i], row, MIN(batch->row_count - row, TILE_ROWS), member->slots,
                              member->sizes);
        }
        if (!append_row(self, batch, row, rejects, error))
            return false;
    }
    return true;
}

static bool jsonl_commit(Writer *writer, GError **error)
{
    return output_flush(&((JsonlPrinter *)writer)->output, error);
}

static void jsonl_destroy(Writer *writer)
{
    JsonlPrinter *self = (JsonlPrinter *)writer;
    for (size_t i = 0; i < self->count; i++)
        buffer_release(&self->members[i].key);
    buffer_release(&self->output.pending);
    g_free(self);
}

Writer *jsonl_printer_new(Sink *sink, Schema *schema)
{
    static const WriterDriver driver = {.write = jsonl_write, .commit = jsonl_commit, .destroy = jsonl_destroy};
    JsonlPrinter *self = g_malloc0(sizeof *self + schema->count * sizeof(Member));
    self->base.driver = &driver;
    self->output.sink = sink;
    self->count = schema->count;
    for (size_t i = 0; i < schema->count; i++) {
        const Type type = schema->fields[i].type;
        Member *member = &self->members[i];
        member->print = column_printer(type);
        member->quoted = type.id == TYPE_DATE || type_is_timestamp(type);
        member->is_real = type_stored(type) == STORED_REAL;
        g_autofree char *name = g_utf8_make_valid(schema->fields[i].name, -1);
        buffer_append(&member->key, i == 0 ? "{" : ",", 1);
        append_string(&member->key, name);
        buffer_append(&member->key, ":", 1);
    }
    return &self->base;
}
