#include "agent/cli/grid.h"

#define GUTTER 2
/* The first column is cut to this before any other goes. */
#define LONG_NAME 24
#define CUT_MARK ".."

typedef struct {
    char *text;
    const char *colour;
} Cell;

struct Grid {
    const char *columns;
    size_t count;
    GArray *cells;
};

/* Controls, line breaks and marks that reverse the text. */
static bool must_be_escaped(gunichar character)
{
    return g_unichar_iscntrl(character) || (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

size_t append_visible(GString *text, gunichar character)
{
    static const char letters[128] = {['\\'] = '\\', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
    const size_t before = text->len;
    if (character < sizeof letters && letters[character]) {
        g_string_append_printf(text, "\\%c", letters[character]);
    } else if (must_be_escaped(character)) {
        g_string_append_printf(text, character < 0x80 ? "\\x%02x" : "\\u%04x", character);
    } else {
        g_string_append_unichar(text, character);
        return g_unichar_iszerowidth(character) ? 0 : 1 + (size_t)g_unichar_iswide(character);
    }
    return text->len - before;
}

/* Any bytes as visible text of at most `width` columns. The middle goes, as names often differ only at their ends. */
static char *fit_text(const char *text, size_t width, size_t *out_width)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *shown = g_string_new(NULL);
    size_t whole = 0;
    for (const char *at = valid; *at; at = g_utf8_next_char(at))
        whole += append_visible(shown, g_utf8_get_char(at));
    *out_width = whole;
    if (whole <= width)
        return g_string_free(shown, false);

    const size_t mark = MIN(width, strlen(CUT_MARK));
    const size_t head = (width - mark) / 2;
    const size_t tail_start = whole - (width - mark - head);
    g_string_truncate(shown, 0);
    *out_width = mark;
    size_t column = 0;
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        const size_t before = shown->len;
        const size_t taken = append_visible(shown, g_utf8_get_char(at));
        if (column + taken <= head || column >= tail_start)
            *out_width += taken;
        else
            g_string_append_len(g_string_truncate(shown, before), CUT_MARK, column <= head ? (gssize)mark : 0);
        column += taken;
    }
    return g_string_free(shown, false);
}

char *spell_count(uint64_t count)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" G_GUINT64_FORMAT, count);
    for (gssize at = (gssize)text->len - 3; at > 0; at -= 3)
        g_string_insert_c(text, at, ',');
    return g_string_free(text, false);
}

static void cell_clear(void *cell)
{
    g_free(((Cell *)cell)->text);
}

Grid *grid_new(const char *columns)
{
    Grid *self = g_new(Grid, 1);
    *self = (Grid){columns, strlen(columns) / 2, g_array_new(false, false, sizeof(Cell))};
    g_array_set_clear_func(self->cells, cell_clear);
    return self;
}

void grid_add(Grid *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const Cell cell = {g_strdup_vprintf(format, arguments), NULL};
    va_end(arguments);
    g_array_append_val(self->cells, cell);
}

void grid_paint(Grid *self, const char *colour)
{
    g_array_index(self->cells, Cell, self->cells->len - 1).colour = colour;
}

static size_t excess(const Grid *self, const size_t *widths, size_t width)
{
    size_t total = widths[0];
    for (size_t i = 1; i < self->count; i++)
        total += widths[i] > 0 ? GUTTER + widths[i] : 0;
    return total - MIN(total, width);
}

static size_t *choose_widths(const Grid *self, size_t width)
{
    size_t *widths = g_new0(size_t, self->count);
    for (size_t i = 0; i < self->cells->len; i++) {
        size_t taken;
        g_free(fit_text(g_array_index(self->cells, Cell, i).text, G_MAXSIZE, &taken));
        widths[i % self->count] = MAX(widths[i % self->count], taken);
    }
    const size_t name_width = widths[0];
    widths[0] = MIN(name_width, MIN(LONG_NAME, width / 3));
    for (char rank = '9'; rank > '0' && excess(self, widths, width) > 0; rank--)
        for (size_t i = 0; i < self->count; i++)
            widths[i] = self->columns[2 * i + 1] == rank ? 0 : widths[i];
    widths[0] = name_width;
    widths[0] -= MIN(name_width, excess(self, widths, width));
    for (size_t i = self->count; i-- > 1;)
        widths[i] -= MIN(widths[i], excess(self, widths, width));
    return widths;
}

static void append_cell(GString *line, const Cell *cell, size_t width, bool is_right)
{
    size_t taken;
    g_autofree char *text = fit_text(cell->text, width, &taken);
    const int padding = (int)(width - taken);
    g_string_append_printf(line, "%*s", is_right ? padding : 0, "");
    if (cell->colour)
        g_string_append_printf(line, "\033[%sm%s\033[m", cell->colour, text);
    else
        g_string_append(line, text);
    g_string_append_printf(line, "%*s", is_right ? 0 : padding, "");
}

GStrv grid_lines(const Grid *self, size_t width)
{
    g_autofree size_t *widths = choose_widths(self, width);
    const size_t rows = self->cells->len / self->count;
    GStrv lines = g_new0(char *, rows + 1);
    for (size_t row = 0; row < rows; row++) {
        GString *line = g_string_new(NULL);
        for (size_t i = 0; i < self->count; i++) {
            g_string_append_printf(line, "%*s", i > 0 && widths[i] > 0 ? GUTTER : 0, "");
            append_cell(line, &g_array_index(self->cells, Cell, row * self->count + i), widths[i],
                        self->columns[2 * i] == '>');
        }
        lines[row] = g_strchomp(g_string_free(line, false));
    }
    return lines;
}

void grid_free(Grid *self)
{
    g_array_unref(self->cells);
    g_free(self);
}
