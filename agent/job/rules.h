#pragma once
#include "agent/job/problems.h"

/* The option table's rules, applied to mappings whose keys and values have been checked. */

/* The value of `key` if it is valid and asks for something: not false, and not an empty mapping. Else NULL. */
Node *rules_get_active(const Node *mapping, const char *key);

/* Whether `mapping` has a key that cannot go with `key`. */
bool rules_exclude(const Node *mapping, const Section *section, const char *key);

void rules_check_conflicts(const Node *mapping, const Section *section, Problems *problems);

/* Reports the keys that are missing, at every level. */
void rules_check_complete(const Node *mapping, const Section *section, Problems *problems);
