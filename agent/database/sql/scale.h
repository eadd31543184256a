#pragma once
#include "agent/database/connection.h"

/* Numbers the values of a key in their order, so that values between two others can be made up. */
typedef struct {
    Type type;
    Int128 low;
    Int128 high;
    char *prefix; /* Of text, and of bytes in hexadecimal: what all values begin with. */
} Scale;

/* From the least and greatest value, bytes being in hexadecimal. False if they cannot be numbered.
 * Text is made of digits and small letters, so a string type must be one that takes any text. */
bool scale_init(Scale *self, Type type, const char *low, const char *high);
void scale_clear(Scale *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scale, scale_clear)

char *scale_literal(const Scale *self, const Dialect *dialect, Int128 position);

/* Where piece `index` begins, if the positions from `first` up to `end` are cut into `pieces`. */
static inline Int128 scale_step(Int128 first, Int128 end, unsigned index, unsigned pieces)
{
    return first + (end - first) / pieces * index + (end - first) % pieces * index / pieces;
}
