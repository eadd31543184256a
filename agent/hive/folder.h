#pragma once
#include "formats/error.h"

/* Folders are named by Hadoop's URLs, in which every character of the path stands for itself. */

bool hive_folder_is_local(const char *url);

/* The path alone, inside `url`. */
const char *hive_folder_path(const char *url);

/* Sees through the ways to spell one folder: letter case in the host, HDFS's default port, spare slashes. */
bool hive_folder_equal(const char *a, const char *b);

/* Whether the path of `url` is that of `folder` or lies under it, whatever their servers. */
bool hive_folder_path_holds(const char *folder, const char *url);
