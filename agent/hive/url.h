#pragma once
#include "formats/error.h"

typedef enum { HIVE_AUTH_PLAIN, HIVE_AUTH_NOSASL } HiveAuth;

/* jdbc:hive2://HOST:PORT/DATABASE;options?hiveconf#hivevars, with or without "jdbc:". */
typedef struct {
    char *host;
    unsigned port;
    char *database;
    HiveAuth auth;
    char *user;           /* May be NULL. */
    char *password;       /* May be NULL. */
    GHashTable *settings; /* For the session, under the keys that OpenSession takes. */
} HiveUrl;

/* An option that we cannot honour is refused by name. No message repeats an option's value. */
HiveUrl *hive_url_parse(const char *text, GError **error);
void hive_url_free(HiveUrl *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HiveUrl, hive_url_free)
