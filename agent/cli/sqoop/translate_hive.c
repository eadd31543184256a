#include "agent/cli/sqoop/log.h"
#include "agent/cli/sqoop/translate.h"
#include "agent/database/sql/table.h"
#include "agent/run/table_jobs.h"

static char *name_after_source(const Flags *flags, const Draft *draft)
{
    g_autofree char *schema = NULL;
    g_autofree char *name = NULL;
    if (draft_find(draft, "tables"))
        return g_strdup("*");
    const char *table = flags_get(flags, "table");
    return table && table_parse_name(table, &schema, &name, NULL) ? table_job_hive_table("*", name) : NULL;
}

static bool translate_name(const Flags *flags, const char *path, Draft *draft, GError **error)
{
    const bool by_hcatalog = flags_get(flags, "hcatalog-table");
    const char *database = flags_get(flags, by_hcatalog ? "hcatalog-database" : "hive-database");
    const char *given = flags_get(flags, by_hcatalog ? "hcatalog-table" : "hive-table");
    g_autofree char *table = given ? g_strdup(given) : name_after_source(flags, draft);
    if (!table)
        return flags_require(flags, "hive-table", error);
    g_autofree char *name = database && !strchr(table, '.') ? g_strjoin(".", database, table, NULL) : g_strdup(table);
    draft_set(draft, path, name, by_hcatalog ? "--hcatalog-table" : given ? "--hive-table" : "--hive-import");
    return true;
}

static bool translate_partition(const Flags *flags, Draft *draft, GError **error)
{
    if (flags_any(flags, "hcatalog-partition-keys hcatalog-partition-values")) {
        if (!flags_require(flags, "hcatalog-partition-keys", error) ||
            !flags_require(flags, "hcatalog-partition-values", error))
            return false;
        g_auto(GStrv) keys = g_strsplit(flags_get(flags, "hcatalog-partition-keys"), ",", -1);
        g_auto(GStrv) values = g_strsplit(flags_get(flags, "hcatalog-partition-values"), ",", -1);
        if (g_strv_length(keys) != g_strv_length(values))
            return fail(error, ERROR_FATAL,
                        "--hcatalog-partition-keys and --hcatalog-partition-values differ in length\n"
                        "hint: give each key one value");
        for (size_t i = 0; keys[i]; i++)
            draft_add_pair(draft, "partition", g_strstrip(keys[i]), g_strstrip(values[i]), "--hcatalog-partition-keys");
        return true;
    }
    if (!flags_any(flags, "hive-partition-key hive-partition-value"))
        return true;
    if (!flags_require(flags, "hive-partition-key", error) || !flags_require(flags, "hive-partition-value", error))
        return false;
    draft_add_pair(draft, "partition", flags_get(flags, "hive-partition-key"), flags_get(flags, "hive-partition-value"),
                   "--hive-partition-key");
    return true;
}

static void translate_table_properties(const char *stanza, Draft *draft)
{
    g_autoptr(GRegex) pair = g_regex_new("([\"'])(.*?)\\1\\s*=\\s*([\"'])(.*?)\\3", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(pair, stanza, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 2);
        g_autofree char *value = g_match_info_fetch(match, 4);
        draft_add_pair(draft, "hive-properties", name, value, "--hcatalog-storage-stanza");
    }
}

static bool translate_stanza(const char *stanza, Draft *draft, GError **error)
{
    g_autoptr(GRegex) shape = g_regex_new("^\\s*stored\\s+as\\s+(orc|parquet|avro|text|sequence)(?:file)?\\s*"
                                          "(?:location\\s*([\"'])(.*?)\\2\\s*)?(?:tblproperties\\s*\\(.*\\)\\s*)?$",
                                          G_REGEX_CASELESS | G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(shape, stanza, 0, &match))
        return fail(error, ERROR_FATAL,
                    "--hcatalog-storage-stanza is not understood\n"
                    "hint: write 'stored as orc', parquet, avro or textfile, then any location and tblproperties; or "
                    "create the table in Hive first");
    g_autofree char *written = g_match_info_fetch(match, 1);
    g_autofree char *storage = g_ascii_strdown(written, -1);
    g_autofree char *location = g_match_info_fetch(match, 3);
    if (g_str_equal(storage, "orc") && location && *location)
        return fail(error, ERROR_FATAL,
                    "--hcatalog-storage-stanza: Hive chooses the folder of a new ORC table\n"
                    "hint: leave out the location, or create the table in Hive first");
    draft_set(draft, g_str_equal(storage, "orc") ? "hive-storage" : "format", storage, "--hcatalog-storage-stanza");
    draft_set(draft, "target-dir", location && *location ? location : NULL, "--hcatalog-storage-stanza");
    translate_table_properties(stanza, draft);
    return true;
}

static bool translate_hcatalog(const Flags *flags, Draft *draft, GError **error)
{
    if (!flags_exclude(flags, "hcatalog-table",
                       "hive-import target-dir warehouse-dir export-dir as-avrodatafile as-parquetfile as-sequencefile",
                       "the Hive table says where its files are, and in which format", error) ||
        !flags_exclude(flags, "create-hcatalog-table", "drop-and-create-hcatalog-table", "keep one", error))
        return false;
    translate_copy(flags, "create-hcatalog-table", draft, "hive-create-only");
    translate_copy(flags, "drop-and-create-hcatalog-table", draft, "hive-recreate");
    translate_copy(flags, "drop-and-create-hcatalog-table", draft, "delete-target");
    const char *stanza = flags_get(flags, "hcatalog-storage-stanza");
    if (!flags_any(flags, "create-hcatalog-table drop-and-create-hcatalog-table"))
        return true;
    if (stanza && !g_regex_match_simple("^\\s*stored\\s+as\\s+rcfile\\s*$", stanza, G_REGEX_CASELESS, 0))
        return translate_stanza(stanza, draft, error);
    log_warning("the new table is stored as Parquet, not as RCFile");
    return true;
}

bool translate_hive(const Flags *flags, Draft *draft, GError **error)
{
    translate_copy(flags, "create-hive-table", draft, "hive-create-only");
    translate_copy(flags, "external-table-dir", draft, "target-dir");
    return (!flags_get(flags, "hcatalog-table") || translate_hcatalog(flags, draft, error)) &&
           translate_name(flags, "hive-table", draft, error) && translate_partition(flags, draft, error) &&
           translate_pairs(flags, "map-column-hive", NULL, draft, "hive-column-types", error);
}

bool translate_hive_export(const Flags *flags, Draft *draft, GError **error)
{
    return translate_hcatalog(flags, draft, error) && translate_name(flags, "export-hive-table", draft, error) &&
           translate_partition(flags, draft, error);
}
