#pragma once
#include "formats/error.h"

/* An ODBC connection string. Drivers disagree on which of two equal keys counts, so each key is held once. */
typedef struct Attributes Attributes;

Attributes *attributes_parse(const char *text, GError **error);
void attributes_free(Attributes *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Attributes, attributes_free)

/* For what must last as long as the connection is being made. */
void attributes_call_when_freed(Attributes *self, void (*release)(void));

/* From the string, else from the DSN that it names. NULL if neither has the key. */
char *attributes_get(const Attributes *self, const char *key);

/* Puts the key last, with braces only if it needs them, since many drivers take them off few keys. */
void attributes_set(Attributes *self, const char *key, const char *value);
void attributes_set_in_braces(Attributes *self, const char *key, const char *value);

/* How far a driver follows the standard on values in braces. */
typedef enum { BRACES_STANDARD, BRACES_WITHOUT_ESCAPE, BRACES_NONE } Braces;

/* Takes the braces off where the driver would misread them. Fails if a value then cannot be written. */
bool attributes_suit_braces(Attributes *self, Braces braces, GError **error);

/* Does nothing if the user gave the key. */
void attributes_set_default(Attributes *self, const char *key, const char *value);

/* The file of the driver that the string or its DSN names, as far as odbcinst.ini tells. May be NULL. */
char *attributes_library(const Attributes *self);

char *attributes_to_string(const Attributes *self);

/* The names in odbcinst.ini or in odbc.ini. */
GStrv odbc_installed_drivers(void);
GStrv odbc_installed_sources(void);
char *odbc_driver_library(const char *driver);

/* Call it before unixODBC. Each of its two libraries notes where its files are at first use, without a lock. */
void odbc_settle_paths(void);
