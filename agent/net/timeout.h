#pragma once
#include "agent/net/cancel.h"

#include <stdint.h>

/* A Cancel that fires with its parent, or once a job's `timeout` has passed. */
typedef struct Timeout Timeout;

/* Zero seconds is no limit. */
Timeout *timeout_new(Cancel *parent, uint64_t seconds);
Cancel *timeout_cancel(const Timeout *self);
void timeout_free(Timeout *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Timeout, timeout_free)
