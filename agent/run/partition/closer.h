#pragma once
#include "formats/stream.h"

/* One mapper's files for one partition. */
typedef struct {
    char *folder;
    Writer *writer;
    GPtrArray *files;   /* What `writer` has made. */
    size_t bytes_given; /* To `writer`. */
} PartitionFiles;

void partition_files_free(PartitionFiles *self);

/* Commits a mapper's partitions while it writes the next ones, since closing a file is mostly waiting: for the disk,
 * or for HDFS, which may sleep 400 ms. After an error it may only be freed. */
typedef struct Closer Closer;

/* The files go to `files` in the order given. All writers, the open one included, share `memory`. */
Closer *closer_new(GPtrArray *files, size_t memory);
/* Waits for the commits under way. */
void closer_free(Closer *self);

/* Takes `partition`. */
void closer_start(Closer *self, PartitionFiles *partition);
/* Notes that `open` is about to be given `batch`, and waits until there is room for that. */
bool closer_make_room(Closer *self, PartitionFiles *open, const Batch *batch, GError **error);
bool closer_finish(Closer *self, GError **error);
