#pragma once
#include "formats/batch.h"

/* SQLite runs in this process, so its own interface can do what ODBC cannot. None of this reaches a driver with a
 * copy of SQLite built in. */

/* Call it before the first connection. A reader then waits for its turn (large_rows.h) before SQLite loads a large
 * value, and connections get the function below. */
void sqlite_memory_install(void);

/* SQL's SET_ASIDE(value, slot) keeps a long text or blob for this thread and is true, unless the slot is taken. The
 * way through the driver would cost five more copies. */
#define SQLITE_SET_ASIDE "agent_set_aside"
bool sqlite_can_set_aside(void);

/* Empties the slot. NULL if it holds nothing. */
GBytes *sqlite_take_aside(size_t slot);
void sqlite_clear_aside(void);
