#include "agent/run/memory.h"

#define DEFAULT_PER_TASK ((size_t)32 << 20)

size_t memory_for_writer(const Job *job, unsigned tasks)
{
    const size_t per_task = job->memory_limit ? job->memory_limit / tasks : DEFAULT_PER_TASK;
    return MIN(per_task, DEFAULT_PER_TASK) / 4 * 3;
}
