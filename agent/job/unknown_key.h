#pragma once
#include "agent/job/problems.h"

/* Explains why `section` has no key for `entry`, never showing its value.
 * Returns the section's option that the writer was most likely after, or NULL. */
const Option *unknown_key_report(const Node *entry, const Section *section, Problems *problems);
