#pragma once
#include "formats/format.h"

/* Settings as the user gave them: a key that was left out is NULL, zero or its UNSET value.
 * Paths to local inputs are already absolute. Nothing changes after loading. */

typedef struct {
    char *username;
    char *password_env;
    char *password_file; /* A path or a URL. */
    char *password_command;
} Login;

typedef struct {
    char *url;
    Login login;
} SourceSettings;

typedef struct TextSettings TextSettings;

typedef struct {
    char *name;
    SourceSettings *source;
    char *table;
    char *query;
    char **columns;
    unsigned columns_count;
    char *where;
    char *split_by;
    char *boundary_query;
    unsigned mappers; /* Never zero. */
    char *target_dir;
    char *warehouse_dir;
    bool delete_target;
    bool append;
    FormatId format;
    Codec compression;
    TextSettings *text;
    char *hive_table;

    struct Node *settings; /* Private: the keys as checked, with their places. */
} Job;

/* Returns "FILE:LINE" of a key such as "source.url", or of the job if the key was left out. */
char *job_locate(const Job *self, const char *key);

/* Lays the job's `text` keys over `style`. */
void job_apply_text_settings(const Job *self, TextStyle *style);

void job_free(Job *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_free)
