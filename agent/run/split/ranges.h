#pragma once
#include "agent/database/dialect.h"

/* The condition for range `index` of the `count + 1` that `cuts` make. A cut holds literals for the key's first parts.
 * Every row meets exactly one of the conditions, even if the server finds the cuts out of order.
 * NULL if there are no cuts. */
char *range_condition(const Dialect *dialect, const Key *key, const GStrv *cuts, size_t count, size_t index);
