#pragma once
#include "agent/database/pool.h"
#include "agent/job/site.h"

/* The databases of one run. Jobs whose `source` is the same share a pool, and read its password once. */
typedef struct Sources Sources;

Sources *sources_new(const Site *site);
/* Thread-safe, and does not connect. The result, and `settings`, must live as long as `self`. */
Pool *sources_get(Sources *self, const SourceSettings *settings, Cancel *cancel, GError **error);
void sources_free(Sources *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sources, sources_free)
