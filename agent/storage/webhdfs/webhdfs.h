#pragma once
#include "agent/storage/storage.h"

/* HDFS through its REST interface, or through HttpFS. */

/* Checks a NameNode's address and returns its one spelling, as "webhdfs://host:9870". */
char *webhdfs_namenode_url(const char *scheme, const char *authority, GError **error);

/* `namenodes` holds such URLs, all of one cluster. Nothing is sent yet. */
Storage *webhdfs_open(GPtrArray *namenodes, const char *user);

char *webhdfs_home(Storage *storage, GError **error);

/* Fails unless hdfs://AUTHORITY is this cluster. */
bool webhdfs_check_cluster(Storage *storage, const char *authority, GError **error);
