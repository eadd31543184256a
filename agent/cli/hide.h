#pragma once

/* Returns a copy of `argv`, in which it then blots out each password, so that the process list does not show it. */
char **hide_secret_arguments(char **argv);
