#include "agent/cli/signals.h"
#include "agent/cli/sqoop/log.h"
#include "agent/cli/sqoop/setup.h"
#include "agent/cli/sqoop/tool.h"
#include "agent/cli/sqoop/translate.h"
#include "agent/run/hive_definition.h"

static bool create_hive_table(const Flags *flags, GError **error)
{
    g_autoptr(Draft) draft = draft_new("create-hive-table");
    g_auto(Setup) setup = {0};
    draft_set(draft, "format", "text", "create-hive-table");
    draft_set(draft, "replace-if-dropped", "true", "create-hive-table");
    if (!flags_require(flags, "table", error) || !translate_source(flags, draft, error) ||
        !translate_selection(flags, draft, error) || !translate_hive(flags, draft, error) ||
        !translate_text(flags, false, draft, error) || !translate_types(flags, draft, error) ||
        !setup_connect(&setup, flags, draft, error))
        return false;
    g_autoptr(Schema) source = inquiry_describe(&setup.inquiry, setup.job, error);
    g_autoptr(Report) report = report_new(setup.job->table);
    if (is_dry_run(flags))
        report_start_dry_run(report);
    const bool done = source && hive_definition_create(setup.job, setup.site, source, signals_watch(), report, error);
    log_findings("hive.HiveImport", report);
    if (done && is_dry_run(flags))
        log_undone("create Hive table %s", setup.job->hive_table);
    else if (done)
        log_line("INFO", "hive.HiveImport", "Hive import complete.");
    return done;
}

const Tool create_hive_table_tool = {
    .name = "create-hive-table",
    .summary = "Create the Hive table that an import would, with no rows",
    .groups = GROUP_COMMON | GROUP_HIVE | GROUP_OUT,
    .also = "table null-string null-non-string",
    .takes_extra = true,
    .run = create_hive_table,
};
