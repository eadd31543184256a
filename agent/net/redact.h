#pragma once

/* Keeps secrets out of what is printed. Both functions are thread-safe. */

/* Remembers a secret for the life of the process. Call it wherever one is first read. */
void redact_add(const char *secret);

/* Returns a copy in which "***" stands for each known secret, and for a password or token in any URL or
 * connection string. */
char *redact(const char *text);
