#pragma once
#include "formats/batch.h"

/* A large row is copied several times on its way to a file, so the threads of the process take turns at them.
 * Ordinary rows never come here. Each call is about the calling thread, which has at most one reader. */

/* Bracket a reader's life. Outside it large_row_arrives returns false, as nobody would end the turn. */
void large_rows_watch(void);
void large_rows_unwatch(void);

/* Called before more than LARGE_BYTES of a row are in memory, and again as it grows. Waits for the turn. */
bool large_row_arrives(size_t size);

/* Ends the turn, if the thread has it. The last batch is written by the time a reader is asked for the next. */
void large_row_is_gone(void);

/* The size of the largest that any thread has met. */
size_t large_rows_largest(void);
