#pragma once

/* Makes a reader's thread wait for its turn (large_rows.h) before SQLite loads a large value. Call it before the
 * first connection. It does nothing for a driver with a copy of SQLite built in. */
void sqlite_watch_allocations(void);
