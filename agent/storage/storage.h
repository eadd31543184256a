#pragma once
#include "agent/job/site.h"
#include "agent/net/cancel.h"

/* A file system. Workers share one, so calls may overlap. Paths are absolute. */
typedef struct Storage Storage;

/* A place on a file system. */
typedef struct {
    Storage *storage;
    char *path;
    char *url; /* For messages and reports. */
} Location;

/* Checks, offline, a path or URL that a job gives. */
bool location_check(const char *text, const Site *site, GError **error);

/* A URL's scheme picks the driver. A bare path is on the site's file system: if relative, under the user's home
 * there, or the current folder on the local disk. */
Location *location_open(const char *text, const Site *site, GError **error);
void location_free(Location *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Location, location_free)

/* The URL by which Hadoop's own programs reach it, as hdfs://host:8020/path or file:///path. */
char *location_hadoop_url(const Location *self, GError **error);

GBytes *storage_read_all(Storage *self, const char *path, GError **error);
