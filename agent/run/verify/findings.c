#include "agent/run/verify/findings.h"

static void finding_free(void *data)
{
    Finding *self = data;
    g_free(self->name);
    g_free(self->message);
    g_free(self);
}

GPtrArray *findings_new(void)
{
    return g_ptr_array_new_with_free_func(finding_free);
}

void findings_add(GPtrArray *self, const char *kind, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Finding *finding = g_new(Finding, 1);
    *finding = (Finding){kind, g_strdup(name), g_strdup_vprintf(format, arguments)};
    va_end(arguments);
    g_ptr_array_add(self, finding);
}
