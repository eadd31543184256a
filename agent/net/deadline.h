#pragma once
#include "agent/net/cancel.h"

#include <stdint.h>

/* A Cancel that fires with its parent, or once a job's `timeout` has passed. */
typedef struct Deadline Deadline;

/* Zero seconds is no limit. */
Deadline *deadline_new(Cancel *parent, uint64_t seconds);
Cancel *deadline_cancel(const Deadline *self);
void deadline_free(Deadline *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Deadline, deadline_free)
