#pragma once
#include "agent/job/draft.h"

typedef struct Tool Tool;

/* Sqoop's groups of options. Every tool takes --help, --verbose, --config and Hadoop's generic arguments. */
typedef enum {
    GROUP_EVERY = 1 << 0,
    GROUP_COMMON = 1 << 1, /* The connection. */
    GROUP_JOB = 1 << 2,    /* Ours: --print-job and the like. */
    GROUP_IMPORT = 1 << 3,
    GROUP_SINGLE = 1 << 4, /* Of an import of one table or query. */
    GROUP_OUT = 1 << 5,
    GROUP_IN = 1 << 6,
    GROUP_CODEGEN = 1 << 7,
    GROUP_HIVE = 1 << 8,
    GROUP_HCATALOG = 1 << 9,
    GROUP_HCATALOG_IMPORT = 1 << 10,
    GROUP_HBASE = 1 << 11,
    GROUP_ACCUMULO = 1 << 12,
    GROUP_VALIDATE = 1 << 13,
    GROUP_EXPORT = 1 << 14,
} FlagGroup;

typedef struct {
    const char *name;  /* With no dashes. */
    const char *value; /* What the help calls its value; NULL if it takes none. */
    const char *help;
    unsigned groups;     /* Of FlagGroup; 0 in a tool's own flags. */
    const char *refusal; /* What to do instead, if we do not support it. */
} FlagSpec;

/* A tool's command line. It owns its strings. */
typedef struct {
    const Tool *tool;
    GHashTable *values;     /* From a flag's long name to its first value, which is "" if it takes none. */
    GHashTable *properties; /* From -D and -fs. */
    GPtrArray *conf_files;  /* From -conf. */
    GPtrArray *operands;
    char **extra; /* What follows the first "--", ending with NULL; NULL without one. */
} Flags;

/* Replaces each --options-file by the words of its file. Free the result with g_strfreev. */
char **flags_expand_files(char **words, GError **error);

/* `words` are a tool's name and its flags, with options files already expanded; they end with NULL. */
Flags *flags_parse(char **words, GError **error);
/* Part of that: what sqoop-site.xml and the files of -conf say. */
bool flags_add_file_properties(Flags *flags, GError **error);
void flags_free(Flags *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Flags, flags_free)

/* By the long name with no dashes, such as "num-mappers"; -P is "P". NULL if it was not given. */
const char *flags_get(const Flags *self, const char *name);
/* Of -D. NULL likewise. */
const char *flags_property(const Flags *self, const char *name);

/* The first of `names`, which spaces separate, that was given; or NULL. */
const char *flags_any(const Flags *self, const char *names);
/* Fails, naming them, unless one of `names` was given. */
bool flags_require(const Flags *self, const char *names, GError **error);

/* Fails, naming both, if one of `names` was given with one of `others`. */
bool flags_exclude(const Flags *self, const char *names, const char *others, const char *hint, GError **error);

/* Of FlagSpec: those that `tool` takes. */
GPtrArray *flags_of_tool(const Tool *tool);
