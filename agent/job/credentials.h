#pragma once
#include <glib.h>

/* systemd hands a service its secrets as files in $CREDENTIALS_DIRECTORY. They stand in for environment variables and
 * password files, so that one job file works both by hand and under a timer. */

/* Before a variable's name, makes its credential's. */
#define VARIABLE_CREDENTIAL "env."

/* Sets each variable that has a credential. Call it before any thread starts. */
void credentials_export_variables(void);

char *credential_name_of_file(const char *path);

/* The service's copy of `path` if it has one; otherwise `path`. */
char *credentials_find_file(const char *path);
