#pragma once
#include "agent/job/site.h"
#include "agent/net/cancel.h"

/* Gets a login's password, from any file system if it is in a file. `*out_password` is NULL if it names none. */
bool password_read(const Login *login, const Site *site, Cancel *cancel, char **out_password, GError **error);
