#pragma once
#include <glib.h>

/* `url` without its password, which goes to `*out_password`: NULL if there is none. */
char *url_take_password(const char *url, char **out_password);
