#include "agent/cli/sqoop/tool.h"

static const FlagSpec specs[] = {
#define FLAG(groups, name, value, help) {name, value, help, groups, NULL},
#define REFUSED(groups, name, value, refusal) {name, value, NULL, groups, refusal},
#include "agent/cli/sqoop/flags.def"
};

GPtrArray *flags_of_tool(const Tool *tool)
{
    GPtrArray *taken = g_ptr_array_new();
    for (const FlagSpec *spec = tool->own_flags; spec && spec->name; spec++)
        g_ptr_array_add(taken, (void *)spec);
    g_auto(GStrv) also = g_strsplit(tool->also ? tool->also : "", " ", -1);
    for (const FlagSpec *spec = specs; spec < specs + G_N_ELEMENTS(specs); spec++)
        if (spec->groups & (tool->groups | GROUP_EVERY) || g_strv_contains((const char *const *)also, spec->name))
            g_ptr_array_add(taken, (void *)spec);
    return taken;
}

void flags_free(Flags *self)
{
    g_hash_table_unref(self->values);
    g_hash_table_unref(self->properties);
    g_ptr_array_unref(self->conf_files);
    g_ptr_array_unref(self->operands);
    g_strfreev(self->extra);
    g_free(self);
}

const char *flags_get(const Flags *self, const char *name)
{
    return g_hash_table_lookup(self->values, name);
}

const char *flags_property(const Flags *self, const char *name)
{
    return g_hash_table_lookup(self->properties, name);
}

const char *flags_any(const Flags *self, const char *names)
{
    g_auto(GStrv) list = g_strsplit(names, " ", -1);
    void *given = NULL;
    for (char **name = list; *name && !given; name++)
        g_hash_table_lookup_extended(self->values, *name, &given, NULL);
    return given;
}

bool flags_require(const Flags *self, const char *names, GError **error)
{
    g_autoptr(GString) list = g_string_new(names);
    g_string_replace(list, " ", " or --", 0);
    return flags_any(self, names) ||
           fail(error, ERROR_FATAL, "--%s is missing\nhint: see 'help %s'", list->str, self->tool->name);
}

bool flags_exclude(const Flags *self, const char *names, const char *others, const char *hint, GError **error)
{
    const char *one = flags_any(self, names), *other = flags_any(self, others);
    return !one || !other ||
           fail(error, ERROR_FATAL, "--%s cannot go with %s%s\nhint: %s", one, other[1] ? "--" : "-", other, hint);
}
