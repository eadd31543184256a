#include "formats/text/strip.h"

#include "formats/text/specials.h"

/* Returns the offset of the first special byte from `at` on, or one that is not below `end`. */
static inline size_t find_special(const Specials *specials, const char *data, size_t at, size_t end)
{
    for (; at < end; at += sizeof(Block)) {
        const size_t place = first_special(specials, block_at(data + at));
        if (place < sizeof(Block))
            return at + place;
    }
    return end;
}

/* One scan covers the values of all rows, since they lie end to end. */
static void flag_special_bytes(Strip strip)
{
    const Specials specials = specials_of(strip.spelling->specials);
    const uint32_t *offsets = strip.column->offsets + strip.first_row;
    const size_t end = offsets[strip.row_count];
    size_t found;
    for (size_t row = 0; (found = find_special(&specials, strip.column->bytes.data, offsets[row], end)) < end; row++) {
        while (offsets[row + 1] <= found)
            row++;
        strip.cells[row * strip.stride].size |= NEEDS_CARE;
    }
}

static void fill_from_bytes(Strip strip)
{
    const char *data = strip.column->bytes.data;
    const uint32_t *offsets = strip.column->offsets + strip.first_row;
    const size_t null_size = strip.spelling->null_size;
    const uint64_t null_start = load_word(strip.spelling->null_marker);
    const uint64_t null_mask = null_size < 8 ? (UINT64_C(1) << 8 * null_size) - 1 : UINT64_MAX;
    for (size_t row = 0; row < strip.row_count; row++) {
        const char *text = data + offsets[row];
        const uint64_t size = offsets[row + 1] - offsets[row];
        const bool like_null = ((size ^ null_size) | ((load_word(text) ^ null_start) & null_mask)) == 0;
        strip.cells[row * strip.stride] = (Cell){text, size | like_null * NEEDS_CARE};
    }
}

/* Which of up to 64 rows from `row` on are NULL, or with `valid` are not. The row is a multiple of 8. */
static uint64_t rows_where(Strip strip, size_t row, bool valid)
{
    const size_t count = MIN(strip.row_count - row, 64);
    const uint8_t *validity = strip.column->validity + (strip.first_row + row) / 8;
    uint64_t bits = 0;
    for (size_t i = 0; 8 * i < count; i++)
        bits |= (uint64_t)validity[i] << 8 * i;
    return (valid ? bits : ~bits) & UINT64_MAX >> (64 - count);
}

static Cell null_cell(Strip strip)
{
    return (Cell){strip.spelling->null_text, strip.spelling->null_text_size};
}

static void fill_by_printing(Strip strip, ColumnPrinter print, char *slots, uint8_t *sizes)
{
    print(strip.column, strip.first_row, strip.row_count, slots, sizes);
    for (size_t row = 0; row < strip.row_count; row++)
        strip.cells[row * strip.stride] = (Cell){slots + row * PRINT_ROOM, sizes[row]};
}

/* For a column that is mostly NULL. */
static void fill_by_printing_few(Strip strip, ColumnPrinter print, char *slots)
{
    const Cell null = null_cell(strip);
    for (size_t row = 0; row < strip.row_count; row++)
        strip.cells[row * strip.stride] = null;
    for (size_t first = 0; first < strip.row_count; first += 64) {
        for (uint64_t rest = rows_where(strip, first, true); rest; rest &= rest - 1, slots += PRINT_ROOM) {
            const size_t row = first + (size_t)__builtin_ctzll(rest);
            uint8_t size;
            print(strip.column, strip.first_row + row, 1, slots, &size);
            strip.cells[row * strip.stride] = (Cell){slots, size};
        }
    }
}

/* Flags the values that have at most `size` bytes. */
static void flag_up_to(Strip strip, uint64_t size)
{
    for (size_t row = 0; row < strip.row_count; row++) {
        Cell *cell = &strip.cells[row * strip.stride];
        cell->size |= (cell->size <= size) * NEEDS_CARE;
    }
}

static void fill_nulls(Strip strip)
{
    const Cell null = null_cell(strip);
    for (size_t first = 0; first < strip.row_count; first += 64)
        for (uint64_t rest = rows_where(strip, first, false); rest; rest &= rest - 1)
            strip.cells[(first + (size_t)__builtin_ctzll(rest)) * strip.stride] = null;
}

void strip_fill(const Strip *self, const Printing *printing, Placement placement, bool is_mostly_null)
{
    const Strip strip = *self; /* A copy, which the stores cannot alias. */
    const bool may_clash = strip.spelling->printing_may_clash;
    /* A printed value is never empty, and is no byte order mark, so its Placement does not matter. */
    if (printing->print && !may_clash && is_mostly_null) {
        fill_by_printing_few(strip, printing->print, printing->slots);
        return;
    }
    if (printing->print)
        fill_by_printing(strip, printing->print, printing->slots, printing->sizes);
    else
        fill_from_bytes(strip);

    if (strip.column->type.id == TYPE_BINARY || (printing->print && may_clash))
        flag_up_to(strip, UINT32_MAX);
    else if (!printing->print)
        flag_special_bytes(strip);

    if (placement.alone_in_row)
        flag_up_to(strip, 0);
    if (placement.first_in_file)
        strip.cells->size |= NEEDS_CARE;

    if (strip.column->null_count > 0)
        fill_nulls(strip);
}
