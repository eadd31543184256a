#pragma once
#include "agent/database/address.h"

/* What to do with one parameter of a source URL. A table of them ends with a NULL name. */
typedef struct {
    const char *name;   /* Matched in any case. */
    const char *key;    /* Its name in Address.parameters; NULL if ignoring it changes nothing. */
    const char *values; /* A regular expression for the values that are honoured, in any case; NULL for all. */
    const char *hint;   /* The remedy for any other value, where the expression does not explain itself. */
} UrlParameter;

/* The parameters of one family of URLs. */
typedef struct {
    const UrlParameter *known;
    /* Folds the many ways to say one thing into the keys that the driver reads. `scheme` is in lower case. */
    bool (*settle)(GHashTable *parameters, const char *scheme, GError **error);
} UrlRules;

#define NATIVE_URL(scheme, name, port) extern const UrlRules name##_url_rules;
#include "agent/database/databases.def"

#define URL_BOOLEAN "true|false"
#define URL_NUMBER "\\d{1,9}"

/* Keys in Address.parameters that are for the layers above the driver. */
#define URL_TINYINT_IS_BOOLEAN "tinyint-is-boolean"
#define URL_ZERO_DATES "zero-dates"   /* Present if they become NULL. */
#define URL_SERVER_ZONE "server-zone" /* Present if it is not UTC. It has no effect. */
#define URL_STANDBY_IS_READ_ONLY "standby-is-read-only"

/* Seconds to wait for a connection where the URL does not say. */
#define DEFAULT_CONNECT_SECONDS 5

/* Adds what `query`, the text after the "?", holds. Values checked against an expression are put in lower case. */
bool url_parameters_parse(const char *query, const UrlParameter *known, GHashTable *parameters, GError **error);

/* The names in `query` that have no effect, with commas between them; NULL if there is none. */
char *url_parameters_ignored(const char *query, const UrlParameter *known);

/* As url_parameters_parse, for JDBC's NAME=VALUE;NAME={VALUE}, which has no percent-encoding. */
bool url_parameters_parse_properties(const char *text, const UrlParameter *known, GHashTable *parameters,
                                     GError **error);

/* NULL if it is absent. */
const char *url_parameter(const Address *address, const char *key);
bool url_parameter_is(GHashTable *parameters, const char *key, const char *value);

/* Removes a parameter and returns its value, or NULL. */
char *url_parameters_take(GHashTable *parameters, const char *key);
void url_parameters_set(GHashTable *parameters, const char *key, const char *value);

/* Returns `fallback` for a number that is absent or zero. */
unsigned url_parameters_number(GHashTable *parameters, const char *key, unsigned fallback);

/* Undoes percent-encoding. The error never shows the text, which may be a secret. */
char *url_unescape(const char *start, const char *end, GError **error);
