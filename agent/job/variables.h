#pragma once
#include "formats/error.h"

/* Variables as one file sees them. Start it as {.given = ...}. */
typedef struct {
    GHashTable *given;     /* By --set; may be NULL. */
    const char *time_zone; /* Of ${today}; NULL for the host's. */
    size_t inserted_bytes; /* So far: there is a limit for each file. */
} Variables;

/* Replaces ${NAME}, ${NAME:-default} and the escape $${. What a variable holds is never expanded again. */
char *variables_expand(Variables *self, const char *text, GError **error);

/* A shell command expands its own variables, so that their values are never read as code.
 * Returns it with an assignment in front for each one that it names and the environment cannot supply. */
char *variables_assign_for_shell(const Variables *self, const char *command);

bool variable_name_is_valid(const char *name);
