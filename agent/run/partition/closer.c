#include "agent/run/partition/closer.h"

#define MOST_COMMITS 8

/* A writer holds at most the rows that it was given, and these. */
#define BUFFER_BYTES ((size_t)1 << 20)
#define COLUMN_BYTES ((size_t)2 << 10)
#define MOST_CODEC_BYTES ((size_t)4 << 20)
#define CODEC_BYTES_PER_BYTE 6

typedef struct {
    PartitionFiles *partition;
    size_t memory;
    GThread *thread;
} Commit;

struct Closer {
    GPtrArray *files;
    size_t memory;
    size_t open_memory; /* Of the partition that is being written. */
    size_t closing_memory;
    GQueue commits;
};

void partition_files_free(PartitionFiles *self)
{
    writer_free(self->writer);
    g_clear_pointer(&self->files, g_ptr_array_unref);
    g_free(self->folder);
    g_free(self);
}

Closer *closer_new(GPtrArray *files, size_t memory)
{
    return g_memdup2(&(Closer){.files = files, .memory = memory}, sizeof(Closer));
}

/* Returns a GError, or NULL. */
static void *commit_writer(void *writer)
{
    GError *error = NULL;
    writer_commit(writer, &error);
    return error;
}

void closer_start(Closer *self, PartitionFiles *partition)
{
    const Commit commit = {partition, self->open_memory, g_thread_new("commit", commit_writer, partition->writer)};
    g_queue_push_tail(&self->commits, g_memdup2(&commit, sizeof commit));
    self->closing_memory += commit.memory;
}

static bool wait_for_oldest(Closer *self, GError **error)
{
    g_autofree Commit *commit = g_queue_pop_head(&self->commits);
    GError *cause = g_thread_join(commit->thread);
    if (cause)
        g_propagate_error(error, cause);
    else
        g_ptr_array_extend_and_steal(self->files, g_steal_pointer(&commit->partition->files));
    self->closing_memory -= commit->memory;
    partition_files_free(commit->partition);
    return !cause;
}

bool closer_make_room(Closer *self, PartitionFiles *open, const Batch *batch, GError **error)
{
    for (const Column *column = batch->columns; column < batch->columns + batch->schema->count; column++)
        open->bytes_given +=
            column->bytes.size + batch->row_count * (column->stored == STORED_WIDE ? sizeof(Int128) : sizeof(int64_t));
    self->open_memory = open->bytes_given + BUFFER_BYTES + batch->schema->count * COLUMN_BYTES +
                        MIN(open->bytes_given * CODEC_BYTES_PER_BYTE, MOST_CODEC_BYTES);
    while (self->commits.length >= MOST_COMMITS ||
           (self->commits.length > 0 && self->closing_memory + self->open_memory > self->memory))
        if (!wait_for_oldest(self, error))
            return false;
    return true;
}

bool closer_finish(Closer *self, GError **error)
{
    while (self->commits.length > 0)
        if (!wait_for_oldest(self, error))
            return false;
    return true;
}

void closer_free(Closer *self)
{
    while (self->commits.length > 0)
        wait_for_oldest(self, NULL);
    g_free(self);
}
