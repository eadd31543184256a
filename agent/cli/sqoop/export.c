#include "agent/cli/sqoop/launch.h"
#include "agent/cli/sqoop/log.h"
#include "agent/cli/sqoop/tool.h"
#include "agent/cli/sqoop/translate.h"

static bool translate_update(const Flags *flags, Draft *draft, GError **error)
{
    const char *mode = flags_get(flags, "update-mode");
    if (mode && !g_str_equal(mode, "updateonly") && !g_str_equal(mode, "allowinsert"))
        return fail(error, ERROR_FATAL, "--update-mode cannot be '%s'\nhint: write updateonly or allowinsert", mode);
    translate_list(flags, "update-key", draft, "update-key");
    if (mode && !flags_get(flags, "update-key"))
        log_warning("--update-mode has no effect without --update-key");
    else if (g_strcmp0(mode, "allowinsert") == 0)
        draft_set(draft, "update-mode", "upsert", "--update-mode");
    return true;
}

static bool translate_export(const Flags *flags, Draft *draft, GError **error)
{
    if (!flags_require(flags, "table call", error) || !flags_require(flags, "export-dir hcatalog-table", error))
        return false;
    translate_copy(flags, flags_any(flags, "table call"), draft, "name");
    translate_copy(flags, "export-dir", draft, "export-dir");
    translate_copy(flags, "num-mappers", draft, "mappers");
    translate_yarn(flags, draft);
    translate_copy(flags, "call", draft, "call");
    translate_table(flags, "staging-table", draft, "staging-table");
    translate_copy(flags, "clear-staging-table", draft, "clear-staging-table");
    if (flags_get(flags, "export-dir"))
        draft_set(draft, "text.spelling", "sqoop", "--export-dir");
    if (flags_get(flags, "jar-file"))
        log_warning("--jar-file is not loaded, so the flags must give any delimiters that are compiled into it");
    if (flags_get(flags, "validate"))
        log_warning("--validate adds nothing: an export commits all of its rows, or none");
    translate_copy(flags, "validate", draft, "verify");
    return translate_source(flags, draft, error) && translate_selection(flags, draft, error) &&
           translate_update(flags, draft, error) &&
           (flags_get(flags, "hcatalog-table") ? translate_hive_export(flags, draft, error)
                                               : translate_text(flags, true, draft, error));
}

const Tool export_tool = {
    .name = "export",
    .summary = "Copy files, or a Hive table, to a database's table",
    .groups = GROUP_COMMON | GROUP_JOB | GROUP_EXPORT | GROUP_OUT | GROUP_IN | GROUP_CODEGEN | GROUP_HCATALOG |
              GROUP_VALIDATE,
    .takes_extra = true,
    .translate = translate_export,
    .run = launch_tool,
};
