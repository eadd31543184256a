#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Text for a terminal, in which a character may take no column or two. */

/* Appends the character, or an escape for one that a terminal would act on. Returns the columns that it takes. */
size_t append_visible(GString *text, gunichar character);

/* With commas between the thousands. */
char *spell_count(uint64_t count);

/* Aligned columns of a few rows. */
typedef struct Grid Grid;

/* `columns` has two characters for each: "<" or ">" to align it, and a digit. Where a line is too long, the columns
 * with the highest digit go first; those with 0 stay, and the first column is cut. */
Grid *grid_new(const char *columns);
/* Adds the next cell, row by row. */
G_GNUC_PRINTF(2, 3) void grid_add(Grid *self, const char *format, ...);
/* Gives the last cell a colour, as the parameter of an SGR sequence. NULL is none. */
void grid_paint(Grid *self, const char *colour);
/* A line for each row. A column of empty cells takes no room. */
GStrv grid_lines(const Grid *self, size_t width);
void grid_free(Grid *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Grid, grid_free)
