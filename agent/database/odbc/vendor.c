#include "agent/database/odbc/vendor.h"

#include "agent/database/odbc/diagnostics.h"

#include <string.h>

GStrv vendor_take_apart(const char *pattern, const char *text)
{
    g_autoptr(GRegex) shape = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(shape, text, 0, &match) ? g_match_info_fetch_all(match) : NULL;
}

bool vendor_fail_malformed(const char *forms, GError **error)
{
    return fail(error, ERROR_FATAL, "the source URL is malformed\nhint: write %s", forms);
}

static char *find_driver(const char *library)
{
    g_auto(GStrv) names = odbc_installed_drivers();
    const char *newest = NULL;
    for (char **name = names; *name; name++) {
        g_autofree char *path = odbc_driver_library(*name);
        g_autofree char *file = g_path_get_basename(path ? path : "");
        if (strstr(file, library) && (!newest || strverscmp(*name, newest) > 0))
            newest = *name;
    }
    return g_strdup(newest);
}

Attributes *vendor_attributes_new(const Address *address, const char *const *libraries, const char *hint,
                                  GError **error)
{
    g_autofree char *driver = g_strdup(g_hash_table_lookup(address->parameters, "driver"));
    for (; !driver && *libraries; libraries++)
        driver = find_driver(*libraries);
    if (!driver) {
        g_autofree char *installed = odbc_listed(odbc_installed_drivers());
        fail(error, ERROR_FATAL, "no ODBC driver for %s is installed\nhint: %s; installed drivers: %s", address->label,
             hint, installed);
        return NULL;
    }
    Attributes *attributes = attributes_parse("", NULL);
    attributes_set(attributes, "Driver", driver);
    if (address->username)
        attributes_set(attributes, "UID", address->username);
    if (address->password)
        attributes_set_in_braces(attributes, "PWD", address->password);
    return attributes;
}

void vendor_copy_parameter(const Address *address, const char *parameter, Attributes *attributes, const char *key)
{
    const char *value = g_hash_table_lookup(address->parameters, parameter);
    if (value && *value)
        attributes_set(attributes, key, value);
}
