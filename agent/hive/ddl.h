#pragma once
#include "agent/hive/sql.h"
#include "formats/format.h"

/* Files as Hive is told of them. */
typedef struct {
    const char *folder; /* Hadoop's URL. */
    const Schema *schema;
    const FileLayout *layout;
} HiveFiles;

/* Hive's name, in lower case, for the type that a `format` file gives a column of `type`. */
char *hive_type_name(Type type, FormatId format);

char *hive_ddl_create_database(const HiveName *name);

/* Fails if the table exists, so that one made meanwhile is never taken for ours. */
char *hive_ddl_create_table(const HiveName *name, const HiveFiles *files);

/* Stops Hive from answering COUNT(*) and MAX out of statistics on files that are gone. */
char *hive_ddl_reset_statistics(const HiveName *name);
