#pragma once
#include "agent/net/cancel.h"

/* Returns a Cancel, alive until exit, that SIGINT and SIGTERM fire. The same signal again kills at once.
 * A closed pipe or socket becomes an error of the write. Call it once. */
Cancel *signals_watch(void);
