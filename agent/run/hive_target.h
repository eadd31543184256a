#pragma once
#include "agent/hive/partitions.h"
#include "agent/hive/table.h"
#include "agent/storage/storage.h"

/* A job's `hive-table`. Call the steps in the order given here; those before `declare` change nothing. */
typedef struct HiveTarget HiveTarget;

/* Checks, offline, the table's name and that the site has a usable Hive URL. */
bool hive_target_check_job(const Job *job, const Site *site, GError **error);

/* Connects and looks the table up. `password` may be NULL. `job`, `site` and `cancel` must outlive the result. */
HiveTarget *hive_target_open(const Job *job, const Site *site, const char *password, Cancel *cancel, GError **error);

/* Hadoop's URL of the table's folder, or of where Hive would put a new one. For a table that takes no
 * files, the folder to fill it from. */
char *hive_target_folder(HiveTarget *self, GError **error);

/* Says where the job writes. If that is not the table's folder, and we may not write there, Hive must do it. */
bool hive_target_place(HiveTarget *self, const Location *target, GError **error);
bool hive_target_takes_inserts(const HiveTarget *self);

/* Adds the remedy if `error` says that a folder which the job did not choose is closed to us. Returns false. */
bool hive_target_explain_refusal(const HiveTarget *self, GError **error);

/* In the job's partition, if it names one. */
bool hive_target_has_rows(HiveTarget *self, bool *out_has_rows, GError **error);
bool hive_target_look_again(HiveTarget *self, GError **error);

/* As database.table. */
char *hive_target_full_name(const HiveTarget *self);

/* NULL if there is none yet. */
const HiveTable *hive_target_table(const HiveTarget *self);

/* Whether `hive-recreate` has found a table to drop. */
bool hive_target_will_drop(const HiveTarget *self);

/* For an export, which opens its `export-hive-table` and takes none of the other steps. */
const HiveName *hive_target_name(const HiveTarget *self);
HiveSession *hive_target_session(const HiveTarget *self);
const HiveLogin *hive_target_login(const HiveTarget *self);

/* Lets a table of ours be dropped and made again, where ALTER cannot give it the files' columns. */
void hive_target_allow_remaking(HiveTarget *self);

/* If the table exists, sets `layout`'s format and text style to the table's and returns true. */
bool hive_target_existing_layout(const HiveTarget *self, FileLayout *layout);

/* Whether this server reads Parquet timestamps only as INT96. */
bool hive_target_needs_int96(const HiveTarget *self);

/* Must come before what follows. `partitions` must outlive `self`, and is read as it then stands. */
void hive_target_follow_partitions(HiveTarget *self, HivePartitions *partitions);

/* Refuses files that Hive would not return exactly: a table that exists with another folder, format or columns,
 * a codec that the server cannot read, a folder that it cannot see. A read that starts again calls it again. */
bool hive_target_prepare(HiveTarget *self, const Location *target, Schema *schema, const FileLayout *layout,
                         GError **error);

/* Before the commit: refuses partitions that Hive would not read from their folders. */
bool hive_target_check_partitions(HiveTarget *self, GError **error);

/* Appends the statements by which `declare` would make or change the table. */
bool hive_target_list_ddl(HiveTarget *self, GPtrArray *statements, GError **error);

/* What `declare` would do to the columns of a table that exists, in words; NULL for nothing. */
char *hive_target_describe_changes(const HiveTarget *self);

/* Once the files are published: creates the database and the table if absent, or gives it the files' columns and drops
 * stale statistics. Reconnects if the session was lost meanwhile, and is not stopped by `cancel`. */
bool hive_target_declare(HiveTarget *self, GError **error);

/* Lays a temporary table over a subfolder of the target, and has Hive check the INSERT from it, but not run it. */
bool hive_target_prepare_insert(HiveTarget *self, const char *subfolder, bool overwrite, GError **error);
/* After a failure some or all of the rows may be in the table. */
bool hive_target_insert(HiveTarget *self, GError **error);

void hive_target_free(HiveTarget *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HiveTarget, hive_target_free)
