#include "agent/cli/arguments.h"

#include "agent/cli/output.h"
#include "agent/job/notation.h"
#include "formats/suggest.h"

#include <getopt.h>

#define DEFAULT_PARALLEL 4
#define MAX_PARALLEL 256
#define MAX_DAYS 3660
/* Past the characters that getopt returns. */
#define FIRST_OPTION 256

#define KEPT_IN(member) .text_offset = offsetof(Arguments, member)

static const FlagRow flags[] = {
    {FLAG_CONFIG, "config", "FILE", .help = "The site file, which says where the cluster is", KEPT_IN(config)},
    {FLAG_SET, "set", "NAME=VALUE", .help = "Give ${NAME} a value; may be repeated"},
    {FLAG_FORMAT, "format", "NAME", .help = "Print as table, csv or jsonl; a terminal gets a table, anything else csv",
     KEPT_IN(format)},
    {FLAG_SCHEMA, "schema", NULL, .help = "Print the columns and their types, not the rows"},
    {FLAG_LIMIT, "limit", "N", .help = "Stop after N rows"},
    {FLAG_DELIMITER, "delimiter", "CHAR", .help = "What separates fields, in text that another program wrote"},
    {FLAG_ESCAPE, "escape", "CHAR", .help = "The escape character of such text, or none"},
    {FLAG_HEADER, "header", NULL, .help = "Such text begins with the names of its columns"},
    {FLAG_SOURCE, "source", NULL, .help = "Also read the database, and compare every column with it"},
    {FLAG_PARALLEL, "parallel", "N",
     .help = "The most jobs and tables at once (default: " G_STRINGIFY(DEFAULT_PARALLEL) ")"},
    {FLAG_KEEP_GOING, "keep-going", NULL, .help = "Run the valid jobs even if a job file is wrong"},
    {FLAG_ONLY, "only", "NAME", .help = "Take just the job of this name; may be repeated"},
    {FLAG_FAILED, "failed", NULL, .help = "Run just the jobs and tables whose last run on this host failed"},
    {FLAG_DATE, "date", "DAY[..DAY]", .help = "Run once for each day, oldest first, with that day as ${today}"},
    {FLAG_WAIT, "wait", "TIME", .help = "Wait up to a time such as 10m for another run to release a target"},
    {FLAG_MAX_AGE, "max-age", "TIME", .help = "Exit 1 unless every job has succeeded within a time such as 2h"},
    {FLAG_USER, "user", NULL, .help = "Write units for your own service manager, not the system's"},
    {FLAG_RUN_AS, "run-as", "USER", .help = "Who runs the system's services (default: you, also under sudo)",
     KEPT_IN(run_as)},
    {FLAG_OUTPUT, "output", "DIR", .help = "The folder to write to (default: systemd's own; for init, jobs)",
     KEPT_IN(output)},
    {FLAG_RELOAD, "reload", NULL, .help = "Replace an incremental job's data and state with a full load"},
    {FLAG_ACCEPT_GAPS, "accept-gaps", NULL, .help = "Let an incremental job go on although it may have missed rows"},
    {FLAG_DRY_RUN, "dry-run", NULL, .help = "Read every row, write nothing, and list all that would be refused"},
    {FLAG_USERNAME, "username", "NAME", .help = "The database's user", KEPT_IN(username)},
    {FLAG_PASSWORD_ENV, "password-env", "VAR", .help = "The environment variable that holds the password",
     KEPT_IN(password_env)},
    {FLAG_PASSWORD_FILE, "password-file", "FILE", .help = "The file that holds it", KEPT_IN(password_file)},
    {FLAG_HIVE_DATABASE, "hive-database", "NAME", .help = "Give each job a table in this Hive database",
     KEPT_IN(hive_database)},
    {FLAG_WAREHOUSE_DIR, "warehouse-dir", "DIR",
     .help = "Where the tables' folders go (default: landing/DATABASE, or Hive's choice)", KEPT_IN(warehouse_dir)},
    {FLAG_QUIET, "quiet", NULL, .help = "Or -q: print only notes and errors"},
    {FLAG_VERBOSE, "verbose", NULL, .help = "Or -v: also log each stage of a job, and its SQL"},
    {FLAG_PROGRESS, "progress", "TIME",
     .help = "Log a line per job this often (default: 30s, or live lines); 0s for none"},
    {FLAG_LOG_FORMAT, "log-format", "NAME", .help = "Write standard error as text (default) or json"},
    {FLAG_METRICS_FILE, "metrics-file", "FILE", .help = "Write the results there, for Prometheus's textfile collector",
     KEPT_IN(metrics_file)},
    {FLAG_METRICS_DIR, "metrics-dir", "DIR", .help = "Give each service a --metrics-file in that folder",
     KEPT_IN(metrics_dir)},
    {FLAG_JSON, "json", NULL, .help = "Print results as JSON, one to a line"},
    {FLAG_HELP, "help", NULL, .help = "Show this help"},
};

static bool set_variable(Arguments *self, const char *assignment, GError **error)
{
    const char *equals = strchr(assignment, '=');
    if (!equals || equals == assignment)
        return fail(error, ERROR_FATAL, "--set needs NAME=VALUE");
    g_hash_table_replace(self->variables, g_strndup(assignment, (size_t)(equals - assignment)), (char *)equals + 1);
    return true;
}

static bool parse_character(const char *text, char *out_character)
{
    const int character = notation_read_character(text);
    *out_character = (char)character;
    return character > 0 && character < 128;
}

static bool set_parallel(Arguments *self, const char *text, GError **error)
{
    guint64 number = 0;
    if (!g_ascii_string_to_unsigned(text, 10, 1, MAX_PARALLEL, &number, NULL))
        return fail(error, ERROR_FATAL, "--parallel needs a number from 1 to %d", MAX_PARALLEL);
    self->parallel = (unsigned)number;
    return true;
}

static bool parse_day(const char *text, GDate *out_day, GError **error)
{
    g_autofree char *midnight = g_strconcat(text, "T00:00:00Z", NULL);
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(midnight, NULL);
    if (!time || !g_regex_match_simple("^[1-9]\\d{3}-\\d\\d-\\d\\d$", text, 0, 0))
        return fail(error, ERROR_FATAL, "--date needs a day of the calendar as YYYY-MM-DD, not '%s'", text);
    g_date_set_dmy(out_day, g_date_time_get_day_of_month(time), g_date_time_get_month(time),
                   g_date_time_get_year(time));
    return true;
}

static bool set_days(Arguments *self, const char *text, GError **error)
{
    if (g_date_valid(&self->first_day))
        return fail(error, ERROR_FATAL, "--date is given twice; write a range as DAY..DAY");
    const char *dots = strstr(text, "..");
    g_autofree char *first = g_strndup(text, dots ? (size_t)(dots - text) : strlen(text));
    if (!parse_day(first, &self->first_day, error) || !parse_day(dots ? dots + 2 : text, &self->last_day, error))
        return false;
    const int days = g_date_days_between(&self->first_day, &self->last_day) + 1;
    if (days < 1)
        return fail(error, ERROR_FATAL, "--date needs the earlier day first");
    return days <= MAX_DAYS || fail(error, ERROR_FATAL, "--date names %d days, and the limit is %d", days, MAX_DAYS);
}

static bool set_time(const FlagRow *row, const char *text, guint64 *out_seconds, GError **error)
{
    return notation_read_duration(text, out_seconds) ||
           fail(error, ERROR_FATAL, "--%s needs a whole number, then s, m, h or d", row->name);
}

static bool take(Arguments *self, const FlagRow *row, const char *value, GError **error)
{
    self->given |= row->flag;
    if (row->text_offset)
        G_STRUCT_MEMBER(const char *, self, row->text_offset) = value;
    switch (row->flag) {
    case FLAG_PARALLEL:
        return set_parallel(self, value, error);
    case FLAG_SET:
        return set_variable(self, value, error);
    case FLAG_LIMIT:
        return g_ascii_string_to_unsigned(value, 10, 0, G_MAXUINT64, &self->limit, NULL) ||
               fail(error, ERROR_FATAL, "--limit needs a whole number of rows");
    case FLAG_DELIMITER:
        return parse_character(value, &self->delimiter) ||
               fail(error, ERROR_FATAL, "--delimiter needs one ASCII character, such as '|', '\\t' or '\\001'");
    case FLAG_ESCAPE:
        self->escape = '\0';
        return g_ascii_strcasecmp(value, "none") == 0 || parse_character(value, &self->escape) ||
               fail(error, ERROR_FATAL, "--escape needs one ASCII character, such as '\\', or none");
    case FLAG_ONLY:
        g_ptr_array_add(self->only, (char *)value);
        return true;
    case FLAG_DATE:
        return set_days(self, value, error);
    case FLAG_MAX_AGE:
        return set_time(row, value, &self->max_age_seconds, error);
    case FLAG_WAIT:
        return set_time(row, value, &self->wait_seconds, error);
    case FLAG_QUIET:
    case FLAG_VERBOSE:
        return !(self->given & FLAG_QUIET) || !(self->given & FLAG_VERBOSE) ||
               fail(error, ERROR_FATAL, "--quiet cannot go with --verbose");
    case FLAG_LOG_FORMAT:
        self->logs_json = g_ascii_strcasecmp(value, "json") == 0;
        return self->logs_json || g_ascii_strcasecmp(value, "text") == 0 ||
               fail(error, ERROR_FATAL, "--log-format needs text or json");
    case FLAG_PROGRESS:
        return set_time(row, value, &self->progress_seconds, error);
    default:
        return true;
    }
}

static bool refuse_flag(const char *word, const char *const *names, GError **error)
{
    /* What follows "=" could be a password. */
    g_autofree char *typed = g_strndup(word, strcspn(word, "="));
    const char *nearest = suggest_name(typed + strspn(typed, "-"), names);
    if (nearest)
        return fail(error, ERROR_FATAL, "unknown option '%s'; did you mean '--%s'?", typed, nearest);
    return fail(error, ERROR_FATAL, "unknown option '%s'", typed);
}

bool environment_asks_dry_run(void)
{
    const char *value = g_getenv("AGENT_DRY_RUN");
    return value && !g_regex_match_simple("^(|0|false|no|off)$", value, G_REGEX_CASELESS, 0);
}

bool arguments_check_no_dry_run(const Arguments *self)
{
    if (self->given & FLAG_DRY_RUN)
        output_message("AGENT_DRY_RUN is set, and this command has no dry run\nhint: unset it");
    return !(self->given & FLAG_DRY_RUN);
}

bool arguments_parse(Arguments *self, guint64 allowed, int argc, char **argv, GError **error)
{
    *self = (Arguments){.parallel = DEFAULT_PARALLEL,
                        .only = g_ptr_array_new(),
                        .variables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    struct option options[G_N_ELEMENTS(flags) + 1] = {0};
    const char *names[G_N_ELEMENTS(flags) + 1] = {0};
    for (size_t i = 0, count = 0; i < G_N_ELEMENTS(flags); i++) {
        if (flags[i].flag & (allowed | FLAG_HELP)) {
            names[count] = flags[i].name;
            options[count++] = (struct option){flags[i].name, flags[i].value != NULL, NULL, FIRST_OPTION + (int)i};
        }
    }

    /* The "only" variant reads a word with one dash as a whole, so that it can be named if it is wrong. */
    for (int found; (found = getopt_long_only(argc, argv, ":", options, NULL)) != -1;) {
        if (found == ':')
            return fail(error, ERROR_FATAL, "%s needs a value", argv[optind - 1]);
        if (found == '?')
            return refuse_flag(argv[optind - 1], names, error);
        if (!take(self, &flags[found - FIRST_OPTION], optarg, error))
            return false;
    }
    self->operands = argv + optind;
    if (environment_asks_dry_run())
        self->given |= FLAG_DRY_RUN;
    return true;
}

void arguments_clear(Arguments *self)
{
    g_clear_pointer(&self->variables, g_hash_table_unref);
    g_clear_pointer(&self->only, g_ptr_array_unref);
}

GPtrArray *arguments_flags(guint64 allowed)
{
    GPtrArray *rows = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        if (flags[i].flag & (allowed | FLAG_HELP))
            g_ptr_array_add(rows, (FlagRow *)&flags[i]);
    return rows;
}

char *arguments_describe(guint64 allowed)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        g_autofree char *usage = g_strjoin(" ", flags[i].name, flags[i].value, NULL);
        if (flags[i].flag & (allowed | FLAG_HELP))
            g_string_append_printf(text, "  --%-18s %s\n", usage, flags[i].help);
    }
    return g_string_free(text, false);
}
