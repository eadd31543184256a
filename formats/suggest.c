#include "formats/suggest.h"

#include <glib.h>
#include <string.h>

#define MAX_LENGTH 128

static char fold(char c)
{
    return c == '_' || c == ' ' ? '-' : g_ascii_tolower(c);
}

/* Edits between two names, a swap of neighbours counting as one. Case and the kind of separator are free. */
static size_t distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    guint8 cost[MAX_LENGTH + 1][MAX_LENGTH + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            size_t best = i + j;
            if (i > 0 && j > 0) {
                best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1U;
                best = MIN(best, cost[i - 1][j - 1] + (size_t)(fold(a[i - 1]) != fold(b[j - 1])));
            }
            if (i > 1 && j > 1 && fold(a[i - 1]) == fold(b[j - 2]) && fold(a[i - 2]) == fold(b[j - 1]))
                best = MIN(best, cost[i - 2][j - 2] + 1U);
            cost[i][j] = (guint8)best;
        }
    }
    return cost[a_length][b_length];
}

const char *suggest_name(const char *typed, const char *const *names)
{
    const size_t length = strlen(typed);
    const char *nearest = NULL;
    size_t limit = MAX(length / 3, 1) + 1;
    for (; length <= MAX_LENGTH && *names; names++) {
        const size_t name_length = strlen(*names);
        const size_t edits = name_length <= MAX_LENGTH ? distance(typed, length, *names, name_length) : limit;
        if (edits < limit) {
            nearest = *names;
            limit = edits;
        }
    }
    return nearest;
}
