#pragma once

/* libmariadb gathers each row in a buffer that never shrinks, whether we call it or MariaDB's ODBC driver does.
 * A reader's thread waits for its turn (large_rows.h) while the library takes in a large one. */

/* Gives back the pages of that buffer, if this thread has filled it since the last call. Its content is lost. */
void my_packets_discard(void);
