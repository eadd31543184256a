#pragma once
#include "agent/job/node.h"

/* The mistakes found in one file. Start it as {0}. */
typedef struct {
    GSList *kept;
    unsigned count; /* Also those that were not kept: repeats, and any past the limit. */
} Problems;

/* The message is a cause, then a "hint: " line. */
void problems_add(Problems *self, const Node *place, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Whether further mistakes would not be shown, and so are not worth explaining. */
bool problems_are_full(const Problems *self);

static inline GPtrArray *errors_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_error_free);
}

/* Appends them to `errors` as GErrors, in the order of their lines. */
void problems_hand_over(Problems *self, GPtrArray *errors);
