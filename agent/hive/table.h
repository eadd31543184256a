#pragma once
#include "formats/error.h"

/* What Hive says of a table that exists. No string is NULL; one that Hive did not give is empty. */
typedef struct {
    char *kind; /* MANAGED_TABLE, EXTERNAL_TABLE, VIRTUAL_VIEW and so on. */
    char *location;
    char *serde;
    char *input_format;
    GPtrArray *column_names;
    GPtrArray *column_types;
    GPtrArray *key_names; /* Of its partitions. They are not among the columns. */
    GPtrArray *key_types;
    bool bucketed;
    bool stored_in_subfolders;
    GHashTable *properties; /* The SerDe's, with the table's over them, as readers get them. */
} HiveTable;

/* Reads the cell that DESCRIBE EXTENDED gives under hive.ddl.output.format=json. */
HiveTable *hive_table_from_json(const char *text, GError **error);

/* Reads the rows of DESCRIBE FORMATTED, in which padding makes a space look like an empty value. */
HiveTable *hive_table_from_formatted(const GPtrArray *rows, GError **error);

/* The same for a partition, which has no kind. */
HiveTable *hive_partition_from_formatted(const GPtrArray *rows);

/* Whether that left a delimiter or the NULL marker in doubt. If so, give each line of SHOW CREATE TABLE in turn. */
bool hive_table_may_have_lost_spaces(const HiveTable *self);
void hive_table_restore_spaces(HiveTable *self, const char *line);

bool hive_table_is_orc(const HiveTable *self);

/* NULL if it is not set. */
const char *hive_table_property(const HiveTable *self, const char *key);

/* Whether the property has this value, in any letter case. */
bool hive_table_says(const HiveTable *self, const char *key, const char *value);

void hive_table_free(HiveTable *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HiveTable, hive_table_free)
