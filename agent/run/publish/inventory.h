#pragma once
#include "agent/run/publish/dataset.h"

/* Which data files a target has. `entries` is always the listing of its top folder. */

/* Prefers a name that Hadoop's programs would give. `*out_path` is NULL if there is no data file. */
bool inventory_find_data_file(const Location *target, const GPtrArray *entries, char **out_path, GError **error);

/* The data files in and under `folder`, or the whole target if that is NULL, as StagedFiles with folder, final name
 * and length. A missing folder has none. */
GPtrArray *inventory_list(const Location *target, const char *folder, GError **error);

/* Whether the top folder is not as `head` left it. Looking into every partition would make each run cost more than
 * the last. */
bool inventory_differs(const GPtrArray *entries, const Record *head);
