#pragma once
#include "agent/hive/catalog.h"
#include "agent/hive/ddl.h"
#include "agent/run/hive_target.h"

/* What a session needs for as long as it lives, which may be longer than one job. */
typedef struct {
    HiveUrl *url;
    char *password;
    HiveLogin login;
    HiveSession *spare_session;
    int64_t spare_since;
} HiveLine;

void hive_line_free(HiveLine *self);
/* Leaves the line and its idle session to a later job of this run. */
void hive_line_park(HiveLine *self, HiveSession *session, const Site *site);
/* One that was parked at most this long ago, or NULL. */
HiveLine *hive_line_take(const Site *site, int64_t fresh_micros);

struct HiveTarget {
    const Job *job;
    const Site *site;
    HiveLine *line;
    HiveName name;

    HiveSession *session;
    HiveEntry entry;
    HiveTable *doomed; /* The table that `hive-recreate` will drop. The entry then has none. */
    int64_t looked_up_at;
    bool may_remake;
    bool is_declared;
    HivePartitions *partitions;
    bool by_insert;
    GPtrArray *unsent; /* While it is set, statements go there and not to Hive. */
    char *insert;      /* The statement that is prepared. */

    /* What hive_target_prepare accepted. */
    char *folder;
    Schema *schema;
    FileLayout layout;
};

/* Puts "cannot ACTION Hive table NAME" before the error, and returns false. */
bool hive_target_failed_to(const HiveTarget *self, const char *action, GError **error);

/* Takes `sql`. */
bool hive_target_execute(HiveTarget *self, char *sql, const char *action, GError **error);

/* Whether the table was looked up so recently that it need not be again. */
bool hive_target_is_fresh(const HiveTarget *self);

bool hive_target_set_folder(HiveTarget *self, const Location *target, GError **error);

/* What follows needs hive_target_prepare. */

HiveFiles hive_target_files(const HiveTarget *self);
bool hive_target_check_fit(const HiveTarget *self, GError **error);

/* The statements that give the existing table the files' columns. */
GPtrArray *hive_target_plan_changes(const HiveTarget *self, GError **error);

/* Whether the files are within the doomed table's folder, which DROP TABLE may delete. */
bool hive_target_drop_endangers_files(const HiveTarget *self);
