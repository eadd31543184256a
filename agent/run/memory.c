#include "agent/run/memory.h"

#include "agent/database/large_rows.h"

#include <malloc.h>
#include <unistd.h>

#define MB ((size_t)1000000)
#define DEFAULT_PER_MAPPER (32 * MB)
#define DEFAULT_LEAST_MAPPERS 4

/* Measured, with some room. */
#define PROGRAM_BYTES (20 * MB)     /* Code, libraries and the plan. */
#define LEAST_WRITER_BYTES (5 * MB) /* Enough for every codec; bzip2 needs the most. */
#define MOST_WRITER_BYTES (24 * MB)
#define COLUMN_BYTES ((size_t)2 << 10) /* In each mapper's reader and writer. */

#define LARGE_ROW_COPIES 4
#define WATCH_MICROS 5000
/* Rows go on arriving while the driver is told to stop. */
#define STOPPING_PERCENT 12

struct MemoryBudget {
    const Job *job;
    size_t limit;
    size_t for_tasks;
    size_t reader_bytes; /* With all else that a task needs besides its writer. */
    Cancel *cancel;
    Cancel *stop_watching;
    GThread *watcher;
    int is_spent; /* Atomic. */
};

/* The limits of the reads under way. */
static size_t process_limit;

void memory_set_up(void)
{
    /* Left alone, glibc raises both whenever a large block is freed, and each thread then keeps up to 64 MB. */
    mallopt(M_MMAP_THRESHOLD, (int)BATCH_BYTES);
    mallopt(M_TRIM_THRESHOLD, (int)LARGE_BYTES);
}

static size_t resident_bytes(void)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    return 0; /* Most of it would be the sanitizer's. */
#else
    g_autofree char *pages = NULL;
    const char *resident = g_file_get_contents("/proc/self/statm", &pages, NULL, NULL) ? strchr(pages, ' ') : NULL;
    return resident ? g_ascii_strtoull(resident, NULL, 10) * (size_t)sysconf(_SC_PAGESIZE) : 0;
#endif
}

static void *watch(void *data)
{
    MemoryBudget *self = data;
    while (cancel_sleep(self->stop_watching, WATCH_MICROS, NULL)) {
        const size_t limit = (size_t)g_atomic_pointer_get(&process_limit) - self->limit / 100 * STOPPING_PERCENT;
        if (resident_bytes() > limit + LARGE_ROW_COPIES * large_rows_largest()) {
            g_atomic_int_set(&self->is_spent, true);
            cancel_fire(self->cancel, "memory-limit is reached");
            break;
        }
    }
    return NULL;
}

static size_t megabytes(size_t bytes)
{
    return (bytes + MB - 1) / MB;
}

static void refuse_limit(const Job *job, size_t least, size_t mappers_that_fit, GError **error)
{
    g_autofree char *fewer = mappers_that_fit ? g_strdup_printf(", or set 'mappers: %zu'", mappers_that_fit) : NULL;
    g_set_error(error, AGENT_ERROR, ERROR_FATAL,
                "memory-limit is too low for %u mapper%s on this source\nhint: raise it to %zuMB%s", job->mappers,
                job->mappers == 1 ? "" : "s", megabytes(least), fewer ? fewer : "");
}

static size_t usual_limit(const Job *job)
{
    return MAX(job->mappers, DEFAULT_LEAST_MAPPERS) * DEFAULT_PER_MAPPER;
}

size_t memory_for_rewriting(const Job *job)
{
    const size_t limit = job->memory_limit ? job->memory_limit : usual_limit(job);
    return MAX(limit, PROGRAM_BYTES + LEAST_WRITER_BYTES) - PROGRAM_BYTES;
}

MemoryBudget *memory_budget_new(const Job *job, const Connection *connection, const Schema *schema, size_t sink_bytes,
                                Cancel *cancel, GError **error)
{
    const size_t reader_bytes = connection->driver->reader_bytes + schema->count * COLUMN_BYTES + sink_bytes;
    const size_t least_per_task = reader_bytes + LEAST_WRITER_BYTES;
    const size_t usable_percent = connection->holds_whole_result ? 100 - STOPPING_PERCENT : 100;
    const size_t least = (PROGRAM_BYTES + job->mappers * least_per_task) * 100 / usable_percent + 100;
    const size_t by_default = MAX(usual_limit(job), least);
    const size_t limit = job->memory_limit ? job->memory_limit : by_default;
    const size_t for_tasks = MAX(limit / 100 * usable_percent, PROGRAM_BYTES) - PROGRAM_BYTES;
    if (limit < least) {
        refuse_limit(job, least, for_tasks / least_per_task, error);
        return NULL;
    }

    MemoryBudget *self = g_new(MemoryBudget, 1);
    *self = (MemoryBudget){job, limit, for_tasks, reader_bytes, .cancel = cancel};
    g_atomic_pointer_add(&process_limit, (gssize)limit);
    if (connection->holds_whole_result) {
        self->stop_watching = cancel_new(NULL);
        self->watcher = g_thread_new("memory", watch, self);
    }
    return self;
}

void memory_budget_free(MemoryBudget *self)
{
    if (self->watcher) {
        cancel_fire(self->stop_watching, "the read has ended");
        g_thread_join(self->watcher);
        cancel_free(self->stop_watching);
    }
    g_atomic_pointer_add(&process_limit, -(gssize)self->limit);
    g_free(self);
}

void memory_set_aside(MemoryBudget *self, size_t bytes)
{
    const size_t least = self->job->mappers * (self->reader_bytes + LEAST_WRITER_BYTES);
    self->for_tasks = MAX(self->for_tasks, least + bytes) - bytes;
}

size_t memory_for_writer(const MemoryBudget *self, unsigned tasks)
{
    return MIN(self->for_tasks / tasks - self->reader_bytes, MOST_WRITER_BYTES);
}

void memory_explain_failure(const MemoryBudget *self, GError **error)
{
    if (!g_atomic_int_get(&self->is_spent))
        return;
    g_clear_error(error);
    g_set_error(error, AGENT_ERROR, ERROR_FATAL,
                "the ODBC driver holds a whole result in memory, and this one passes the memory-limit of %zuMB\n"
                "hint: %s, use a driver or URL that streams, such as mysql://, or raise memory-limit",
                megabytes(self->limit),
                self->job->table ? "update the table's statistics, name a column with few repeats in 'split-by'"
                                 : "name a column with few repeats in 'split-by', so that the query is read in ranges");
}
