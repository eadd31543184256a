#pragma once
#include "agent/cli/systemd_units.h"

/* Gives a service the variables and secrets that a run by hand would have, and adds to `credential_files`. */
bool units_add_environment(Units *self, GString *unit, const Job *job, const UnitContext *context, GError **error);
