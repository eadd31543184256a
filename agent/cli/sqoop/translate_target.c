#include "agent/cli/sqoop/log.h"
#include "agent/cli/sqoop/translate.h"

/* The folder that Sqoop writes one table's or query's files to; NULL if the flags do not say. */
static char *name_folder(const Flags *flags)
{
    const char *parent = flags_get(flags, "warehouse-dir");
    const char *table = flags_get(flags, flags_get(flags, "dataset") ? "dataset" : "table");
    if (flags_get(flags, "target-dir") || !table)
        return g_strdup(flags_get(flags, "target-dir"));
    return g_build_path("/", parent ? parent : "", table, NULL);
}

/* Sqoop only passes through --target-dir on its way to Hive. To delete it leaves the rows, unless they are there. */
bool translate_hive_target(const Flags *flags, Draft *draft, GError **error)
{
    if (!translate_hive(flags, draft, error))
        return false;
    if (flags_get(flags, "hive-import") && !flags_get(flags, "incremental"))
        translate_copy(flags, "hive-overwrite", draft, "delete-target");
    if (flags_get(flags, "hcatalog-table") && !flags_any(flags, "create-hcatalog-table drop-and-create-hcatalog-table"))
        draft_set(draft, "partition-as-hive", "true", "--hcatalog-table");
    /* Sqoop's table is managed, so its files go when it is dropped. */
    if (!draft_find(draft, "target-dir") &&
        (!draft_find(draft, "delete-target") || flags_get(flags, "hive-partition-key")))
        draft_set(draft, "replace-if-dropped", "true", "--hive-import");
    if (draft_find(draft, "delete-target"))
        return true;
    draft_set(draft, "append", "true", "--hive-import");
    g_autofree char *scratch = flags_get(flags, "delete-target-dir") ? name_folder(flags) : NULL;
    draft_set(draft, "replace-if-in", scratch, "--delete-target-dir");
    return true;
}

bool translate_folder(const Flags *flags, Draft *draft, GError **error)
{
    const char *unused =
        flags_any(flags, "hive-table hive-database hive-overwrite create-hive-table hive-partition-key");
    if (unused)
        log_warning("--%s has no effect without --hive-import", unused);
    if (flags_get(flags, "external-table-dir") && !flags_require(flags, "hive-import", error))
        return false;
    translate_copy(flags, "append", draft, "append");
    translate_copy(flags, "delete-target-dir", draft, "delete-target");

    const char *parent = flags_get(flags, "warehouse-dir");
    if (draft_find(draft, "tables")) {
        draft_set(draft, "warehouse-dir", parent ? parent : ".", "--warehouse-dir");
    } else if (flags_any(flags, "table dataset") && !flags_get(flags, "target-dir")) {
        g_autofree char *folder = name_folder(flags);
        draft_set(draft, "target-dir", folder, parent ? "--warehouse-dir" : "--table");
    } else {
        translate_copy(flags, "target-dir", draft, "target-dir");
        return flags_require(flags, "target-dir", error);
    }
    return true;
}

bool translate_files(const Flags *flags, Draft *draft, GError **error)
{
    if (flags_get(flags, "hcatalog-table"))
        return translate_hive_delimiters(flags, draft, "replace-hive-delimiters", error);
    if (!translate_format(flags, draft, error))
        return false;
    const char *format = draft_find(draft, "format")->text;
    if (!g_str_equal(format, "text"))
        return true;
    if (flags_get(flags, "jar-file") && !flags_any(flags, "fields-terminated-by mysql-delimiters"))
        return fail(error, ERROR_FATAL,
                    "--jar-file is not supported: its class, which holds the delimiters, cannot be loaded\n"
                    "hint: remove it, and give the delimiters and NULL markers that the class was generated with");
    return translate_text(flags, false, draft, error);
}
