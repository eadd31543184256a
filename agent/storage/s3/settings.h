#pragma once
#include "agent/job/site.h"

/* How to reach one bucket, from the site file, else Hadoop's settings, else what Amazon's own tools read. */

typedef struct {
    char *origin;      /* As "https://bucket.s3.eu-west-1.amazonaws.com". */
    char *host;        /* What follows its "//". */
    char *bucket_path; /* What precedes an object's path there: "/bucket", or nothing. */
    char *region;
    GStrv encryption; /* The headers that ask for it on a new object. */
} Endpoint;

bool endpoint_find(Endpoint *self, const char *bucket, const Site *site, GError **error);
void endpoint_clear(Endpoint *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Endpoint, endpoint_clear)

typedef struct {
    char *key_id;
    char *secret;
    char *token;  /* May be NULL. */
    char *origin; /* For messages. */
} Credentials;

bool s3_find_credentials(Credentials *self, const char *bucket, const Site *site, GError **error);
void credentials_clear(Credentials *self);

/* The name that one of Hadoop's fs.s3a settings has for this bucket alone. */
char *s3_bucket_key(const char *bucket, const char *key);

/* Each gives NULL for what is unset or empty. */

const char *s3_variable(const char *name);
/* The profile's region in the shared config file. */
char *s3_profile_region(const Site *site);

/* Whether it can stand in a header: printable ASCII with no space. */
bool s3_is_word(const char *text);
