#pragma once
#include "agent/database/export/target.h"

/* A value of the source that the target would not keep as it is. */
typedef struct {
    size_t column;
    size_t row;
    char *description; /* Column, value and cause. */
} Fault;

/* Gives the first Fault of each column, by row, and adds to each column's count. `counts` may be NULL. */
GArray *inspect_batch(const ExportTarget *target, const Batch *batch, uint64_t *counts);

#define FAULT_HINT "\nhint: correct the value, or change the column's type"

/* A value as messages show it: short, printable and in quotes. */
char *show_value(const Column *column, size_t row);
char *show_text(const char *text);

/* Adds one of those, which it takes, to the text of a key. */
void show_key_part(GString *key, char *shown);
