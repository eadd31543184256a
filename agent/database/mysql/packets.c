#include "agent/database/mysql/packets.h"

#include "agent/database/large_rows.h"

#include <mysql.h>

#define MODE_READ 0

/* Exported, but declared only in a header that is not installed. */
typedef void (*TrafficCallback)(int mode, MYSQL *handle, const unsigned char *data, size_t size);
int ma_pvio_register_callback(my_bool add, TrafficCallback callback);

static _Thread_local MYSQL *swollen;

/* The library reads a long packet straight into its buffer, so the address tells how much has come. */
static void on_traffic(int mode, MYSQL *handle, const unsigned char *data, size_t size)
{
    if (mode != MODE_READ || !handle || (ssize_t)size <= 0)
        return;
    const size_t filled = (uintptr_t)data + size - (uintptr_t)handle->net.buff;
    if (filled > LARGE_BYTES && filled <= handle->net.max_packet && large_row_arrives(filled))
        swollen = handle;
}

/* Before any thread starts, as the library's list of callbacks has no lock. */
__attribute__((constructor)) static void watch_traffic(void)
{
    ma_pvio_register_callback(true, on_traffic);
}

void my_packets_discard(void)
{
    const MYSQL *handle = g_steal_pointer(&swollen);
    /* A lost connection has freed the buffer, and a compressed one keeps the next packets in it. */
    if (handle && handle->net.buff && !(handle->net.compress && handle->net.remain_in_buf))
        discard_pages(handle->net.buff, handle->net.max_packet);
}
