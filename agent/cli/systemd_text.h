#pragma once
#include <glib.h>
#include <stdbool.h>

/* Text as unit files spell it; see systemd.syntax(7). */

/* Appends a space and one word of a command line. */
void unit_add_word(GString *unit, const char *word);
void unit_add_variable(GString *unit, const char *name, const char *value);

/* Most settings have no quotes or escapes, so some text cannot be their value. */
bool unit_can_hold(const char *value);
void unit_add_setting(GString *unit, const char *key, const char *value);

/* `text` as part of a unit's name. Different texts give different names. */
char *unit_name_part(const char *text);
