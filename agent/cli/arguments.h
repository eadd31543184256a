#pragma once
#include "formats/error.h"

typedef enum {
    FLAG_HELP = 1ULL << 0,
    FLAG_JSON = 1ULL << 1,
    FLAG_CONFIG = 1ULL << 2,
    FLAG_SET = 1ULL << 3,
    FLAG_FORMAT = 1ULL << 4,
    FLAG_SCHEMA = 1ULL << 5,
    FLAG_LIMIT = 1ULL << 6,
    FLAG_DELIMITER = 1ULL << 7,
    FLAG_HEADER = 1ULL << 8,
    FLAG_SOURCE = 1ULL << 9,
    FLAG_PARALLEL = 1ULL << 10,
    FLAG_KEEP_GOING = 1ULL << 11,
    FLAG_ONLY = 1ULL << 12,
    FLAG_FAILED = 1ULL << 13,
    FLAG_DATE = 1ULL << 14,
    FLAG_MAX_AGE = 1ULL << 15,
    FLAG_USER = 1ULL << 16,
    FLAG_RUN_AS = 1ULL << 17,
    FLAG_OUTPUT = 1ULL << 18,
    FLAG_RELOAD = 1ULL << 19,
    FLAG_ACCEPT_GAPS = 1ULL << 20,
    FLAG_ESCAPE = 1ULL << 21,
    FLAG_DRY_RUN = 1ULL << 22,
    FLAG_WAIT = 1ULL << 23,
    FLAG_QUIET = 1ULL << 24,
    FLAG_VERBOSE = 1ULL << 25,
    FLAG_LOG_FORMAT = 1ULL << 26,
    FLAG_PROGRESS = 1ULL << 27,
    FLAG_METRICS_FILE = 1ULL << 28,
    FLAG_USERNAME = 1ULL << 29,
    FLAG_PASSWORD_ENV = 1ULL << 30,
    FLAG_PASSWORD_FILE = 1ULL << 31,
    FLAG_HIVE_DATABASE = 1ULL << 32,
    FLAG_WAREHOUSE_DIR = 1ULL << 33,
    FLAG_METRICS_DIR = 1ULL << 34,
} Flag;

/* What every command that loads job files takes. */
#define FLAGS_OF_JOB_FILES (FLAG_JSON | FLAG_CONFIG | FLAG_SET)
/* What every command that goes on to run them takes. */
#define FLAGS_OF_RUNNING (FLAGS_OF_JOB_FILES | FLAG_PARALLEL | FLAG_KEEP_GOING | FLAG_ONLY)
/* What every command that can take long takes. */
#define FLAGS_OF_PROGRESS (FLAG_QUIET | FLAG_VERBOSE | FLAG_LOG_FORMAT | FLAG_PROGRESS)

/* A command's command line. Strings point into argv. */
typedef struct {
    guint64 given; /* Of Flag. */
    const char *config;
    GHashTable *variables;
    const char *format;
    guint64 limit;
    char delimiter;
    char escape; /* 0 for "none". */
    unsigned parallel;
    GPtrArray *only; /* Of names. */
    GDate first_day, last_day;
    guint64 max_age_seconds;
    guint64 wait_seconds;
    const char *run_as;
    const char *output;
    bool logs_json;
    guint64 progress_seconds;
    const char *metrics_file, *metrics_dir;
    const char *username, *password_env, *password_file, *hive_database, *warehouse_dir;
    char **operands; /* Ends with NULL. */
} Arguments;

/* argv[0] is the command's name. Flags and operands may come in any order. */
bool arguments_parse(Arguments *self, guint64 allowed, int argc, char **argv, GError **error);
void arguments_clear(Arguments *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_clear)

/* Whether $AGENT_DRY_RUN asks for a dry run. Any value but an empty one, 0, false, no and off does. */
bool environment_asks_dry_run(void);
/* For a command that writes, and has no dry run. Prints why it must not go on. */
bool arguments_check_no_dry_run(const Arguments *self);

typedef struct {
    Flag flag;
    const char *name;  /* With no dashes. */
    const char *value; /* What the help calls its value; NULL if it takes none. */
    const char *help;
    size_t text_offset; /* Of the member of Arguments that takes the value as it is; else 0. */
} FlagRow;

/* Of FlagRow: those that are allowed, and --help. */
GPtrArray *arguments_flags(guint64 allowed);
/* A line of help per flag. */
char *arguments_describe(guint64 allowed);
