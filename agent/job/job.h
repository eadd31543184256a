#pragma once
#include "formats/format.h"

/* Settings as the user gave them: a key that was left out is NULL, zero or its UNSET value.
 * Paths to local inputs are already absolute. Nothing changes after loading. */

typedef struct {
    char *username;
    char *password_env;
    char *password_file; /* A path or a URL. */
    char *password_command;
    char *password_alias;
} Login;

static inline bool login_names_password(const Login *self)
{
    return self->password_env || self->password_file || self->password_command || self->password_alias;
}

typedef struct {
    char *url;
    Login login;
    char **init_sql;
    unsigned init_sql_count;
    unsigned max_connections;
} SourceSettings;

/* An entry of a mapping whose keys the user picks. */
typedef struct {
    char *name;
    char *value;
} Pair;

typedef enum { SPLIT_WHEN_UNSET, SPLIT_WHEN_LARGE, SPLIT_WHEN_ALWAYS, SPLIT_WHEN_KEYED } SplitWhen;
typedef enum { TYPES_UNSET, TYPES_EXACT, TYPES_COMPATIBLE, TYPES_SQOOP } TypeRules;
typedef enum { NAME_STYLE_UNSET, NAME_STYLE_SOURCE, NAME_STYLE_SQOOP } NameStyle;
typedef enum { UNREPRESENTABLE_UNSET, UNREPRESENTABLE_FAIL, UNREPRESENTABLE_SET_NULL } Unrepresentable;
typedef enum { SCHEMA_CHANGE_UNSET, SCHEMA_CHANGE_ADD_COLUMNS, SCHEMA_CHANGE_FAIL } SchemaChange;
typedef enum { HIVE_STORAGE_UNSET, HIVE_STORAGE_FILES, HIVE_STORAGE_ORC } HiveStorage;
typedef enum { UPDATE_MODE_UNSET, UPDATE_MODE_UPDATE_ONLY, UPDATE_MODE_UPSERT } UpdateMode;

typedef enum { INCREMENTAL_UNSET, INCREMENTAL_APPEND, INCREMENTAL_LASTMODIFIED } IncrementalMode;
typedef enum { OLD_ROWS_UNSET, OLD_ROWS_KEEP, OLD_ROWS_REPLACE, OLD_ROWS_REFUSE } OldRows;
typedef enum { CHANGED_ROWS_UNSET, CHANGED_ROWS_FAIL, CHANGED_ROWS_SKIP, CHANGED_ROWS_ADD } ChangedRows;

typedef struct {
    IncrementalMode mode;
    char *check_column;
    char *last_value;
    char *from;
    char *state_dir;
    char **key;
    unsigned key_count;
    char **merge_key;
    unsigned merge_key_count;
    uint64_t join_below; /* In bytes. */
    OldRows old_rows;
    ChangedRows changed_rows;
    uint64_t *lookback_seconds;
    unsigned window_rows;
} IncrementalSettings;

typedef enum { ENGINE_UNSET, ENGINE_LOCAL, ENGINE_YARN } Engine;

typedef struct {
    char *queue;
    char *name;
    char *work_dir;
    Pair *properties;
    unsigned properties_count;
} YarnSettings;

typedef struct {
    char *url;
    char *table;
    char *column_family;
    char **row_key;
    unsigned row_key_count;
    bool store_key;
    bool create;
} HbaseSettings;

typedef enum { DATASET_UNSET, DATASET_PARTITIONED, DATASET_SEQUENTIAL, DATASET_GENERATION } DatasetType;
typedef enum { FILE_NAMES_UNSET, FILE_NAMES_PARTS, FILE_NAMES_MEMBERS } FileNames;

typedef struct TextSettings TextSettings;

typedef struct {
    char *name;
    SourceSettings *source;
    char *table;
    char *query;
    char **tables;
    unsigned tables_count;
    char **exclude_tables;
    unsigned exclude_tables_count;
    bool with_views;
    bool loose_exclusions;
    char **columns;
    unsigned columns_count;
    char **exclude_columns;
    unsigned exclude_columns_count;
    char *where;
    char *split_by;
    char *boundary_query;
    char *table_hints;
    bool relaxed_isolation;
    unsigned mappers; /* Never zero. */
    SplitWhen split_when;
    char *target_dir;
    char *warehouse_dir;
    bool delete_target;
    bool append;
    char *replace_if_in;
    bool replace_if_dropped;
    bool replace_increments;
    bool keep_empty_files;
    Pair *partition;
    unsigned partition_count;
    char **partition_by;
    unsigned partition_by_count;
    bool partition_as_hive;
    FormatId format;
    Codec compression;
    TextSettings *text;
    char *replace_hive_delimiters;
    char *record_class;
    char *record_name;
    Pair *column_types; /* Each value is a valid type. */
    unsigned column_types_count;
    TypeRules types;
    bool keep_decimals;
    bool java_times;
    NameStyle names;
    Unrepresentable unrepresentable;
    char *hive_table;
    Pair *hive_column_types;
    unsigned hive_column_types_count;
    HiveStorage hive_storage;
    Pair *hive_properties;
    unsigned hive_properties_count;
    bool hive_create_only;
    bool hive_recreate;
    IncrementalSettings *incremental;
    SchemaChange schema_change;
    char *export_dir;
    char *export_hive_table;
    char **update_key;
    unsigned update_key_count;
    UpdateMode update_mode;
    char *delete_where;
    char *call;
    char *staging_table;
    bool clear_staging_table;
    HbaseSettings *hbase;
    char *dataset;
    DatasetType dataset_type;
    unsigned record_length;
    char *code_page;
    FileNames file_names;
    unsigned min_rows;
    bool verify;
    uint64_t timeout_seconds;
    uint64_t memory_limit; /* In bytes. */
    char *schedule;
    Engine engine;
    YarnSettings *yarn;

    bool is_reloading;     /* No key: the run of an incremental job has --reload. */
    struct Node *settings; /* Private: the keys as checked, with their places. */
} Job;

static inline bool job_is_export(const Job *self)
{
    return self->export_dir || self->export_hive_table;
}

static inline bool job_keeps_last_increment_only(const Job *self)
{
    return self->incremental && self->incremental->old_rows == OLD_ROWS_REPLACE;
}

/* No increment is no reason to take the last one away. */
static inline bool job_skips_increment_of(const Job *self, uint64_t rows)
{
    return rows == 0 && job_keeps_last_increment_only(self) && !self->is_reloading && self->min_rows == 0;
}

/* Returns "FILE:LINE" of a key such as "source.url", or of the job if the key was left out. */
char *job_locate(const Job *self, const char *key);

/* The path of the job's file, as it was given. */
const char *job_file(const Job *self);

/* Whether every key has the same value in both. */
bool job_equal(const Job *self, const Job *other);

/* Lays the job's `text` keys over `style`. */
void job_apply_text_settings(const Job *self, TextStyle *style);

void job_free(Job *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_free)
