#include "formats/error.h"

/* G_DEFINE_QUARK would keep it in a variable that threads write without a lock. */
GQuark agent_error_quark(void)
{
    return g_quark_from_static_string("agent_error");
}
