#pragma once
#include "agent/database/odbc/session.h"
#include "agent/database/url_parameters.h"

/* A database that has URLs of its own, and is reached through whichever of its ODBC drivers is installed. */
struct OdbcVendor {
    /* The connection string, with the login. */
    Attributes *(*attributes)(const Address *address, GError **error);
    /* Optional. A better hint for a connection that failed before its login, or NULL. */
    const char *(*explain_outage)(const Address *address);
};

/* The function takes apart what follows the scheme of a JDBC URL, which is unlike other URLs. */
#define ODBC_URL(name, port)                                                                                           \
    extern const OdbcVendor name##_vendor;                                                                             \
    extern const UrlRules name##_url_rules;                                                                            \
    bool name##_parse_jdbc(Address *address, const char *text, GError **error);
#include "agent/database/databases.def"

/* The whole match and its groups, or NULL. Case does not matter. */
GStrv vendor_take_apart(const char *pattern, const char *text);
bool vendor_fail_malformed(const char *forms, GError **error);

/* Begins a connection string with the URL's `driver`, else with the newest installed one whose file name holds the
 * earliest of `libraries`. Fails with `hint` if there is none. */
Attributes *vendor_attributes_new(const Address *address, const char *const *libraries, const char *hint,
                                  GError **error);

/* Sets an attribute from a parameter, if the URL has that. */
void vendor_copy_parameter(const Address *address, const char *parameter, Attributes *attributes, const char *key);
