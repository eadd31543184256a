#include "agent/job/site.h"

#include "agent/job/node.h"

char *site_locate(const Site *self, const char *key)
{
    return node_locate(self->settings, key);
}
