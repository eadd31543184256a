#include "agent/cli/sqoop/launch.h"
#include "agent/cli/sqoop/log.h"
#include "agent/cli/sqoop/tool.h"
#include "agent/cli/sqoop/translate.h"

#define IMPORT_GROUPS                                                                                                  \
    (GROUP_COMMON | GROUP_JOB | GROUP_IMPORT | GROUP_OUT | GROUP_IN | GROUP_CODEGEN | GROUP_HIVE | GROUP_HCATALOG |    \
     GROUP_HCATALOG_IMPORT | GROUP_HBASE | GROUP_ACCUMULO)

/* What both tools share. */
static bool translate_copying(const Flags *flags, Draft *draft, GError **error)
{
    translate_copy(flags, "num-mappers", draft, "mappers");
    translate_yarn(flags, draft);
    translate_copy(flags, "relaxed-isolation", draft, "relaxed-isolation");
    if (flags_get(flags, "autoreset-to-one-mapper"))
        draft_set(draft, "split-when", "keyed", "--autoreset-to-one-mapper");
    if (flags_any(flags, "hbase-table column-family hbase-row-key hbase-create-table hbase-url hbase-bulkload"))
        return translate_source(flags, draft, error) && translate_selection(flags, draft, error) &&
               translate_hbase(flags, draft, error) && translate_types(flags, draft, error);
    const bool to_hive = flags_any(flags, "hive-import hcatalog-table");
    return translate_source(flags, draft, error) && translate_selection(flags, draft, error) &&
           (to_hive ? translate_hive_target : translate_folder)(flags, draft, error) &&
           translate_files(flags, draft, error) && translate_types(flags, draft, error);
}

static bool translate_increment(const Flags *flags, Draft *draft, GError **error)
{
    const char *mode = flags_get(flags, "incremental");
    if (mode && !g_str_equal(mode, "append") && !g_str_equal(mode, "lastmodified"))
        return fail(error, ERROR_FATAL, "--incremental cannot be '%s'\nhint: write append or lastmodified", mode);
    const bool merges = g_strcmp0(mode, "lastmodified") == 0 && !flags_get(flags, "append");
    if (merges)
        translate_list(flags, "merge-key", draft, "incremental.merge-key");
    else if (flags_get(flags, "merge-key"))
        log_warning("--merge-key has no effect, except with --incremental lastmodified and without --append");
    if (!flags_any(flags, "incremental check-column")) {
        if (flags_get(flags, "last-value"))
            log_warning("--last-value has no effect without --incremental");
        return true;
    }
    draft_remove(draft, "append");
    if (draft_find(draft, "incremental.merge-key"))
        draft_set(draft, "incremental.join-below", "64MB", "--merge-key");
    else if (flags_get(flags, "hive-import") && flags_get(flags, "hive-overwrite"))
        draft_set(draft, "incremental.old-rows", "replace", "--hive-overwrite");
    else if (merges && !flags_any(flags, "hive-import hcatalog-table hbase-table"))
        draft_set(draft, "incremental.old-rows", "refuse", "--incremental");
    translate_copy(flags, "incremental", draft, "incremental.mode");
    translate_copy(flags, "check-column", draft, "incremental.check-column");
    /* Sqoop never looks at a row again. */
    if (g_strcmp0(mode, "append") == 0)
        draft_set(draft, "incremental.changed-rows", "skip", "--incremental");
    const char *last = flags_get(flags, "last-value");
    const bool is_quoted = last && g_regex_match_simple("^'.+'$", last, 0, 0);
    g_autofree char *from = is_quoted ? g_strndup(last + 1, strlen(last) - 2) : g_strdup(last);
    draft_set(draft, "incremental.from", from, "--last-value");
    return flags_require(flags, "incremental", error) && flags_require(flags, "check-column", error);
}

static bool check_single(const Flags *flags, GError **error)
{
    const char *query = flags_get(flags, "query");
    if (query && !strstr(query, "$CONDITIONS"))
        return fail(error, ERROR_FATAL,
                    "--query must contain '$CONDITIONS' in its WHERE clause\n"
                    "hint: add it; between double quotes the shell needs \\$CONDITIONS");
    return flags_require(flags, "table query", error) &&
           flags_exclude(flags, "target-dir", "warehouse-dir", "name either the folder or its parent", error) &&
           flags_exclude(flags, "delete-target-dir", "append incremental", "either replace the data or add to it",
                         error) &&
           flags_exclude(flags, "autoreset-to-one-mapper", "split-by", "keep one", error);
}

static bool translate_import(const Flags *flags, Draft *draft, GError **error)
{
    /* An increment's state goes by the job's name, and a plain --append to the same folder must leave it alone. */
    const char *table = flags_get(flags, "table");
    g_autofree char *name =
        g_strconcat(table ? table : "QueryResult", flags_get(flags, "incremental") ? "-increment" : "", NULL);
    draft_set(draft, "name", name, "--table");
    if (g_strcmp0(flags_get(flags, "split-by"), "") != 0)
        translate_copy(flags, "split-by", draft, "split-by");
    if (!flags_get(flags, "incremental"))
        translate_copy(flags, "boundary-query", draft, "boundary-query");
    if (!check_single(flags, error) || !translate_copying(flags, draft, error) ||
        !translate_increment(flags, draft, error))
        return false;
    if (flags_get(flags, "append") && !flags_any(flags, "hive-import incremental as-parquetfile hbase-table"))
        draft_set(draft, "keep-empty-files", "true", "--append");
    if (draft_find(draft, "delete-target") || draft_find(draft, "replace-if-in") ||
        (draft_find(draft, "incremental.old-rows") && draft_find(draft, "hive-table")))
        draft_set(draft, "replace-increments", "true", "--delete-target-dir");
    if (flags_get(flags, "validate"))
        draft_set(draft, "verify", "true", "--validate");
    return true;
}

const Tool import_tool = {
    .name = "import",
    .summary = "Copy a table or a query to files, or to Hive",
    .groups = IMPORT_GROUPS | GROUP_SINGLE | GROUP_VALIDATE,
    .takes_extra = true,
    .translate = translate_import,
    .run = launch_tool,
};

static bool translate_import_all(const Flags *flags, Draft *draft, GError **error)
{
    draft_set(draft, "name", "all-tables", "import-all-tables");
    draft_set(draft, "split-when", "always", "import-all-tables");
    translate_all_tables(flags, draft);
    const char *excluded = flags_get(flags, "exclude-tables"), *url = flags_get(flags, "connect");
    if (excluded && *excluded) {
        translate_list(flags, "exclude-tables", draft, "exclude-tables");
        draft_set(draft, "loose-exclusions", "true", "--exclude-tables");
    }
    /* Sqoop's own connector for MySQL lists them. */
    if (url && g_str_has_prefix(url, "jdbc:mysql:") && !flags_get(flags, "driver"))
        draft_set(draft, "with-views", "true", "--connect");
    if (flags_get(flags, "class-name"))
        return fail(error, ERROR_FATAL, "--class-name cannot name every table's record\nhint: use --package-name");
    if (flags_get(flags, "hive-import"))
        translate_copy(flags, "hive-overwrite", draft, "replace-increments");
    return translate_copying(flags, draft, error);
}

const Tool import_all_tables_tool = {
    .name = "import-all-tables",
    .summary = "Copy every table of a database",
    .groups = IMPORT_GROUPS,
    .own_flags = (const FlagSpec[]){{.name = "exclude-tables", .value = "A,B", .help = "Tables to leave out"}, {0}},
    .takes_extra = true,
    .translate = translate_import_all,
    .run = launch_tool,
};
