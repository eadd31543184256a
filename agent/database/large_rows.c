#include "agent/database/large_rows.h"

#include <stdatomic.h>

static GMutex turn;
static atomic_size_t largest; /* Written only with the turn. */
static _Thread_local bool is_watching, has_turn;

void large_rows_watch(void)
{
    is_watching = true;
}

void large_rows_unwatch(void)
{
    large_row_is_gone();
    is_watching = false;
}

bool large_row_arrives(size_t size)
{
    if (!is_watching)
        return false;
    if (!has_turn)
        g_mutex_lock(&turn);
    has_turn = true;
    if (size > largest)
        largest = size;
    return true;
}

void large_row_is_gone(void)
{
    if (has_turn)
        g_mutex_unlock(&turn);
    has_turn = false;
}

size_t large_rows_largest(void)
{
    return largest;
}
