#pragma once
#include "agent/run/destination.h"
#include "agent/run/task.h"

/* Stands before a Consumer whose products are StagedFiles, and puts those in partitions. The server sorts each task's
 * rows, so one file is open at a time. The inner consumer never sees the columns of `partition-by`. */
typedef struct Partitioner Partitioner;

/* Sets the destination's partition keys before each `prepare` of `inner`. Both must outlive the result. */
Partitioner *partitioner_new(Destination *destination, Consumer *inner);
Consumer *partitioner_consumer(Partitioner *self);

void partitioner_free(Partitioner *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Partitioner, partitioner_free)
