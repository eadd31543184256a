#pragma once
#include "formats/error.h"

typedef struct ConnectionDriver ConnectionDriver;

/* A source URL taken apart. What the URL does not give is NULL or zero. */
typedef struct {
    const ConnectionDriver *driver;
    char *label; /* Names the database in messages; holds no secret. */
    char *host;
    unsigned port;
    char *database;
    GHashTable *parameters;  /* The URL's query, under the names that the driver's library uses. */
    char *sqlite_path;       /* From sqlite:PATH. */
    char *connection_string; /* From odbc:STRING. */
    char *username;
    char *password;
} Address;

/* Works offline, and refuses a parameter that the driver would not honour. */
Address *address_parse(const char *url, GError **error);
/* The same text for each database of one server, as far as URLs can tell. */
char *address_server(const Address *self);
void address_free(Address *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Address, address_free)
