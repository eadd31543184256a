#include "agent/database/large_rows.h"

#include <stdatomic.h>

/* The turn outlasts calls into drivers, which lock their own connection, so it is not itself a mutex. */
static GMutex mutex;
static GCond turn_ended;
static bool is_taken;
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
    if (!has_turn) {
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mutex);
        while (is_taken)
            g_cond_wait(&turn_ended, &mutex);
        is_taken = has_turn = true;
    }
    if (size > largest)
        largest = size;
    return true;
}

void large_row_is_gone(void)
{
    if (!has_turn)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mutex);
    is_taken = has_turn = false;
    g_cond_signal(&turn_ended);
}

size_t large_rows_largest(void)
{
    return largest;
}
