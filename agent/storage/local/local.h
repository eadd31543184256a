#pragma once
#include "agent/storage/storage.h"

/* The local disk. */
Storage *local_open(void);

/* Within the driver. */
Sink *local_create(Storage *self, const char *path, Cancel *cancel, GError **error);
bool local_fail(GError **error); /* Reports errno, and returns false. */
