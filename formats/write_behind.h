#pragma once
#include "formats/stream.h"

/* What it holds besides the writer inside. */
#define WRITE_BEHIND_BYTES (6 * BATCH_BYTES)

/* Has another thread write copies of the batches to `inner`, while the caller reads the next ones. So an error of
 * `inner` may come from a later write, or from the commit. A batch with no rows only waits for those before it.
 * Owns `inner`. All batches must have one schema. */
Writer *write_behind_new(Writer *inner);
