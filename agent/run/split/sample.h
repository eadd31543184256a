#pragma once
#include "agent/database/dialect.h"

/* Fills `histogram` with keys that the server has put in order: all of a small result, or a sample of a large one. */
bool sample_keys(Connection *connection, const Select *select, const Key *key, Grain grain, Histogram *histogram,
                 GError **error);
