#pragma once
#include "agent/database/connection.h"
#include "agent/job/job.h"
#include "agent/net/cancel.h"

/* The connections of one login to one database. It reuses them, runs `init-sql` on new ones, and keeps to
 * `max-connections`. Thread-safe. */
typedef struct Pool Pool;

typedef enum { POOL_WAIT, POOL_NO_WAIT } PoolPatience;

/* Takes `address`. `settings` must outlive the pool. */
Pool *pool_new(Address *address, const SourceSettings *settings);

Address *pool_address(const Pool *self);

/* Starts to connect, without waiting, so that `count` connections can soon be taken. */
void pool_connect_ahead(Pool *self, unsigned count);

/* At the limit it waits, or fails with ERROR_LOCKED. Until it is given back, `cancel` interrupts the connection. */
Connection *pool_take(Pool *self, PoolPatience patience, Cancel *cancel, GError **error);

/* Has another Cancel interrupt a connection that is lent. */
void pool_set_cancel(Pool *self, Connection *connection, Cancel *cancel);

/* A `reusable` connection is idle and in no transaction. Any other is closed. */
void pool_give(Pool *self, Connection *connection, bool reusable);

/* Every connection must be back. */
void pool_free(Pool *self);
