#pragma once
#include <glib.h>
#include <stdbool.h>

/* options.def as data. */

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef enum {
    SHAPE_SCALAR,
    SHAPE_LIST,     /* Of scalars; one scalar serves too, with commas between items unless it is SQL. */
    SHAPE_PAIRS,    /* Scalars under keys that the user picks. */
    SHAPE_MAPPING,  /* The keys of a section; a scalar stands for its "url", if it has one. */
    SHAPE_SOURCE,   /* A mapping, or the name of one in the site file. */
    SHAPE_DEFAULTS, /* A mapping that need not be complete. */
    SHAPE_NAMED,    /* Mappings under keys that the user picks. */
} Shape;

typedef enum {
    SCALAR_TEXT, /* One line, not empty. */
    SCALAR_SQL,
    SCALAR_COMMAND,
    SCALAR_VARIABLE_NAME,
    SCALAR_INPUT_PATH,
    SCALAR_DATABASE_URL,
    SCALAR_NUMBER,
    SCALAR_DURATION,
    SCALAR_SIZE,
    SCALAR_CALENDAR,
    SCALAR_TIME_ZONE,
    SCALAR_TYPE,
    SCALAR_CLASS_NAME,
    SCALAR_BOOLEAN,
    SCALAR_CHOICE,
    SCALAR_CHARACTER,
    SCALAR_CHARACTER_OR_NONE,
    SCALAR_NULL_MARKER,
    SCALAR_REPLACEMENT,
} ScalarKind;

typedef struct Section Section;

typedef struct {
    const char *key;
    const char *sqoop_flags; /* Separated by spaces; may be NULL. */
    const char *fallback;    /* The default, in Markdown; may be NULL. The loader applies that of a number. */
    const char *help;
    Shape shape;
    ScalarKind kind;
    unsigned minimum, maximum;
    const char *const *choices; /* Ends with NULL. */
    const Section *section;
} Option;

typedef struct {
    bool at_most_one; /* Otherwise at least one. */
    const char *hint;
    const char *const *keys; /* Ends with NULL. */
} Rule;

struct Section {
    const char *name;
    const Option *options; /* Ends with one that has no key. */
    const Rule *rules;     /* Ends with one that has no keys. */
};

extern const Section yarn_section, source_section, text_section, incremental_section, job_section, filesystem_section,
    hive_section, s3_section, kerberos_section, site_section, hbase_section;

/* Letter case is free, and "_" or a space may stand for "-". NULL if the section has no such key. */
const Option *section_find(const Section *self, const char *key);

/* "'a', 'b' or 'c'", for names that end with NULL. */
char *join_alternatives(const char *const *names);
