#pragma once
#include "agent/cli/arguments.h"
#include "agent/job/site.h"

#define FAILURE_UNIT "agent-failure@"

/* What the units of one command share. Paths are absolute. */
typedef struct {
    const Arguments *arguments;
    const Site *site;
    const char *site_file; /* May be NULL. */
    const char *program;
    const char *working_folder;
    const char *run_as; /* NULL for a user's own units. */
    const char *credentials_folder;
} UnitContext;

/* One job's service and timer. */
typedef struct {
    char *name;   /* Without a suffix. */
    char *header; /* The first line of both, which tells whose they are. */
    char *service;
    char *timer;
    GPtrArray *credential_files; /* Paths that the user must fill. Each is named after its variable. */
} Units;

Units *units_new(const Job *job, const UnitContext *context, GError **error);
void units_free(Units *self);

extern const char failure_unit_text[];

/* Unlike realpath, it keeps links: a job is named after its file, and a link may be moved to a new release. */
char *absolute_path(const char *path);
