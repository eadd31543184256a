#pragma once
#include "agent/run/export/intake.h"

/* Asks the server about the values that only it can judge: those of columns whose Limits have `changes`. */
bool probe_is_needed(const IntakePlan *plan);

/* Fails at a value that the server would change, or cannot read. The connection must be in no transaction. */
bool probe_all(const IntakePlan *plan, Connection *connection, Cancel *cancel, GError **error);
