#pragma once
#include "formats/error.h"

/* A partition is named by its folder in the table's: "key=value/key=value". */

#define HIVE_NULL_PARTITION "__HIVE_DEFAULT_PARTITION__"

/* Adds a level to `folder`, which may be empty. Refuses a value that would not come back as it is, from the folder or,
 * if `for_hive`, from Hive; the error then says why and gives no remedy. */
bool partition_name_add(GString *folder, const char *key, const char *value, size_t size, bool for_hive,
                        GError **error);

/* The value in one level. */
char *partition_name_value(const char *level);

/* Whether `path` is `folder` or lies under it. Every path is under "". */
bool partition_name_holds(const char *folder, const char *path);
